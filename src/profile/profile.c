#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "profile/utf8.h"

#define INTERNERS(p)                                                                               \
    { &(p)->strings, &(p)->functions, &(p)->locations, &(p)->label_sets }
#define BUFFERS(p)                                                                                 \
    { &(p)->stacks, &(p)->samples, &(p)->values, &(p)->facts, &(p)->notes }

bool profile_init(struct profile *profile) {
    *profile = (struct profile){0};
    buffer_append(&profile->stacks, &(struct profile_stack){0}, sizeof(struct profile_stack));
    buffer_append(&profile->samples, &(struct profile_sample){0}, sizeof(struct profile_sample));
    return buffer_reserve(&profile->values, sizeof(int64_t)) && !profile_failed(profile);
}

bool profile_copy(const struct profile *profile, struct profile *copy) {
    *copy = *profile;
    const struct interner *interners[] = INTERNERS(profile);
    struct interner *interner_copies[] = INTERNERS(copy);
    for (size_t i = 0; i < ARRAY_LENGTH(interners); i++)
        interner_copy(interners[i], interner_copies[i]);
    const struct buffer *buffers[] = BUFFERS(profile);
    struct buffer *buffer_copies[] = BUFFERS(copy);
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++) {
        *buffer_copies[i] = (struct buffer){0};
        buffer_append(buffer_copies[i], buffers[i]->data, buffers[i]->size);
    }
    return !profile_failed(copy);
}

