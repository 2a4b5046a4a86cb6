/* Readers count CPU events and give them no weight, so the cpu column is cut into equal intervals.
 * Picture all CPU time laid end to end, thread after thread and within a thread in the order of the
 * call tree, with an event in the middle of each interval. Whatever is one stretch of that line is
 * then right to within one event: the total, a thread, and any subtree of a thread. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "format/jfr_stacks.h"
#include "format/writers.h"
#include "profile/facts.h"
#include "profile/schema.h"

/* Past this the interval is stretched, which bounds the file however long the recording. */
#define MAX_CPU_EVENTS 1000000
#define DEFAULT_INTERVAL_NANOS (10 * NANOS_PER_MILLI)

/* async-profiler's converter takes a sample in any other state for wall-clock time. */
#define CPU_STATE_NAME "STATE_DEFAULT"
#define CPU_STATE_KEY 1
#define UNKNOWN_TICKS ((uint64_t)INT64_MIN)

struct thread {
    uint32_t name;
    int64_t allocated_bytes;
    int64_t cpu_nanos;
    uint64_t carried_nanos; /* since its last CPU event */
};

struct writer {
    const struct profile *profile;
    struct jfr_types types;
    int cpu_column, alloc_column, live_column, exact_alloc_column;
    uint64_t interval_nanos;
    uint32_t *thread_of_labels; /* an index into `threads`, and one less than the thread's key */
    struct buffer threads;      /* struct thread */

    struct jfr_chunk chunk;
    struct jfr_names names;
    struct jfr_stacks stacks;
};

/* The standard events cannot hold a negative value. */
static int64_t amount(const struct writer *writer, uint32_t sample, int column) {
    return column < 0 ? 0 : MAX(profile_values(writer->profile, sample)[column], 0);
}

static uint32_t thread_index(const struct writer *writer, uint32_t sample) {
    return writer->thread_of_labels[profile_sample(writer->profile, sample)->labels];
}

static struct thread *thread_at(const struct writer *writer, size_t index) {
    return &BUFFER_ITEMS(&writer->threads, struct thread)[index];
}

static bool find_threads(struct writer *writer, uint32_t thread_key) {
    const struct profile *profile = writer->profile;
    uint32_t set_count = interner_count(&profile->label_sets);
    writer->thread_of_labels = memory_allocate(set_count * sizeof(uint32_t));
    if (!writer->thread_of_labels)
        return false;
    struct interner seen = {0};
    for (uint32_t set = 0; set < set_count; set++) {
        struct thread thread = {.name = profile_label_value(profile, set, thread_key)};
        uint32_t new_id = interner_count(&seen);
        uint32_t id = interner_add(&seen, &thread.name, sizeof thread.name);
        if (id == new_id)
            buffer_append(&writer->threads, &thread, sizeof thread);
        writer->thread_of_labels[set] = id - 1;
    }
    bool failed = seen.failed || writer->threads.failed;
    interner_deinit(&seen);
    return !failed;
}

static void add_up_threads(struct writer *writer) {
    for (uint32_t sample = 0; sample < profile_sample_count(writer->profile); sample++) {
        struct thread *thread = thread_at(writer, thread_index(writer, sample));
        thread->cpu_nanos =
            add_saturating(thread->cpu_nanos, amount(writer, sample, writer->cpu_column));
        thread->allocated_bytes = add_saturating(
            thread->allocated_bytes, amount(writer, sample, writer->exact_alloc_column));
    }
}

/* The least multiple of the recording's interval that keeps the events within their limit. */
static uint64_t choose_interval(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    bool has_cpu_period =
        strcmp(profile_string(profile, profile->period_type.type), COLUMN_CPU) == 0;
    int64_t interval =
        profile_fact_number(profile, FACT_CPU_INTERVAL_NANOS, has_cpu_period ? profile->period : 0);
    if (interval <= 0)
        interval = DEFAULT_INTERVAL_NANOS;
    unsigned __int128 total = 0;
    for (uint32_t sample = 0; sample < profile_sample_count(profile); sample++)
        total += (uint64_t)amount(writer, sample, writer->cpu_column);
    unsigned __int128 multiple = total ? (total - 1) / MAX_CPU_EVENTS / (uint64_t)interval + 1 : 1;
    return (uint64_t)MIN(multiple * (uint64_t)interval, INT64_MAX);
}

