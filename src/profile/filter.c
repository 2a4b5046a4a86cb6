#include "profile/filter.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "profile/estimate.h"
#include "profile/facts.h"
#include "profile/frame_pattern.h"
#include "profile/labels.h"
#include "profile/live_report.h"
#include "profile/merge.h"

static const char *const kind_names[] = {
    [FILTER_FOCUS] = "focus",       [FILTER_IGNORE] = "ignore", [FILTER_THREAD] = "thread",
    [FILTER_ACTIVITY] = "activity", [FILTER_LABEL] = "label",   [FILTER_SURVIVED] = "survived",
};

/* The terms of which kinds a counter can follow. A thread's counter has an activity too, but that
 * is only the one that the thread is mostly in. */
static const struct {
    const char *column;
    unsigned kinds;
} counters[] = {
    {COLUMN_EXACT_ALLOC_SPACE, 1 << FILTER_THREAD},  {COLUMN_EXACT_CPU, 1 << FILTER_THREAD},
    {COLUMN_ACCOUNT_ALLOC_SPACE, 1 << FILTER_LABEL}, {COLUMN_ACCOUNT_CPU, 1 << FILTER_LABEL},
    {COLUMN_ACCOUNT_SCOPES, 1 << FILTER_LABEL},
};

struct sieve {
    struct profile *profile;
    const struct filter_term *terms;
    size_t term_count;
    unsigned kinds;                        /* a bit for each that has terms */
    uint8_t *function_marks, *stack_marks; /* a bit for each kind with a term that matches */
    bool *kept_label_sets;
};

static bool is_activity(const char *text) {
    static const char *const activities[] = {ACTIVITY_NAMES};
    for (size_t i = 0; i < ARRAY_LENGTH(activities); i++)
        if (strcmp(activities[i], text) == 0)
            return true;
    return false;
}

bool filter_add(struct filter *filter, enum filter_kind kind, const char *text,
                struct error *error) {
    if (kind == FILTER_LABEL && (!strchr(text, '=') || *text == '='))
        return error_set(error, "--label takes KEY=VALUE, but not '%s'", text);
    if (kind == FILTER_ACTIVITY && !is_activity(text))
        return error_set(
            error, "unknown activity '%s': choose java, native, gc, jit, vm or profiler", text);
    if (kind == FILTER_SURVIVED && text[strspn(text, "0123456789")])
        return error_set(error, "--survived takes a number of collections, but not '%s'", text);
    if (!*text)
        return error_set(error, "--%s needs a value", kind_names[kind]);
    buffer_append(&filter->terms, &(struct filter_term){kind, text}, sizeof(struct filter_term));
    return !filter->terms.failed || error_out_of_memory(error);
}

bool filter_has(const struct filter *filter, enum filter_kind kind) {
    for (size_t i = 0; i < BUFFER_COUNT(&filter->terms, struct filter_term); i++)
        if (BUFFER_ITEMS(&filter->terms, struct filter_term)[i].kind == kind)
            return true;
    return false;
}

void filter_deinit(struct filter *filter) {
    buffer_deinit(&filter->terms);
}

/* "byte[]" is no regular expression, and "Outer$Inner.run" one that does not match itself. */
static bool mark_functions(struct sieve *sieve, struct filter_term term, struct error *error) {
    const struct profile *profile = sieve->profile;
    struct frame_pattern pattern;
    bool is_pattern = frame_pattern_init(&pattern, term.text, error);
    uint32_t whole_name = label_find_string(profile, term.text);
    bool ok =
        is_pattern || whole_name ||
        error_prefix(error, "--%s '%.200s' is neither a frame's name nor a regular expression",
                     kind_names[term.kind], term.text);
    for (uint32_t id = 1; ok && id < interner_count(&profile->functions); id++) {
        uint32_t name = profile_function(profile, id).name;
        bool matches = whole_name && name == whole_name;
        if (is_pattern && !matches)
            ok = frame_pattern_match(&pattern, profile_string(profile, name), &matches, error);
        sieve->function_marks[id] |= matches << term.kind;
    }
    frame_pattern_deinit(&pattern);
    return ok;
}

static void mark_stacks(struct sieve *sieve) {
    const struct profile *profile = sieve->profile;
    for (uint32_t id = 1; id < profile_stack_count(profile); id++) {
        const struct profile_stack *stack = profile_stack(profile, id);
        size_t count;
        const struct profile_line *lines = profile_lines(profile, stack->location, &count);
        sieve->stack_marks[id] = sieve->stack_marks[stack->parent];
        for (size_t i = 0; i < count; i++)
            sieve->stack_marks[id] |= sieve->function_marks[lines[i].function];
    }
}

static bool is_about_frames(struct filter_term term) {
    return term.kind == FILTER_FOCUS || term.kind == FILTER_IGNORE;
}

static uint32_t key_of_term(const struct profile *profile, struct filter_term term) {
    if (term.kind == FILTER_LABEL)
        return interner_find(&profile->strings, term.text, strcspn(term.text, "="));
    if (term.kind == FILTER_SURVIVED)
        return label_find_string(profile, LABEL_SURVIVED);
    return label_find_string(profile, term.kind == FILTER_THREAD ? LABEL_THREAD : LABEL_ACTIVITY);
}

