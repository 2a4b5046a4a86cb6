#include "collect/totals.h"

#include <inttypes.h>

#include "os/clock.h"
#include "profile/schema.h"
#include "sample/budget.h"
#include "sample/clocks.h"
#include "sample/cpu.h"
#include "sample/scopes.h"

bool totals_init(struct totals *totals, struct totals_contents contents) {
    const struct {
        const char *type, *unit;
        bool is_recorded;
    } columns[TOTAL_COLUMNS] = {
        [TOTAL_ALLOC_OBJECTS] = {COLUMN_ALLOC_OBJECTS, "count", contents.allocation},
        [TOTAL_ALLOC_SPACE] = {COLUMN_ALLOC_SPACE, "bytes", contents.allocation},
        [TOTAL_ALLOC_SAMPLES] = {COLUMN_ALLOC_SAMPLES, "count", contents.allocation},
        [TOTAL_ALLOC_VARIANCE] = {COLUMN_ALLOC_SPACE_VARIANCE, VARIANCE_UNIT, contents.allocation},
        [TOTAL_DEAD_SPACE] = {COLUMN_DEAD_SPACE, "bytes", contents.live},
        [TOTAL_DEAD_YOUNG_SPACE] = {COLUMN_DEAD_YOUNG_SPACE, "bytes", contents.live},
        [TOTAL_DEAD_TIME] = {COLUMN_DEAD_TIME, DEAD_TIME_UNIT, contents.live},
        [TOTAL_DEAD_COLLECTIONS] = {COLUMN_DEAD_COLLECTIONS, DEAD_COLLECTIONS_UNIT, contents.live},
        [TOTAL_CPU_SAMPLES] = {COLUMN_CPU_SAMPLES, "count", contents.cpu},
        [TOTAL_CPU] = {COLUMN_CPU, "nanoseconds", contents.cpu},
        [TOTAL_EXACT_ALLOC_SPACE] = {COLUMN_EXACT_ALLOC_SPACE, "bytes", contents.exact_allocation},
        [TOTAL_EXACT_CPU] = {COLUMN_EXACT_CPU, "nanoseconds", contents.cpu},
        [TOTAL_ACCOUNT_ALLOC_SPACE] = {COLUMN_ACCOUNT_ALLOC_SPACE, "bytes", contents.accounts},
        [TOTAL_ACCOUNT_CPU] = {COLUMN_ACCOUNT_CPU, "nanoseconds", contents.accounts},
        [TOTAL_ACCOUNT_SCOPES] = {COLUMN_ACCOUNT_SCOPES, "count", contents.accounts},
    };
    *totals =
        (struct totals){.contents = contents, .uncounted_scopes_at_start = scopes_uncounted()};
    if (!profile_init(&totals->profile))
        return false;
    for (int i = 0; i < TOTAL_COLUMNS; i++)
        totals->columns[i] =
            columns[i].is_recorded
                ? profile_add_column(&totals->profile, columns[i].type, columns[i].unit)
                : -1;
    return !profile_failed(&totals->profile);
}

uint32_t totals_add_mark(struct totals *totals, const char *mark) {
    struct profile *profile = &totals->profile;
    return profile_add_stack(profile, 0, profile_add_named_location(profile, mark));
}

/* Either may be NULL. */
static uint32_t add_labels(struct profile *profile, const char *thread, const char *activity) {
    struct profile_label labels[2];
    size_t count = 0;
    if (thread)
        labels[count++] =
            profile_make_label(profile, LABEL_THREAD, thread[0] ? thread : VALUE_UNNAMED);
    if (activity)
        labels[count++] = profile_make_label(profile, LABEL_ACTIVITY, activity);
    return profile_add_labels(profile, labels, count);
}

static void add_value(struct totals *totals, const char *mark, const char *thread,
                      const char *activity, enum totals_column column, int64_t value) {
    struct profile *profile = &totals->profile;
    if (value <= 0 || totals->columns[column] < 0)
        return;
    uint32_t labels = add_labels(profile, thread, activity);
    uint32_t sample = profile_add_sample(profile, totals_add_mark(totals, mark), labels);
    profile_values(profile, sample)[totals->columns[column]] += value;
}

void totals_add_cpu(struct totals *totals, const char *mark, const char *thread,
                    enum activity activity, enum activity home, int64_t nanos) {
    add_value(totals, mark, thread, activity_name(activity), TOTAL_CPU, nanos);
    totals->sampled_nanos[home] += MAX(nanos, 0);
}

