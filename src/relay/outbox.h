/* The profiles that wait for the server, and the thread that delivers them, oldest first. Any
 * thread. It owns the parcels, borrows the destination, and lasts as long as the process. */
#pragma once

#include <pthread.h>

#include "relay/destination.h"

enum drop_reason {
    DROP_FULL,     /* to keep the queue within its room */
    DROP_EXPIRED,  /* an hour old, which is when Pyroscope stops taking it */
    DROP_REJECTED, /* by the server */
    DROP_REASON_COUNT
};

struct outbox_counts {
    int64_t delivered, failed_attempts, dropped[DROP_REASON_COUNT];
    int64_t queued, queued_bytes; /* with the one that is under way */
};

struct outbox {
    struct destination *destination;
    size_t room_bytes;
    int64_t longest_pause_nanos;
    uint64_t random_state;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    struct parcel *first, *last;
    struct outbox_counts counts;
    bool is_finishing, has_given_up;
};

MUST_USE bool outbox_start(struct outbox *outbox, struct destination *destination,
                           const struct options *options, uint64_t seed, struct error *error);

/* Never waits for the server. */
void outbox_post(struct outbox *outbox, struct parcel *parcel);
struct outbox_counts outbox_count(struct outbox *outbox);

/* Delivers without pauses until one attempt fails, and waits for that at most so long. */
void outbox_finish(struct outbox *outbox, int64_t patience_nanos);
