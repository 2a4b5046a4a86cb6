/* Turns the periods into one heap and one CPU profile for each push. The thread that holds the
 * feed. It lasts as long as the process. */
#pragma once

#include "relay/outbox.h"

struct pusher {
    struct ledger *ledger;
    struct window windows[SUBJECT_COUNT];
    struct destination destination;
    struct outbox outbox;
    int64_t due_nanos;    /* on the monotonic clock */
    int64_t folded_count; /* of profiles, to fit the server's limits */
};

MUST_USE bool pusher_start(struct pusher *pusher, struct ledger *ledger, struct error *error);

/* Queues what the ledger has gained since the last call. Fails only for lack of memory. */
MUST_USE bool pusher_push(struct pusher *pusher, struct error *error);
/* Moves `due_nanos` past the present. */
void pusher_schedule(struct pusher *pusher);
