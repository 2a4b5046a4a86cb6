/* The model between every producer and consumer of profiles: pprof's, with stacks as a tree.
 * One thread at a time, no signal handler. The struct owns everything it refers to.
 *
 * Everything is interned and named by a dense id, where 0 means none: the empty string, no labels,
 * the empty stack. Things are only ever added, so ids stay valid; pointers last until the next
 * addition. When memory runs out an addition returns 0 and profile_failed() turns true for good.
 * All strings are valid UTF-8. */
#pragma once

#include "base/interner.h"

#define PROFILE_MAX_COLUMNS 32

struct profile_column {
    uint32_t type, unit; /* strings */
};

struct profile_function {
    uint32_t name, system_name, file; /* strings */
};

/* A location is a run of these, innermost first: one physical frame and what was inlined in it. */
struct profile_line {
    uint32_t function;
    int32_t number; /* 0 when unknown */
};

/* A label set is a run of these, ordered by key id, with one value for each key. */
struct profile_label {
    uint32_t key, value; /* strings */
};

/* A stack: `location` called from the stack `parent`, whose id is always lower.
 *
 * Siblings form a binary trie on the hash of their location, so a fresh chain of calls is appended
 * without a look-up, any fan-out takes logarithmic time, and there is no table to rehash. */
struct profile_stack {
    uint32_t location;
    uint32_t siblings[2];
    uint32_t parent;
    uint32_t children;
    uint32_t samples;
};

/* The values of one stack with one label set. Those of a stack form the same kind of trie. */
struct profile_sample {
    uint32_t labels;
    uint32_t siblings[2];
    uint32_t stack;
};

struct profile {
    struct interner strings, functions, locations, label_sets;
    struct buffer stacks;  /* struct profile_stack */
    struct buffer samples; /* struct profile_sample */
    struct buffer values;  /* int64_t, column_count for each sample */
    struct buffer facts;   /* struct profile_label: what a program reads, see profile/schema.h */
    struct buffer notes;   /* uint32_t strings: what a person should know, such as a loss */

    struct profile_column columns[PROFILE_MAX_COLUMNS];
    uint32_t column_count;
    uint32_t default_column;
    struct profile_column period_type;
    int64_t period;
    int64_t start_unix_nanos;
    int64_t duration_nanos;
};

/* Deinit is due whatever init and copy return. */
MUST_USE bool profile_init(struct profile *profile);
MUST_USE bool profile_copy(const struct profile *profile, struct profile *copy);
void profile_deinit(struct profile *profile);
bool profile_failed(const struct profile *profile);
size_t profile_held_bytes(const struct profile *profile);

/* Returns the column's index, old or new, or -1 when it cannot be added. */
int profile_add_column(struct profile *profile, const char *type, const char *unit);
/* -1 when absent. */
int profile_find_column(const struct profile *profile, const char *type);

uint32_t profile_add_string(struct profile *profile, const char *text);
uint32_t profile_add_function(struct profile *profile, struct profile_function function);
uint32_t profile_add_location(struct profile *profile, const struct profile_line *lines,
                              size_t count);
/* A location of one frame that has only a name, such as "[truncated]" or "byte[]". */
uint32_t profile_add_named_location(struct profile *profile, const char *name);
/* Reorders `labels`. Of two with one key, the later wins. */
uint32_t profile_add_labels(struct profile *profile, struct profile_label *labels, size_t count);
uint32_t profile_add_stack(struct profile *profile, uint32_t parent, uint32_t location);
/* Finds the sample, or adds it with zero values. Sample 0 takes what a failure would lose. */
uint32_t profile_add_sample(struct profile *profile, uint32_t stack, uint32_t labels);

void profile_set_fact(struct profile *profile, const char *key, const char *format, ...)
    PRINTF_LIKE(3);
/* NULL when absent. */
const char *profile_fact(const struct profile *profile, const char *key);
/* A note that is already there is not repeated. */
void profile_add_note(struct profile *profile, const char *format, ...) PRINTF_LIKE(2);

/* The string id of a label's value in the set; 0 when absent. */
uint32_t profile_label_value(const struct profile *profile, uint32_t labels, uint32_t key);

static inline struct profile_label profile_make_label(struct profile *profile, const char *key,
                                                      const char *value) {
    uint32_t key_id = profile_add_string(profile, key);
    return (struct profile_label){key_id, profile_add_string(profile, value)};
}

static inline const char *profile_string(const struct profile *profile, uint32_t id) {
    return interner_bytes(&profile->strings, id);
}

static inline struct profile_function profile_function(const struct profile *profile, uint32_t id) {
    return id ? *(const struct profile_function *)interner_bytes(&profile->functions, id)
              : (struct profile_function){0};
}

static inline const struct profile_line *profile_lines(const struct profile *profile,
                                                       uint32_t location, size_t *count) {
    *count = interner_size(&profile->locations, location) / sizeof(struct profile_line);
    return interner_bytes(&profile->locations, location);
}

static inline const struct profile_label *profile_labels(const struct profile *profile,
                                                         uint32_t labels, size_t *count) {
    *count = interner_size(&profile->label_sets, labels) / sizeof(struct profile_label);
    return interner_bytes(&profile->label_sets, labels);
}

/* The counts include id 0. Sample 0 is the empty stack with no labels, usually all zeroes. */
static inline uint32_t profile_stack_count(const struct profile *profile) {
    return (uint32_t)BUFFER_COUNT(&profile->stacks, struct profile_stack);
}

static inline uint32_t profile_sample_count(const struct profile *profile) {
    return (uint32_t)BUFFER_COUNT(&profile->samples, struct profile_sample);
}

static inline const struct profile_stack *profile_stack(const struct profile *profile,
                                                        uint32_t id) {
    return &BUFFER_ITEMS(&profile->stacks, struct profile_stack)[id];
}

static inline const struct profile_sample *profile_sample(const struct profile *profile,
                                                          uint32_t id) {
    return &BUFFER_ITEMS(&profile->samples, struct profile_sample)[id];
}

static inline int64_t *profile_values(const struct profile *profile, uint32_t sample) {
    return BUFFER_ITEMS(&profile->values, int64_t) + (size_t)sample * profile->column_count;
}

/* The order of the tree is not that of memory, so a walk asks early for what it will need. A
 * stack's first callees were added with it, and follow it. Unless these are inlined, GCC drops
 * their calls as having no effect. */
ALWAYS_INLINE void profile_prefetch_stack(const struct profile *profile, uint32_t id) {
    const char *stack = (const char *)profile_stack(profile, id);
    for (size_t line = 0; line < 3; line++)
        __builtin_prefetch(stack + line * CACHE_LINE_BYTES);
}

ALWAYS_INLINE void profile_prefetch_sample(const struct profile *profile, uint32_t id) {
    __builtin_prefetch(profile_sample(profile, id));
    __builtin_prefetch(profile_values(profile, id));
    __builtin_prefetch((const char *)profile_values(profile, id + 1) - 1);
}