static void add_thread(void *context, const struct thread_totals *thread) {
    struct totals *totals = context;
    const int64_t *counts = thread->counts;
    const char *name = thread->name;
    const char *home = totals->contents.cpu ? activity_name(thread->home) : NULL;
    totals->counts.alloc_events += counts[THREAD_ALLOC_EVENTS];
    totals->counts.lost_samples += counts[THREAD_LOST_SAMPLES];
    totals->exact_nanos[thread->home] += counts[THREAD_CPU_NANOS];
    add_value(totals, FRAME_THREAD_TOTAL, name, home, TOTAL_EXACT_ALLOC_SPACE,
              thread->allocated_bytes);
    add_value(totals, FRAME_THREAD_TOTAL, name, home, TOTAL_EXACT_CPU, counts[THREAD_CPU_NANOS]);
    add_value(totals, FRAME_UNATTRIBUTED, name, NULL, TOTAL_ALLOC_SPACE,
              counts[THREAD_UNATTRIBUTED_BYTES]);
    add_value(totals, FRAME_LOST, name, NULL, TOTAL_ALLOC_SPACE, counts[THREAD_LOST_BYTES]);
    totals_add_cpu(totals, FRAME_LOST, name, thread->home, thread->home,
                   counts[THREAD_LOST_CPU_NANOS]);
}

void totals_reap_threads(struct totals *totals) {
    threads_reap(add_thread, totals);
}

void totals_poll_threads(struct totals *totals) {
    clocks_poll(add_thread, totals);
}

void totals_fill_point(const struct totals *totals, struct timeline_point *point) {
    point->values[TIMELINE_CPU_NANOS] =
        clock_nanos(CLOCK_PROCESS_CPUTIME_ID) - totals->process_nanos_at_start;
    if (totals->contents.allocation)
        point->values[TIMELINE_ALLOC_BYTES] = (int64_t)totals->allocated_bytes;
    if (totals->contents.cpu) {
        point->values[TIMELINE_GC_NANOS] = totals->activity_nanos[ACTIVITY_GC];
        point->values[TIMELINE_JIT_NANOS] = totals->activity_nanos[ACTIVITY_JIT];
    }
}

static int64_t sum_of_homes(const int64_t nanos[ACTIVITY_COUNT]) {
    int64_t sum = 0;
    for (int home = 0; home < ACTIVITY_COUNT; home++)
        sum += nanos[home];
    return sum;
}

/* The remainder is taken over kinds of thread. Taken thread by thread it would count each short
 * thread that had no sample, and not the excess of those that had one. */
static void add_unsampled_cpu(struct totals *totals, int64_t process_nanos) {
    int64_t unseen_nanos = process_nanos - sum_of_homes(totals->exact_nanos);
    add_value(totals, FRAME_THREAD_TOTAL, VALUE_UNSEEN_THREADS, activity_name(ACTIVITY_NATIVE),
              TOTAL_EXACT_CPU, unseen_nanos);
    totals->exact_nanos[ACTIVITY_NATIVE] += MAX(unseen_nanos, 0);
    /* Java threads come last and take what is left. */
    for (int home = ACTIVITY_COUNT; home-- > 0;) {
        int64_t left_nanos = process_nanos - sum_of_homes(totals->sampled_nanos);
        int64_t own_nanos = totals->exact_nanos[home] - totals->sampled_nanos[home];
        totals_add_cpu(totals, FRAME_UNSAMPLED, NULL, home, home,
                       home == ACTIVITY_JAVA ? left_nanos : MIN(own_nanos, left_nanos));
    }
    totals->process_nanos = process_nanos;
}

void totals_add_reading(struct totals *totals, const struct reading *reading) {
    reading_visit(reading, add_thread, totals);
    totals->lacks_threads |= reading->threads.failed;
    if (totals->contents.cpu)
        add_unsampled_cpu(totals, reading->process_nanos - totals->process_nanos_at_start);
}

