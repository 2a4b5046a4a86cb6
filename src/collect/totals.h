/* A profile being recorded, and what belongs in it beside samples: exact counters, losses, and the
 * CPU time that no sample saw. One thread at a time; never calls the JVM. The struct owns its
 * profile. */
#pragma once

#include "collect/marks.h"
#include "collect/reading.h"
#include "jvm/activity.h"
#include "profile/history.h"
#include "sample/threads.h"

enum totals_column {
    TOTAL_ALLOC_OBJECTS,
    TOTAL_ALLOC_SPACE,
    TOTAL_ALLOC_SAMPLES,
    TOTAL_ALLOC_VARIANCE,
    TOTAL_DEAD_SPACE,
    TOTAL_DEAD_YOUNG_SPACE,
    TOTAL_DEAD_TIME,
    TOTAL_DEAD_COLLECTIONS,
    TOTAL_CPU_SAMPLES,
    TOTAL_CPU,
    TOTAL_EXACT_ALLOC_SPACE,
    TOTAL_EXACT_CPU,
    TOTAL_ACCOUNT_ALLOC_SPACE,
    TOTAL_ACCOUNT_CPU,
    TOTAL_ACCOUNT_SCOPES,
    TOTAL_COLUMNS,
};

/* What a recording holds. */
struct totals_contents {
    bool allocation, live, exact_allocation, cpu, accounts;
};

struct totals_counts {
    uint64_t alloc_events, lost_samples, fallbacks, verified, differences, folds;
};

struct totals {
    struct profile profile;
    struct totals_contents contents;
    int columns[TOTAL_COLUMNS]; /* -1 when not recorded */
    struct totals_counts counts;
    bool lacks_threads; /* as a reading found no memory */
    int64_t process_nanos_at_start;
    int64_t process_nanos; /* when the running threads were last added */
    uint64_t uncounted_scopes_at_start;
    /* By the home of the thread. */
    int64_t sampled_nanos[ACTIVITY_COUNT], exact_nanos[ACTIVITY_COUNT];
    /* For the timeline: the sums of the samples, those of CPU time by activity. */
    double allocated_bytes;
    int64_t activity_nanos[ACTIVITY_COUNT];
};

/* profile_deinit is due whatever it returns. */
MUST_USE bool totals_init(struct totals *totals, struct totals_contents contents);

/* A stack of one frame that stands for no code. */
uint32_t totals_add_mark(struct totals *totals, const char *mark);

/* CPU time that is known without a sample. `thread` may be NULL. */
void totals_add_cpu(struct totals *totals, const char *mark, const char *thread,
                    enum activity activity, enum activity home, int64_t nanos);

/* Takes over the counters of threads that have ended. */
void totals_reap_threads(struct totals *totals);
void totals_poll_threads(struct totals *totals);

/* Sets the counts of allocation and CPU time so far. */
void totals_fill_point(const struct totals *totals, struct timeline_point *point);

/* Adds the counters, and the CPU time that no sample saw. A reading that did not take them goes to
 * a copy, or they would be added twice. */
void totals_add_reading(struct totals *totals, const struct reading *reading);
/* Sets the counts so far as facts of any profile. */
void totals_describe(const struct totals *totals, struct profile *profile);
/* The same with those of the running threads, and without a copy. */
void totals_describe_now(const struct totals *totals, struct profile *profile);

/* Accounts stay out of the call tree, so that they are never folded. The newest mark gets theirs
 * here; false when there is no memory. */
MUST_USE bool totals_mark_accounts(const struct totals *totals, struct marks *marks);
/* Adds what they gained between the marks to a copy. Without `to`, until now. */
void totals_add_accounts(struct totals *totals, const struct mark *from, const struct mark *to);
