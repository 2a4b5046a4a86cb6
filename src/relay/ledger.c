#include "relay/ledger.h"

#include <stdio.h>

#include "os/clock.h"
#include "profile/facts.h"
#include "profile/schema.h"
#include "relay/graft.h"

static const struct {
    enum measure measure;
    const char *period_type, *period_unit, *interval_fact;
} subjects[SUBJECT_COUNT] = {
    [SUBJECT_HEAP] = {MEASURE_ALLOC, "space", "bytes", FACT_ALLOC_INTERVAL_BYTES},
    [SUBJECT_CPU] = {MEASURE_CPU, "cpu", "nanoseconds", FACT_CPU_INTERVAL_NANOS},
};

bool ledger_init(struct ledger *ledger, const struct options *options) {
    *ledger = (struct ledger){.options = options};
    return profile_init(&ledger->inuse) && measure_add_columns(MEASURE_INUSE, &ledger->inuse) &&
           (!options->relay.http_address ||
            ledger_open_window(ledger, &ledger->lifetime, SUBJECT_HEAP));
}

static bool extract(struct ledger *ledger, enum measure measure, const struct profile *period,
                    struct profile *result) {
    ledger->is_recorded[measure] = measure_is_recorded(measure, period);
    return measure_extract(measure, period, &ledger->options->relay.push_label_keys,
                           &ledger->counters, result);
}

static bool add_subject(struct ledger *ledger, enum subject subject, const struct profile *period) {
    ledger->intervals[subject] = profile_fact_number(period, subjects[subject].interval_fact, 0);
    struct profile part;
    bool is_sound = extract(ledger, subjects[subject].measure, period, &part);
    for (struct window *window = ledger->windows; is_sound && window; window = window->next) {
        if (window->subject == subject) {
            is_sound = sums_add(&window->sums, &part);
            window->duration_nanos += period->duration_nanos;
        }
    }
    profile_deinit(&part);
    return is_sound;
}

bool ledger_add(struct ledger *ledger, const struct profile *period) {
    snprintf(ledger->main, sizeof ledger->main, "%s", profile_fact_or_empty(period, FACT_MAIN));
    counters_add(&ledger->counters, period);
    profile_deinit(&ledger->inuse);
    return extract(ledger, MEASURE_INUSE, period, &ledger->inuse) &&
           add_subject(ledger, SUBJECT_HEAP, period) && add_subject(ledger, SUBJECT_CPU, period);
}

bool ledger_records(const struct ledger *ledger, enum subject subject) {
    return ledger->is_recorded[subjects[subject].measure];
}

bool ledger_open_window(struct ledger *ledger, struct window *window, enum subject subject) {
    *window = (struct window){.subject = subject, .next = ledger->windows};
    ledger->windows = window;
    return sums_init(&window->sums, subjects[subject].measure, ledger->options->memory_bytes);
}

void ledger_close_window(struct ledger *ledger, struct window *window) {
    struct window **link = &ledger->windows;
    while (*link != window)
        link = &(*link)->next;
    *link = window->next;
    sums_deinit(&window->sums);
}

static bool add_inuse(struct profile *heap, const struct profile *inuse, int64_t sign) {
    struct graft graft;
    bool is_ready = graft_init(&graft, inuse, heap);
    for (uint32_t id = 0; is_ready && id < profile_sample_count(inuse); id++) {
        int64_t *sums = profile_values(heap, graft_sample(&graft, id, DETAIL_WHOLE));
        for (size_t i = 0; i < VALUES_PER_MEASURE; i++)
            sums[VALUES_PER_MEASURE + i] += sign * profile_values(inuse, id)[i];
    }
    return graft_deinit(&graft) && is_ready;
}

bool ledger_render(const struct ledger *ledger, const struct window *window,
                   const struct profile *earlier_inuse, struct profile *result) {
    enum subject subject = window->subject;
    if (!profile_copy(&window->sums.profile, result))
        return false;
    if (subject == SUBJECT_HEAP &&
        !(measure_add_columns(MEASURE_INUSE, result) && add_inuse(result, &ledger->inuse, 1) &&
          (!earlier_inuse || add_inuse(result, earlier_inuse, -1))))
        return false;
    result->default_column = VALUE_WEIGHT;
    result->period_type.type = profile_add_string(result, subjects[subject].period_type);
    result->period_type.unit = profile_add_string(result, subjects[subject].period_unit);
    result->period = MAX(ledger->intervals[subject], 1);
    result->duration_nanos = window->duration_nanos;
    /* The agent counts from the recording's start, which misses any step of the clock since. */
    result->start_unix_nanos = clock_nanos(CLOCK_REALTIME) - window->duration_nanos;
    return !profile_failed(result);
}