static bool value_matches(struct filter_term term, const char *value) {
    if (term.kind == FILTER_SURVIVED)
        return *value && strtoull(value, NULL, 10) >= strtoull(term.text, NULL, 10);
    const char *wanted = term.kind == FILTER_LABEL ? strchr(term.text, '=') + 1 : term.text;
    return strcmp(wanted, value) == 0 ||
           (term.kind == FILTER_THREAD && *value && fnmatch(wanted, value, 0) == 0);
}

static bool satisfies_key(const struct sieve *sieve, uint32_t labels, uint32_t key) {
    const struct profile *profile = sieve->profile;
    const char *value = profile_string(profile, profile_label_value(profile, labels, key));
    for (size_t i = 0; i < sieve->term_count; i++) {
        struct filter_term term = sieve->terms[i];
        if (!is_about_frames(term) && key_of_term(profile, term) == key &&
            value_matches(term, value))
            return true;
    }
    return false;
}

static void choose_label_sets(struct sieve *sieve) {
    for (uint32_t set = 0; set < interner_count(&sieve->profile->label_sets); set++) {
        bool is_kept = true;
        for (size_t i = 0; is_kept && i < sieve->term_count; i++)
            is_kept = is_about_frames(sieve->terms[i]) ||
                      satisfies_key(sieve, set, key_of_term(sieve->profile, sieve->terms[i]));
        sieve->kept_label_sets[set] = is_kept;
    }
}

static bool is_kept(const struct sieve *sieve, const struct profile_sample *sample) {
    return sieve->kept_label_sets[sample->labels] &&
           sieve->stack_marks[sample->stack] == (sieve->kinds & 1 << FILTER_FOCUS);
}

static void clear_column(struct sieve *sieve, uint32_t column, struct buffer *text) {
    struct profile *profile = sieve->profile;
    const char *name = profile_string(profile, profile->columns[column].type);
    bool is_void = false;
    for (size_t i = 0; i < ARRAY_LENGTH(counters); i++)
        is_void |= strcmp(counters[i].column, name) == 0 && (sieve->kinds & ~counters[i].kinds);
    text->size = 0;
    buffer_append_string(text, FACT_LEFT_OUT_PREFIX);
    /* In a file, a fact's key ends at the first '='. */
    for (; *name; name++)
        buffer_append(text, *name == '=' ? "_" : name, 1);
    int64_t left_out = profile_fact_number(profile, buffer_string(text), 0);
    for (uint32_t id = 0; id < profile_sample_count(profile); id++) {
        if (is_void || !is_kept(sieve, profile_sample(profile, id))) {
            left_out = add_saturating(left_out, profile_values(profile, id)[column]);
            profile_values(profile, id)[column] = 0;
        }
    }
    profile_set_fact(profile, buffer_string(text), "%" PRId64, left_out);
}

static bool clear_the_rest(struct sieve *sieve) {
    struct buffer text = {0};
    for (uint32_t column = 0; column < sieve->profile->column_count; column++)
        clear_column(sieve, column, &text);
    const char *earlier = profile_fact(sieve->profile, FACT_FILTER);
    text.size = 0;
    buffer_append_string(&text, earlier ? earlier : "");
    for (size_t i = 0; i < sieve->term_count; i++)
        buffer_printf(&text, "%s--%s %s", text.size ? " " : "", kind_names[sieve->terms[i].kind],
                      sieve->terms[i].text);
    profile_set_fact(sieve->profile, FACT_FILTER, "%s", buffer_string(&text));
    bool complete = !text.failed && !profile_failed(sieve->profile);
    buffer_deinit(&text);
    return complete;
}

static bool sift(struct sieve *sieve, struct error *error) {
    if (!sieve->function_marks || !sieve->stack_marks || !sieve->kept_label_sets)
        return error_out_of_memory(error);
    for (size_t i = 0; i < sieve->term_count; i++) {
        sieve->kinds |= 1 << sieve->terms[i].kind;
        if (is_about_frames(sieve->terms[i]) && !mark_functions(sieve, sieve->terms[i], error))
            return false;
    }
    mark_stacks(sieve);
    choose_label_sets(sieve);
    return (clear_the_rest(sieve) && live_drop_absent_sites(sieve->profile)) ||
           error_out_of_memory(error);
}

bool filter_apply(const struct filter *filter, struct profile *profile, struct error *error) {
    if (filter->terms.size == 0)
        return true;
    struct sieve sieve = {
        .profile = profile,
        .terms = filter->terms.data,
        .term_count = BUFFER_COUNT(&filter->terms, struct filter_term),
        .function_marks = memory_allocate(interner_count(&profile->functions)),
        .stack_marks = memory_allocate(profile_stack_count(profile)),
        .kept_label_sets = memory_allocate(interner_count(&profile->label_sets)),
    };
    bool ok = sift(&sieve, error);
    memory_free(sieve.function_marks);
    memory_free(sieve.stack_marks);
    memory_free(sieve.kept_label_sets);
    if (!ok)
        return false;
    /* A merge leaves out whatever has no weight. */
    struct profile kept;
    ok = profile_merge(&(struct merge_input){"the profile", profile}, 1, &kept, error);
    profile_deinit(profile);
    *profile = kept;
    return ok;
}