void totals_describe(const struct totals *totals, struct profile *profile) {
    const struct totals_counts *counts = &totals->counts;
    bool has_cpu = totals->contents.cpu;
    if (has_cpu) {
        profile_set_fact(profile, FACT_PROCESS_CPU_NANOS, "%" PRId64, totals->process_nanos);
        profile_set_fact(profile, FACT_AGENT_CPU_NANOS, "%" PRId64,
                         totals->exact_nanos[ACTIVITY_PROFILER]);
    }
    const struct {
        const char *key;
        uint64_t value;
    } facts[] = {
        {FACT_ALLOC_EVENTS, counts->alloc_events},
        {FACT_ALLOC_COST_NANOS, (uint64_t)budget_cost_nanos()},
        {FACT_LOST_SAMPLES, counts->lost_samples + (has_cpu ? cpu_lost_sample_count() : 0)},
        {FACT_FALLBACKS, counts->fallbacks},
        {FACT_VERIFIED, counts->verified},
        {FACT_DIFFERENCES, counts->differences},
        {FACT_FOLDS, counts->folds},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
        profile_set_fact(profile, facts[i].key, "%" PRIu64, facts[i].value);

    uint64_t uncounted = scopes_uncounted() - totals->uncounted_scopes_at_start;
    if (uncounted)
        profile_add_note(profile,
                         "%" PRIu64 " scopes counted nothing: too many were open, or too deep; "
                         "close every scope, or raise memory=",
                         uncounted);
    if (has_cpu && clocks_failure_count())
        profile_add_note(profile,
                         "%" PRIu64 " threads got no CPU timer, so their time is unsampled; "
                         "raise ulimit -i",
                         clocks_failure_count());
    if (profile_failed(&totals->profile))
        profile_add_note(profile, "the system ran out of memory, so some stacks are wrong");
    if (totals->lacks_threads)
        profile_add_note(profile, "the system ran out of memory, so exact totals are too low");
}

void totals_describe_now(const struct totals *totals, struct profile *profile) {
    struct totals counts_only = *totals;
    for (int i = 0; i < TOTAL_COLUMNS; i++)
        counts_only.columns[i] = -1;
    struct reading reading;
    reading_take(&reading, totals->contents.cpu, false);
    totals_add_reading(&counts_only, &reading);
    reading_deinit(&reading);
    totals_describe(&counts_only, profile);
}

static struct account_totals marked_account(const struct mark *mark, size_t index) {
    return mark && index < BUFFER_COUNT(&mark->accounts, struct account_totals)
               ? BUFFER_ITEMS(&mark->accounts, struct account_totals)[index]
               : (struct account_totals){0};
}

/* Open scopes are read while they run, so an account can seem to fall a little. */
static struct account_totals at_least(struct account_totals now, struct account_totals earlier) {
    return (struct account_totals){MAX(now.bytes, earlier.bytes),
                                   MAX(now.cpu_nanos, earlier.cpu_nanos),
                                   MAX(now.scopes, earlier.scopes)};
}

static void mark_account(void *context, const char *key, const char *value,
                         struct account_totals now) {
    (void)key, (void)value;
    struct mark *mark = context;
    now = at_least(now, marked_account(mark->next, BUFFER_COUNT(&mark->accounts, now)));
    buffer_append(&mark->accounts, &now, sizeof now);
}

bool totals_mark_accounts(const struct totals *totals, struct marks *marks) {
    struct mark *mark = marks->newest;
    if (totals->contents.accounts)
        scopes_visit_accounts(mark_account, mark);
    return !mark->accounts.failed &&
           (!mark->next || mark->accounts.size >= mark->next->accounts.size);
}

struct account_period {
    struct totals *totals;
    const struct mark *from, *to;
    size_t index;
};

static void add_account(void *context, const char *key, const char *value,
                        struct account_totals now) {
    struct account_period *period = context;
    struct account_totals from = marked_account(period->from, period->index);
    struct account_totals to =
        at_least(period->to ? marked_account(period->to, period->index) : now, from);
    period->index++;
    struct totals *totals = period->totals;
    struct profile *profile = &totals->profile;
    struct profile_label label = profile_make_label(profile, key, value);
    uint32_t labels = profile_add_labels(profile, &label, 1);
    int64_t *values = profile_values(
        profile, profile_add_sample(profile, totals_add_mark(totals, FRAME_ACCOUNT_TOTAL), labels));
    values[totals->columns[TOTAL_ACCOUNT_ALLOC_SPACE]] += to.bytes - from.bytes;
    values[totals->columns[TOTAL_ACCOUNT_CPU]] += to.cpu_nanos - from.cpu_nanos;
    values[totals->columns[TOTAL_ACCOUNT_SCOPES]] += to.scopes - from.scopes;
}

void totals_add_accounts(struct totals *totals, const struct mark *from, const struct mark *to) {
    if (totals->contents.accounts)
        scopes_visit_accounts(add_account, &(struct account_period){totals, from, to, 0});
}
