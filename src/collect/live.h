/* The sampled objects that are being followed, and what is known of them: which are kept, how those
 * that died had lived, the peak, and the history of the run. For whoever holds the tally; never
 * calls the JVM. The struct owns its memory, but the references are released by whoever checks
 * them.
 *
 * The table never moves, and the tally only appends to it. So one checker at a time may read and
 * clear the references of the objects that it saw there, without holding the tally. */
#pragma once

#include "collect/totals.h"
#include "jvm/collections.h"
#include "profile/history.h"
#include "sample/record.h"
#include "sample/weight.h"

#define LIVE_TRUST_SLOTS 4096

struct live_object {
    void *reference; /* NULL once it has been released */
    uint32_t sample;
    uint32_t birth_collection, birth_ticks;
    uint32_t site; /* a hash of its name; 0 until needed */
    float size;
    float bytes;    /* that it stands for; 0 once it has been thinned out */
    uint16_t slot;  /* of sample/follow.h if it lingers, else 0 */
    bool is_proven; /* a collection that would have cleared it has not */
    bool is_kept;   /* proven, or presumed so */
};

struct live_site_memo {
    uint32_t sample, site;
};

struct live_peak_part {
    uint32_t sample;
    float bytes, variance;
};

/* What the checker knew before it began, and the JVM's figure for the heap. */
struct live_check {
    struct collections_news news;
    uint32_t object_count;
    bool saw_no_pause;
    int64_t millis; /* of the run */
};

struct live {
    struct live_object *objects;
    uint32_t count, capacity; /* a capacity of 0 follows nothing */
    uint64_t random;
    double least_bytes;
    uint32_t thinnings;

    struct live_check last;
    uint32_t first_collection; /* the count when the recording began */
    uint32_t certain, earlier_certain, youngest_dead;
    /* By site: up for each lingering object that was kept, down for each that died young. */
    int8_t trust[LIVE_TRUST_SLOTS];
    struct live_site_memo site_memos[256];
    double kept_bytes, proven_bytes;

    struct buffer peak; /* struct live_peak_part */
    double peak_bytes;
    int64_t peak_millis;
    int64_t heap_before_bytes; /* 0 unless the recording began late */
    struct history *history;
};

/* Takes a zeroed struct. Deinit is due whatever it returns. With no bytes it keeps only a timeline.
 */
MUST_USE bool live_init(struct live *live, size_t bytes);
void live_deinit(struct live *live);

void live_add(struct live *live, uint32_t sample, const struct record *record,
              const struct weight *weight);

/* After a check: counts the objects whose reference is gone as dead, and settles which are kept. */
void live_judge(struct live *live, struct totals *totals, const struct live_check *check);

/* If the table is crowded, takes the weight from some objects and gives it to the others. Their
 * references are then to be released, and the table swept. */
bool live_thin(struct live *live, uint32_t count_before_check);
void live_sweep(struct live *live);

/* For folding: adds to each sample its share of what is in use and of the peak, and `least_score`
 * for each object that is followed. */
void live_score_samples(const struct live *live, float least_score, float *scores);
void live_renumber_samples(struct live *live, const uint32_t *new_samples);

/* Adds the columns in use and at the peak, and the facts. Do this to a copy, or at the very end. */
void live_complete(const struct live *live, struct profile *profile);

static inline double live_object_variance(const struct live_object *object) {
    return (double)object->bytes * MAX(object->bytes - object->size, 0);
}
