#include "profile/merge_plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/estimate.h"
#include "profile/facts.h"
#include "profile/keyed.h"
#include "profile/schema.h"

#define INUSE_PREFIX "inuse_"
#define PEAK_PREFIX "peak_"

/* A start is read from one clock and a duration from another, so periods that follow each other may
 * seem to overlap by up to this part of the shorter. */
#define CLOCK_SLACK 0.01

struct period {
    struct merge_share *share;
    const char *run; /* "" for another producer's profile, which is a run of its own */
    int64_t start, end;
    /* Of the best choice of periods that ends with this one: */
    int64_t covered_nanos;
    struct period *previous;
    struct period *best_so_far; /* where the best choice among this one and those before it ends */
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool merge_share_gives(const struct merge_share *share, const char *column) {
    if (starts_with(column, INUSE_PREFIX))
        return share->gives_inuse;
    return starts_with(column, PEAK_PREFIX) ? share->gives_peak : share->gives_period;
}

int64_t merge_end_unix_nanos(const struct profile *profile) {
    return profile_fact_number(profile, FACT_UNTIL_UNIX_NANOS,
                               add_saturating(profile->start_unix_nanos, profile->duration_nanos));
}

static int compare_periods(const void *left, const void *right) {
    const struct period *a = left;
    const struct period *b = right;
    int runs = strcmp(a->run, b->run);
    if (runs)
        return runs;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->share > b->share) - (a->share < b->share);
}

static bool follows(const struct period *earlier, const struct period *later) {
    double shorter = MIN((double)earlier->end - (double)earlier->start,
                         (double)later->end - (double)later->start);
    return later->start > earlier->start &&
           (double)subtract_saturating(earlier->end, later->start) <= shorter * CLOCK_SLACK;
}

static int64_t peak_of(const struct period *period) {
    const struct profile *profile = period->share->input.profile;
    int column = profile_find_column(profile, PEAK_PREFIX "space");
    int64_t sum = 0;
    for (uint32_t id = 0; column >= 0 && id < profile_sample_count(profile); id++)
        sum = add_saturating(sum, profile_values(profile, id)[column]);
    return sum;
}

/* Of the periods that end before this one starts only the best matters, so after a search just
 * those within the slack are compared. */
static struct period *choose_previous(struct period *periods, const struct period *period) {
    struct period *earlier = periods;
    for (const struct period *high = period; earlier < high;) {
        struct period *middle = earlier + (high - earlier) / 2;
        if (middle->end < period->start)
            earlier = middle + 1;
        else
            high = middle;
    }
    struct period *previous = earlier > periods ? earlier[-1].best_so_far : NULL;
    double slack = ((double)period->end - (double)period->start) * CLOCK_SLACK;
    for (; earlier < period && (double)subtract_saturating(earlier->end, period->start) <= slack;
         earlier++)
        if (follows(earlier, period) &&
            (!previous || earlier->covered_nanos > previous->covered_nanos))
            previous = earlier;
    return previous;
}

/* Weighted interval scheduling, over periods that are in the order of their ends. */
static void plan_run(struct period *periods, size_t count) {
    struct period *best = periods;
    struct period *highest = periods;
    int64_t highest_peak = 0;
    for (struct period *period = periods; period < periods + count; period++) {
        period->previous = choose_previous(periods, period);
        period->covered_nanos =
            add_saturating(period->share->input.profile->duration_nanos,
                           period->previous ? period->previous->covered_nanos : 0);
        if (period->covered_nanos > best->covered_nanos)
            best = period;
        period->best_so_far = best;
        int64_t peak = peak_of(period);
        if (peak > highest_peak) {
            highest = period;
            highest_peak = peak;
        }
    }
    for (; best; best = best->previous)
        best->share->gives_period = true;
    periods[count - 1].share->gives_inuse = true;
    highest->share->gives_peak = true;
}

static bool check_kind(const struct merge_input *first, const struct merge_input *input,
                       struct error *error) {
    return !profile_fact(first->profile, FACT_FORMAT) ==
               !profile_fact(input->profile, FACT_FORMAT) ||
           error_set(error, "cannot merge %s with %s: only one is a jtally recording", first->name,
                     input->name);
}

/* The first period that holds each run. */
struct holders {
    struct interner runs;
    struct buffer periods;
};

static bool claim_runs(struct holders *holders, const struct period *period, struct error *error) {
    const struct period *twin = period;
    const char *list = period->run;
    for (const char *run = list; *run; run = list) {
        size_t length = fact_list_take(&list);
        if (length == 0)
            continue;
        const struct period **holder =
            keyed_item(&holders->runs, run, length, &holders->periods, sizeof(void *));
        if (!holder)
            return error_out_of_memory(error);
        if (!*holder)
            *holder = period;
        if (*holder != twin && strcmp((*holder)->run, period->run) != 0)
            return error_set(error,
                             "cannot merge %s with %s: a run that both hold would count twice",
                             (*holder)->share->input.name, period->share->input.name);
        twin = *holder;
    }
    return true;
}

bool merge_plan(const struct merge_input *inputs, size_t count, struct merge_share *shares,
                struct error *error) {
    struct period *periods = memory_allocate(count * sizeof *periods);
    if (!periods)
        return error_out_of_memory(error);
    bool ok = true;
    struct holders holders = {0};
    for (size_t i = 0; ok && i < count; i++) {
        const struct profile *profile = inputs[i].profile;
        shares[i] = (struct merge_share){.input = inputs[i]};
        periods[i] =
            (struct period){&shares[i], profile_fact_or_empty(profile, FACT_RUN),
                            profile->start_unix_nanos, .end = merge_end_unix_nanos(profile)};
        ok = check_kind(inputs, &inputs[i], error) && claim_runs(&holders, &periods[i], error);
    }
    interner_deinit(&holders.runs);
    buffer_deinit(&holders.periods);
    if (ok)
        qsort(periods, count, sizeof *periods, compare_periods);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        const char *run = periods[first].run;
        for (end++; *run && end < count && strcmp(periods[end].run, run) == 0;)
            end++;
        plan_run(periods + first, end - first);
    }
    memory_free(periods);
    return ok;
}