/* Also starts each thread's CPU time where that of the thread before it ends. */
static void put_threads(struct writer *writer) {
    uint64_t carried_nanos = writer->interval_nanos / 2;
    for (size_t i = 0; i < BUFFER_COUNT(&writer->threads, struct thread); i++) {
        struct thread *thread = thread_at(writer, i);
        thread->carried_nanos = carried_nanos;
        carried_nanos = (carried_nanos + (uint64_t)thread->cpu_nanos) % writer->interval_nanos;

        /* A profile has no thread ids, and readers tell threads apart by them. The key serves. */
        struct buffer *entry = jfr_add_constant(&writer->chunk, JFR_THREAD, i + 1);
        for (int os_then_java = 0; os_then_java < 2; os_then_java++) {
            jfr_put_text(entry, name_or_unknown(writer->profile, thread->name));
            jfr_put_number(entry, i + 1);
        }
        if (thread->allocated_bytes) {
            JFR_PUT_NUMBERS(jfr_begin_event(&writer->chunk, JFR_THREAD_ALLOCATION),
                            thread->allocated_bytes, i + 1);
            jfr_end_event(&writer->chunk, 1);
        }
    }
}

static void put_pair(struct writer *writer, struct buffer *event, const char *key,
                     const char *value) {
    jfr_put_text(event, key);
    jfr_put_text(event, value);
    jfr_end_event(&writer->chunk, 1);
}

static void put_setting(struct writer *writer, enum jfr_type type, const char *name,
                        const char *value) {
    struct buffer *event = jfr_begin_event(&writer->chunk, JFR_ACTIVE_SETTING);
    jfr_put_number(event, type);
    put_pair(writer, event, name, value);
}

static void put_settings(struct writer *writer) {
    put_setting(writer, JFR_ALLOCATION_SAMPLE, "enabled",
                writer->alloc_column < 0 ? "false" : "true");
    put_setting(writer, JFR_EXECUTION_SAMPLE, "enabled", writer->cpu_column < 0 ? "false" : "true");
    if (writer->cpu_column < 0)
        return;
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 " ns", writer->interval_nanos);
    put_setting(writer, JFR_EXECUTION_SAMPLE, "period", text);
    /* The same, as async-profiler spells it. */
    snprintf(text, sizeof text, "%" PRIu64, writer->interval_nanos);
    put_setting(writer, JFR_EXECUTION_SAMPLE, "interval", text);
}

static void put_note(struct writer *writer, const char *text) {
    jfr_put_text(jfr_begin_event(&writer->chunk, JFR_NOTE), text);
    jfr_end_event(&writer->chunk, 1);
}

static void put_facts_and_notes(struct writer *writer) {
    const struct profile *profile = writer->profile;
    const struct profile_label *facts = profile->facts.data;
    for (size_t i = 0; i < BUFFER_COUNT(&profile->facts, *facts); i++)
        put_pair(writer, jfr_begin_event(&writer->chunk, JFR_FACT),
                 profile_string(profile, facts[i].key), profile_string(profile, facts[i].value));
    for (size_t i = 0; i < BUFFER_COUNT(&profile->notes, uint32_t); i++)
        put_note(writer, profile_string(profile, BUFFER_ITEMS(&profile->notes, uint32_t)[i]));
    if (writer->types.has_more_labels)
        put_note(writer, "Some labels are left out: there are too many keys for a JFR event");
}

/* Where a sample was taken, as keys. */
struct place {
    uint32_t thread, stack, object_class;
};

/* A leaf that has only a name is the allocated class. One that is no code, such as "[lost]", names
 * the class and stays a frame. Other tools' heap profiles end in code, and their class is unknown.
 */
static struct place find_place(struct writer *writer, uint32_t sample) {
    const struct profile *profile = writer->profile;
    const struct profile_stack *stack = profile_stack(profile, writer->stacks.walk.stack);
    size_t count;
    const struct profile_line *lines = profile_lines(profile, stack->location, &count);
    uint32_t leaf = count == 1 && !lines->number ? lines->function : 0;
    struct profile_function function = profile_function(profile, leaf);
    if (function.file || (function.system_name && function.system_name != function.name))
        leaf = 0;
    bool is_class = leaf && *profile_string(profile, function.name) != '[' &&
                    (writer->alloc_column >= 0 || writer->live_column >= 0) &&
                    !amount(writer, sample, writer->cpu_column);
    bool has_class = is_class || amount(writer, sample, writer->alloc_column) ||
                     amount(writer, sample, writer->live_column);
    return (struct place){
        .thread = thread_index(writer, sample) + 1,
        .stack = jfr_stacks_key(&writer->stacks, is_class && stack->parent),
        .object_class = has_class ? jfr_names_class(&writer->names, leaf) : 0,
    };
}

