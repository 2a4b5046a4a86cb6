/* Cuts a recording into periods, for its files and for the readers on the control socket. One
 * ordinary thread at a time; never calls the JVM. The struct owns its moments, and borrows the
 * collector and the origin.
 *
 * A period is what lies between two moments. Whoever passes periods on holds the moment at which
 * the last one ended, and trades it for the next only once that has arrived. So a failure loses
 * nothing, and nothing is sent twice. */
#pragma once

#include "agent/describe.h"
#include "collect/collector.h"

#define MAX_READERS 8
#define READER_NAME_BYTES 64

struct moment;

struct reader {
    struct moment *from; /* NULL for a free place */
    const void *user;    /* NULL once that has left */
    int64_t left_nanos;
    char name[READER_NAME_BYTES]; /* empty for one that ends with its user */
};

struct periods {
    struct collector *collector;
    const struct origin *origin;
    struct moment *base; /* the start of the recording, or of the current period of loop= */
    struct reader readers[MAX_READERS];
};

/* Takes a zeroed struct. Deinit is due whatever it returns, and before the collector goes. */
MUST_USE bool periods_init(struct periods *periods, struct collector *collector,
                           const struct origin *origin, struct error *error);
void periods_deinit(struct periods *periods);

/* The caller holds the moment. */
MUST_USE struct moment *periods_mark_now(struct periods *periods, struct error *error);
/* Lets go of the moment in `place`, and holds `moment` there instead. Either may be NULL. */
void periods_hold(struct periods *periods, struct moment **place, struct moment *moment);
/* Moves the base, and frees what nobody needs from before it. */
void periods_rebase(struct periods *periods, struct moment *base);

/* What happened between the moments, with the live heap as it is now. Without `to`, until now.
 * `end` is its FACT_END, and `is_reworked` is for any use but a pprof file. Deinit is due whatever
 * it returns, and then collector_end_snapshots. */
MUST_USE bool periods_snapshot(struct periods *periods, const struct moment *from,
                               const struct moment *to, const char *end, bool is_reworked,
                               struct profile *snapshot, struct error *error);

/* The reader of that name, or with "" the user's own. A new one starts at the base. */
MUST_USE struct reader *periods_find_reader(struct periods *periods, const char *name,
                                            const void *user, struct error *error);
/* A reader with a name waits for its next user, unless its place is needed. */
void periods_forget_user(struct periods *periods, const void *user);
