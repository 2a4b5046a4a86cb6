/* The thread that empties the rings into the call tree, and keeps all of it within the memory cap.
 * Ordinary threads. It is not attached to the JVM and writes nothing, so it runs on through
 * safepoints and slow disks. There is one at a time, as it owns the lanes. */
#pragma once

#include "collect/live.h"

struct collector;

struct collector_settings {
    struct totals_contents contents;
    uint32_t depth;
    size_t memory_bytes;
    uint64_t max_heap_bytes;
    /* Then CPU time counts from the start of the process, and the caller's so far is start-up. */
    bool is_launch;
    int64_t process_nanos_at_start; /* unless it is the launch */
};

/* Opens the lanes. */
MUST_USE struct collector *collector_create(const struct collector_settings *settings,
                                            struct error *error);
/* CPU sampling starts before this; from here on the collector watches and stops it. */
MUST_USE bool collector_start(struct collector *collector, struct error *error);
/* Takes NULL too. */
void collector_destroy(struct collector *collector);

/* Takes in what the rings hold, and keeps the collector from its work until it is let go, which is
 * due either way. NULL once it has finished. Never call the JVM in between. */
struct totals *collector_hold(struct collector *collector);
void collector_let_go(struct collector *collector);
/* collect/live.h says what may be done with it without holding the collector. */
struct live *collector_live(struct collector *collector);
/* After this the live table has every reference that there will be. */
void collector_stop_following(struct collector *collector);

/* Each returns NULL when there is no memory. The second also sets the counts so far as facts. */
MUST_USE struct mark *collector_mark_start(struct collector *collector);
MUST_USE struct mark *collector_mark_now(struct collector *collector, struct profile *counts);
void collector_unmark(struct collector *collector, struct mark *mark);
/* Frees what is older than the mark, unless an earlier one needs it. The start is then gone. */
void collector_forget_before(struct collector *collector, struct mark *mark);

/* What was gained between the marks, or without `to` until now. The live heap and the facts are
 * those of now. The caller owns the profile, and deinit is due whatever it returns. Room is kept
 * for one at a time, and as collect/room.h says for its use, until the next function is called. */
MUST_USE bool collector_snapshot(struct collector *collector, const struct mark *from,
                                 const struct mark *to, bool is_reworked, struct profile *snapshot);
void collector_end_snapshots(struct collector *collector);
/* Stops sampling and takes the last counters, so that every snapshot after it has the same end. */
void collector_finish(struct collector *collector);