static struct buffer *begin_at(struct writer *writer, enum jfr_type type, struct place place) {
    struct buffer *event = jfr_begin_event(&writer->chunk, type);
    JFR_PUT_NUMBERS(event, place.thread, place.stack,
                    type == JFR_EXECUTION_SAMPLE ? CPU_STATE_KEY : place.object_class);
    return event;
}

static void put_standard_events(struct writer *writer, uint32_t sample, struct place place) {
    int64_t allocated_bytes = amount(writer, sample, writer->alloc_column);
    if (allocated_bytes) {
        JFR_PUT_NUMBERS(begin_at(writer, JFR_ALLOCATION_SAMPLE, place), allocated_bytes);
        jfr_end_event(&writer->chunk, 1);
    }
    int64_t live_bytes = amount(writer, sample, writer->live_column);
    if (live_bytes) {
        JFR_PUT_NUMBERS(begin_at(writer, JFR_LIVE_OBJECT, place), live_bytes, UNKNOWN_TICKS);
        jfr_end_event(&writer->chunk, 1);
    }
    uint64_t *carried_nanos = &thread_at(writer, thread_index(writer, sample))->carried_nanos;
    *carried_nanos += (uint64_t)amount(writer, sample, writer->cpu_column);
    if (*carried_nanos >= writer->interval_nanos) {
        begin_at(writer, JFR_EXECUTION_SAMPLE, place);
        jfr_end_event(&writer->chunk, *carried_nanos / writer->interval_nanos);
        *carried_nanos %= writer->interval_nanos;
    }
}

static void put_sample(struct writer *writer, uint32_t sample) {
    const struct profile *profile = writer->profile;
    const int64_t *values = profile_values(profile, sample);
    uint32_t zeroes = 0;
    while (zeroes < profile->column_count && !values[zeroes])
        zeroes++;
    if (zeroes == profile->column_count)
        return;
    struct place place = find_place(writer, sample);
    put_standard_events(writer, sample, place);

    struct buffer *event = begin_at(writer, JFR_SAMPLE, place);
    jfr_put_numbers(event, (const uint64_t *)values, profile->column_count);
    for (uint32_t i = 0; i < writer->types.label_count; i++) {
        uint32_t value = profile_label_value(profile, profile_sample(profile, sample)->labels,
                                             writer->types.label_keys[i]);
        jfr_put_text(event, value ? profile_string(profile, value) : NULL);
    }
    jfr_end_event(&writer->chunk, 1);
}

static bool put_samples(struct writer *writer) {
    bool ok = jfr_names_init(&writer->names, writer->profile, &writer->chunk);
    ok &= jfr_stacks_init(&writer->stacks, &writer->names);
    for (bool has_stack = ok; has_stack; has_stack = jfr_stacks_next(&writer->stacks))
        for (uint32_t sample; walk_next_sample(&writer->stacks.walk, &sample);)
            put_sample(writer, sample);
    ok &= jfr_stacks_deinit(&writer->stacks);
    return jfr_names_deinit(&writer->names) && ok;
}

static void put_chunk(struct writer *writer, struct sink *sink) {
    jfr_chunk_init(&writer->chunk, writer->profile, sink);
    put_settings(writer);
    put_facts_and_notes(writer);
    put_threads(writer);
    jfr_put_text(jfr_add_constant(&writer->chunk, JFR_THREAD_STATE, CPU_STATE_KEY), CPU_STATE_NAME);
    if (!put_samples(writer))
        sink->pending.failed = true;
    jfr_chunk_finish(&writer->chunk, &writer->types);
}

void jfr_write(const struct profile *profile, struct sink *sink) {
    struct writer writer = {
        .profile = profile,
        .cpu_column = profile_find_column(profile, COLUMN_CPU),
        .alloc_column = profile_find_column(profile, COLUMN_ALLOC_SPACE),
        .live_column = profile_find_column(profile, COLUMN_INUSE_SPACE),
        .exact_alloc_column = profile_find_column(profile, COLUMN_EXACT_ALLOC_SPACE),
    };
    uint32_t thread_key = interner_find(&profile->strings, LABEL_THREAD, strlen(LABEL_THREAD));
    jfr_types_init(&writer.types, profile, thread_key);
    writer.interval_nanos = choose_interval(&writer);
    if (find_threads(&writer, thread_key)) {
        add_up_threads(&writer);
        put_chunk(&writer, sink);
    } else {
        sink->pending.failed = true;
    }
    memory_free(writer.thread_of_labels);
    buffer_deinit(&writer.threads);
}
