/* The tables that need a sample's frames. */
#include "base/memory.h"
#include "profile/frame_kind.h"
#include "profile/labels.h"
#include "profile/summary_builder.h"

struct reader {
    struct summary_builder *builder;
    const struct profile *profile;
    uint8_t *function_kinds;
    uint8_t *stack_kinds;  /* of all its frames, so that a search in vain ends at once */
    uint32_t *inner_names; /* for each string: what name_inside gave, or 0 */
    uint32_t unsampled_name;
};

static struct summary_key key_of_line(const struct profile *profile, struct profile_line line) {
    struct profile_function function = profile_function(profile, line.function);
    return (struct summary_key){.name = function.name, .file = function.file, .line = line.number};
}

static const struct profile_line *lines_of(const struct profile *profile, uint32_t stack,
                                           size_t *count) {
    return profile_lines(profile, profile_stack(profile, stack)->location, count);
}

/* Zeroed for the empty stack. */
static struct profile_line innermost_line(const struct profile *profile, uint32_t stack) {
    size_t count;
    const struct profile_line *lines = lines_of(profile, stack, &count);
    return count ? lines[0] : (struct profile_line){0};
}

/* The innermost frame of one of the kinds; zeroed when there is none. */
static struct summary_key find_frame(const struct reader *reader, uint32_t stack, unsigned kinds) {
    const struct profile *profile = reader->profile;
    for (; reader->stack_kinds[stack] & kinds; stack = profile_stack(profile, stack)->parent) {
        size_t count;
        const struct profile_line *lines = lines_of(profile, stack, &count);
        for (size_t i = 0; i < count; i++)
            if (reader->function_kinds[lines[i].function] & kinds)
                return key_of_line(profile, lines[i]);
    }
    return (struct summary_key){0};
}

/* What a bracketed frame says after `prefix`. */
static uint32_t name_inside(const struct reader *reader, uint32_t frame, const char *prefix) {
    const char *text = profile_string(reader->profile, frame) + strlen(prefix);
    uint32_t *name = &reader->inner_names[frame];
    if (!*name)
        *name = summary_make_name(reader->builder, text, strlen(text) - strlen("]"));
    return *name;
}

static void add_compilation(const struct reader *reader, uint32_t stack,
                            const struct estimate *estimate) {
    uint32_t tier = find_frame(reader, stack, KIND_TIER).name;
    if (!tier)
        return;
    tier = name_inside(reader, tier, "[");
    summary_add(reader->builder, SUMMARY_TIERS, (struct summary_key){.name = tier}, estimate);
    uint32_t method = find_frame(reader, stack, KIND_COMPILING).name;
    if (method)
        method = name_inside(reader, method, FRAME_COMPILING_PREFIX);
    summary_add(reader->builder, SUMMARY_COMPILED,
                (struct summary_key){.name = method, .group = tier}, estimate);
}

/* A label on time that no sample saw tells only what its thread is mostly in. */
static void add_activity(const struct reader *reader, struct profile_line leaf, uint32_t activity,
                         const struct estimate *estimate) {
    struct summary_builder *builder = reader->builder;
    if (!builder->activity_key && !builder->summary->process_nanos)
        return;
    uint32_t frame = key_of_line(reader->profile, leaf).name;
    bool is_mark = !(reader->function_kinds[leaf.function] & KINDS_OF_CODE);
    struct summary_key key = {.name = activity};
    if (is_mark && (!activity || frame == reader->unsampled_name))
        key.name = frame;
    struct summary_row *row = summary_add(builder, SUMMARY_ACTIVITIES, key, estimate);
    if (key.name != activity)
        summary_add_part(builder, SUMMARY_ACTIVITIES, row, SPLIT_BY_ACTIVITY,
                         (struct summary_part){{.name = activity}, estimate->value});
}

static void add_sample(const struct reader *reader, const struct profile_sample *sample,
                       const struct estimate *estimate) {
    struct summary_builder *builder = reader->builder;
    const struct profile *profile = reader->profile;
    uint32_t stack = sample->stack;
    struct summary_key gap = find_frame(reader, stack, KIND_GAP);
    if (gap.name)
        summary_add(builder, SUMMARY_UNKNOWNS, gap, estimate);
    add_compilation(reader, stack, estimate);
    struct profile_line leaf = innermost_line(profile, stack);
    uint32_t activity = summary_activity_of(builder, sample->labels);
    add_activity(reader, leaf, activity, estimate);

    uint32_t class_name = 0;
    if (builder->summary->measure.leaf_is_class) {
        uint32_t name = key_of_line(profile, leaf).name;
        summary_add(builder, SUMMARY_CLASSES, (struct summary_key){.name = name}, estimate);
        if (reader->function_kinds[leaf.function] & KINDS_OF_CODE) {
            class_name = name;
            stack = profile_stack(profile, stack)->parent;
            leaf = innermost_line(profile, stack);
        }
    }
    struct summary_key site = key_of_line(profile, leaf);
    site.class_name = class_name;
    const struct {
        enum summary_table table;
        struct summary_key key;
    } places[] = {{SUMMARY_SITES, site}, {SUMMARY_METHODS, {.name = site.name, .file = site.file}}};
    unsigned caller_kinds = frame_kinds_explaining(reader->function_kinds[leaf.function]);
    struct summary_part parts[SPLIT_COUNT] = {
        [SPLIT_BY_CALLER] = {find_frame(reader, stack, caller_kinds), estimate->value},
        [SPLIT_BY_ACTIVITY] = {{.name = activity}, estimate->value},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        struct summary_row *row = summary_add(builder, places[i].table, places[i].key, estimate);
        for (enum summary_split split = 0; split < SPLIT_COUNT; split++)
            summary_add_part(builder, places[i].table, row, split, parts[split]);
    }
}

static void find_kinds(struct reader *reader) {
    const struct profile *profile = reader->profile;
    for (uint32_t id = 0; id < interner_count(&profile->functions); id++)
        reader->function_kinds[id] = frame_kind_of(profile, id);
    for (uint32_t id = 1; id < profile_stack_count(profile); id++) {
        uint8_t kinds = reader->stack_kinds[profile_stack(profile, id)->parent];
        size_t count;
        const struct profile_line *lines = lines_of(profile, id, &count);
        for (size_t i = 0; i < count; i++)
            kinds |= reader->function_kinds[lines[i].function];
        reader->stack_kinds[id] = kinds;
    }
}

void summary_add_stacks(struct summary_builder *builder) {
    const struct profile *profile = builder->profile;
    struct reader reader = {
        .builder = builder,
        .profile = profile,
        .function_kinds = memory_allocate(interner_count(&profile->functions)),
        .stack_kinds = memory_allocate(profile_stack_count(profile)),
        .inner_names = memory_allocate(interner_count(&profile->strings) * sizeof(uint32_t)),
        .unsampled_name = label_find_string(profile, FRAME_UNSAMPLED),
    };
    if (reader.function_kinds && reader.stack_kinds && reader.inner_names) {
        find_kinds(&reader);
        for (uint32_t id = 0; id < profile_sample_count(profile); id++) {
            struct estimate estimate =
                estimate_of_sample(&builder->summary->measure, profile_values(profile, id));
            if (estimate_is_sampled(&estimate))
                add_sample(&reader, profile_sample(profile, id), &estimate);
        }
    } else {
        builder->failed = true;
    }
    memory_free(reader.function_kinds);
    memory_free(reader.stack_kinds);
    memory_free(reader.inner_names);
}