void profile_deinit(struct profile *profile) {
    struct interner *interners[] = INTERNERS(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(interners); i++)
        interner_deinit(interners[i]);
    struct buffer *buffers[] = BUFFERS(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        buffer_deinit(buffers[i]);
}

bool profile_failed(const struct profile *profile) {
    bool failed = false;
    const struct interner *interners[] = INTERNERS(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(interners); i++)
        failed |= interners[i]->failed;
    const struct buffer *buffers[] = BUFFERS(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        failed |= buffers[i]->failed;
    return failed;
}

size_t profile_held_bytes(const struct profile *profile) {
    size_t bytes = 0;
    const struct interner *interners[] = INTERNERS(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(interners); i++)
        bytes += interner_held_bytes(interners[i]);
    const struct buffer *buffers[] = BUFFERS(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        bytes += buffers[i]->capacity;
    return bytes;
}

int profile_add_column(struct profile *profile, const char *type, const char *unit) {
    int known = profile_find_column(profile, type);
    if (known >= 0)
        return known;
    size_t width = profile->column_count;
    size_t rows = profile_sample_count(profile);
    if (width == PROFILE_MAX_COLUMNS || !buffer_extend(&profile->values, rows * sizeof(int64_t)))
        return -1;
    int64_t *values = profile->values.data;
    for (size_t row = rows; row-- > 0;) {
        memmove(values + row * (width + 1), values + row * width, width * sizeof *values);
        values[row * (width + 1) + width] = 0;
    }
    profile->columns[width].type = profile_add_string(profile, type);
    profile->columns[width].unit = profile_add_string(profile, unit);
    return (int)profile->column_count++;
}

int profile_find_column(const struct profile *profile, const char *type) {
    for (uint32_t i = 0; i < profile->column_count; i++)
        if (strcmp(profile_string(profile, profile->columns[i].type), type) == 0)
            return (int)i;
    return -1;
}

uint32_t profile_add_string(struct profile *profile, const char *text) {
    size_t size = strlen(text);
    if (LIKELY(utf8_valid_bytes(text, size) == size))
        return interner_add(&profile->strings, text, size);
    /* Paths, host names and command lines may hold any bytes. */
    struct buffer valid = {0};
    utf8_append_valid(&valid, text, size);
    uint32_t id = interner_add(&profile->strings, valid.data, valid.size);
    profile->strings.failed |= valid.failed;
    buffer_deinit(&valid);
    return id;
}

uint32_t profile_add_function(struct profile *profile, struct profile_function function) {
    return interner_add(&profile->functions, &function, sizeof function);
}

uint32_t profile_add_location(struct profile *profile, const struct profile_line *lines,
                              size_t count) {
    return interner_add(&profile->locations, lines, count * sizeof *lines);
}

uint32_t profile_add_named_location(struct profile *profile, const char *name) {
    struct profile_function function = {.name = profile_add_string(profile, name)};
    struct profile_line line = {.function = profile_add_function(profile, function)};
    return profile_add_location(profile, &line, 1);
}

uint32_t profile_add_labels(struct profile *profile, struct profile_label *labels, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct profile_label label = labels[i];
        size_t place = kept;
        while (place > 0 && labels[place - 1].key >= label.key)
            place--;
        if (place == kept || labels[place].key != label.key)
            memmove(labels + place + 1, labels + place, (kept++ - place) * sizeof *labels);
        labels[place] = label;
    }
    return interner_add(&profile->label_sets, labels, kept * sizeof *labels);
}

/* Descends a trie of stacks or samples, each of which starts with its key and two links. Returns
 * the link that holds the item with this key, or the empty link where it belongs. */
ALWAYS_INLINE uint32_t *find_link(void *items, size_t item_bytes, uint32_t *link, uint32_t key) {
    for (uint64_t turns = key * HASH_MULTIPLIER; *link; turns <<= 1) {
        uint32_t *item = (uint32_t *)((char *)items + *link * item_bytes);
        if (item[0] == key)
            break;
        link = &item[1 + (turns >> 63)];
    }
    return link;
}

/* Done ahead of a search, since growing moves the link that the search returns. */
ALWAYS_INLINE bool has_room(struct buffer *buffer, size_t bytes) {
    return LIKELY(buffer->capacity - buffer->size > bytes) || buffer_reserve(buffer, bytes);
}

uint32_t profile_add_stack(struct profile *profile, uint32_t parent, uint32_t location) {
    if (!has_room(&profile->stacks, sizeof(struct profile_stack)))
        return 0;
    struct profile_stack *stacks = profile->stacks.data;
    uint32_t *link = find_link(stacks, sizeof *stacks, &stacks[parent].children, location);
    if (!*link) {
        *link = profile_stack_count(profile);
        stacks[*link] = (struct profile_stack){.location = location, .parent = parent};
        profile->stacks.size += sizeof *stacks;
    }
    return *link;
}

uint32_t profile_add_sample(struct profile *profile, uint32_t stack, uint32_t labels) {
    size_t row_bytes = profile->column_count * sizeof(int64_t);
    if ((stack | labels) == 0 || !has_room(&profile->samples, sizeof(struct profile_sample)) ||
        !has_room(&profile->values, row_bytes))
        return 0;
    struct profile_stack *stacks = profile->stacks.data;
    struct profile_sample *samples = profile->samples.data;
    uint32_t *link = find_link(samples, sizeof *samples, &stacks[stack].samples, labels);
    if (!*link) {
        *link = profile_sample_count(profile);
        samples[*link] = (struct profile_sample){.labels = labels, .stack = stack};
        memset(profile_values(profile, *link), 0, row_bytes);
        profile->samples.size += sizeof *samples;
        profile->values.size += row_bytes;
    }
    return *link;
}

__attribute__((format(printf, 2, 0))) static uint32_t
add_formatted(struct profile *profile, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = bytes ? memory_allocate(bytes) : NULL;
    if (!text) {
        profile->strings.failed = true;
        return 0;
    }
    vsnprintf(text, bytes, format, arguments);
    uint32_t id = profile_add_string(profile, text);
    memory_free(text);
    return id;
}

static struct profile_label *find_fact(const struct profile *profile, uint32_t key) {
    struct profile_label *facts = profile->facts.data;
    for (size_t i = 0; i < BUFFER_COUNT(&profile->facts, *facts); i++)
        if (facts[i].key == key)
            return &facts[i];
    return NULL;
}

void profile_set_fact(struct profile *profile, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct profile_label fact = {.value = add_formatted(profile, format, arguments)};
    va_end(arguments);
    fact.key = profile_add_string(profile, key);
    struct profile_label *known = find_fact(profile, fact.key);
    if (known)
        *known = fact;
    else
        buffer_append(&profile->facts, &fact, sizeof fact);
}

const char *profile_fact(const struct profile *profile, const char *key) {
    uint32_t id = interner_find(&profile->strings, key, strlen(key));
    const struct profile_label *fact = id || !*key ? find_fact(profile, id) : NULL;
    return fact ? profile_string(profile, fact->value) : NULL;
}

void profile_add_note(struct profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    uint32_t note = add_formatted(profile, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < BUFFER_COUNT(&profile->notes, note); i++)
        if (BUFFER_ITEMS(&profile->notes, uint32_t)[i] == note)
            return;
    buffer_append(&profile->notes, &note, sizeof note);
}

uint32_t profile_label_value(const struct profile *profile, uint32_t labels, uint32_t key) {
    size_t count;
    const struct profile_label *set = profile_labels(profile, labels, &count);
    for (size_t i = 0; i < count; i++)
        if (set[i].key == key)
            return set[i].value;
    return 0;
}
