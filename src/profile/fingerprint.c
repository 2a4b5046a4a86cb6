#include "profile/fingerprint.h"

#include "base/hash.h"

static uint64_t add_string(uint64_t hash, const struct profile *profile, uint32_t id) {
    return hash_word(hash_word(hash, 1),
                     hash_bytes(profile_string(profile, id), interner_size(&profile->strings, id)));
}

uint64_t fingerprint_location(const struct profile *profile, uint32_t location) {
    size_t count;
    const struct profile_line *lines = profile_lines(profile, location, &count);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        struct profile_function function = profile_function(profile, lines[i].function);
        hash = add_string(hash, profile, function.name);
        hash = add_string(hash, profile, function.system_name);
        hash = add_string(hash, profile, function.file);
        hash = hash_word(hash, (uint32_t)lines[i].number);
    }
    return hash;
}

uint64_t fingerprint_labels(const struct profile *profile, uint32_t labels) {
    size_t count;
    const struct profile_label *items = profile_labels(profile, labels, &count);
    uint64_t sum = 0; /* Their order follows the profile's ids. */
    for (size_t i = 0; i < count; i++)
        sum += add_string(add_string(0, profile, items[i].key), profile, items[i].value);
    return sum;
}
