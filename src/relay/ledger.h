/* What the relay knows of the recording, built from the agent's periods. One thread at a time: the
 * one that holds the feed. It borrows the options, and the windows that are open. */
#pragma once

#include "control/options.h"
#include "relay/sums.h"

/* The two profiles that Go serves, and that servers keep apart. */
enum subject {
    SUBJECT_HEAP,
    SUBJECT_CPU,
    SUBJECT_COUNT
};

/* Gathers the periods that arrive while it is open. */
struct window {
    enum subject subject;
    struct sums sums;
    int64_t duration_nanos;
    struct window *next;
};

struct ledger {
    const struct options *options;
    struct counters counters;
    struct window lifetime; /* of the heap; open only for a relay that serves */
    struct window *windows;
    struct profile inuse; /* as of the last period */
    bool is_recorded[MEASURE_COUNT];
    int64_t intervals[SUBJECT_COUNT]; /* between samples, in bytes or nanoseconds */
    char main[256];
    int64_t agent_memory_bytes;
    int64_t snapshot_nanos; /* the agent's CPU time for our requests */
};

/* It lasts as long as the process. */
MUST_USE bool ledger_init(struct ledger *ledger, const struct options *options);

MUST_USE bool ledger_add(struct ledger *ledger, const struct profile *period);
bool ledger_records(const struct ledger *ledger, enum subject subject);

/* Close is due whatever open returns. */
MUST_USE bool ledger_open_window(struct ledger *ledger, struct window *window,
                                 enum subject subject);
void ledger_close_window(struct ledger *ledger, struct window *window);

/* Makes the window's profile, with Go's columns, as one that ends now. The heap's has what is in
 * use, less `earlier_inuse` unless that is NULL. Deinit is due whatever it returns. */
MUST_USE bool ledger_render(const struct ledger *ledger, const struct window *window,
                            const struct profile *earlier_inuse, struct profile *result);
