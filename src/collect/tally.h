/* Adds the samplers' records up into a profile. One thread at a time; never calls the JVM. The
 * tally owns its totals, and must not move. */
#pragma once

#include "collect/fold.h"
#include "collect/live.h"
#include "collect/locate.h"
#include "collect/room.h"
#include "collect/totals.h"
#include "sample/lanes.h"
#include "sample/weight.h"

/* One site of the stack that a lane sent last, and where it led. */
struct tally_step {
    struct site *site;
    uint32_t stack;
    uint32_t depth; /* in frames, inlined ones included */
};

struct tally_lane {
    size_t ring_end; /* how far the next drain goes */
    struct tally_step *steps;
    uint32_t root;         /* the stack that the steps stand on */
    uint32_t placed_count; /* steps whose `stack` is current */
    /* For each activity, and last for none; 0 until looked up. */
    uint32_t labels[ACTIVITY_COUNT + 1];
    uint32_t context_bytes;
    char context[MAX_CONTEXT_BYTES];
};

struct tally {
    struct totals totals;
    struct live live;
    struct marks marks;
    struct locator locator;
    struct folder folder;
    struct room room;
    size_t profile_bytes; /* past which it is folded, its marks included */
    uint32_t depth;
    uint64_t random;
    uint32_t taken[RECORD_CPU + 1]; /* records of each kind, for the owner to reset */
    struct {
        uint64_t size, interval_bytes;
        struct weight weight;
    } last_weighed;
    struct tally_lane *lanes;
};

/* Takes a zeroed tally. Deinit is due whatever it returns. The
 * lanes must be open. */
MUST_USE bool tally_init(struct tally *tally, struct totals_contents contents, uint32_t depth,
                         size_t memory_bytes, size_t live_bytes);
void tally_deinit(struct tally *tally);

/* Takes all that the rings hold, and the totals of ended threads. The profile may be folded, which
 * changes its ids. */
void tally_drain(struct tally *tally);

/* Reads the counters, and then takes the samples up to that moment and no later ones, however long
 * that lasts. With `takes`, the counters count from here on. */
void tally_drain_to_reading(struct tally *tally, bool takes, struct reading *reading);

/* Whether the promises of `room` can be kept. If not, halving helps, unless there is no memory. */
bool tally_has_room(const struct tally *tally, bool is_growing);
MUST_USE bool tally_halve(struct tally *tally);

/* Makes room, and marks the values and the accounts. NULL when there is no memory. */
MUST_USE struct mark *tally_mark(struct tally *tally);
/* Drops the stacks that have gained nothing since this mark, unless an earlier one needs them. */
void tally_forget_before(struct tally *tally, struct mark *mark);
