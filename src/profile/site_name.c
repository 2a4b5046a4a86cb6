#include "profile/site_name.h"

#include <string.h>

#include "base/hash.h"
#include "profile/frame_kind.h"
#include "profile/utf8.h"

static void copy_text(const struct profile *profile, uint32_t string, char *field, size_t bytes) {
    const char *text = profile_string(profile, string);
    memcpy(field, text, utf8_valid_bytes(text, strnlen(text, bytes - 1)));
}

static struct profile_line innermost_line(const struct profile *profile, uint32_t stack) {
    size_t count;
    const struct profile_line *lines =
        profile_lines(profile, profile_stack(profile, stack)->location, &count);
    return count ? lines[0] : (struct profile_line){0};
}

static enum frame_kind recall_kind(const struct profile *profile, uint8_t *kinds,
                                   uint32_t function) {
    if (!kinds)
        return frame_kind_of(profile, function);
    if (!kinds[function])
        kinds[function] = frame_kind_of(profile, function);
    return kinds[function];
}

static struct profile_line find_site(const struct profile *profile, uint8_t *kinds,
                                     uint32_t innermost) {
    for (uint32_t id = innermost; id; id = profile_stack(profile, id)->parent) {
        size_t count;
        const struct profile_line *lines =
            profile_lines(profile, profile_stack(profile, id)->location, &count);
        for (size_t i = 0; i < count; i++) {
            enum frame_kind kind = recall_kind(profile, kinds, lines[i].function);
            if (kind == KIND_APPLICATION)
                return lines[i];
            if (kind == KIND_GAP)
                return innermost_line(profile, innermost);
        }
    }
    return innermost_line(profile, innermost);
}

void site_name_of_stack(const struct profile *profile, uint32_t stack, struct site_name *name) {
    site_name_of_one_of_many(profile, NULL, stack, name);
}

void site_name_of_one_of_many(const struct profile *profile, uint8_t *kinds, uint32_t stack,
                              struct site_name *name) {
    struct profile_line site = find_site(profile, kinds, profile_stack(profile, stack)->parent);
    struct profile_function function = profile_function(profile, site.function);
    uint32_t class = profile_function(profile, innermost_line(profile, stack).function).name;
    *name = (struct site_name){.line = MAX(site.number, 0)};
    copy_text(profile, class, name->class_name, sizeof name->class_name);
    copy_text(profile, function.name, name->function, sizeof name->function);
    copy_text(profile, function.file, name->file, sizeof name->file);
}

uint32_t site_name_hash(const struct site_name *name) {
    return (uint32_t)hash_bytes(name, sizeof *name) | UINT32_C(1) << 31;
}
