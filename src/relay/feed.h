/* The relay's end of the control socket, and the ledger that it fills. Any thread, one at a time:
 * every call but feed_init and feed_take needs the feed taken.
 *
 * The agent is asked for nothing until somebody wants it. Whoever asks, each period goes into the
 * ledger once, and from there into every open window. */
#pragma once

#include <pthread.h>

#include "control/protocol.h"
#include "relay/ledger.h"

#define FEED_PATIENCE_SECONDS 10

struct feed {
    pthread_mutex_t lock;
    int channel;
    int ended_fd; /* readable once `has_ended`; any thread may poll it */
    bool has_ended;
    const char *reader_name;
    struct ledger ledger;

    bool is_owed;         /* a reply, perhaps to a request that was given up on */
    int64_t asked_nanos;  /* for the last period that came */
    int64_t rested_nanos; /* when the agent may be asked again */
    struct message reply;
};

/* It lasts as long as the process. */
MUST_USE bool feed_init(struct feed *feed, int channel, const char *reader_name,
                        const struct options *options, struct error *error);

/* Fails after FEED_PATIENCE_SECONDS, as each call below does. */
MUST_USE bool feed_take(struct feed *feed, struct error *error);
void feed_release(struct feed *feed);

/* Due before any other request. Takes in the replies to whoever had the socket before. */
MUST_USE bool feed_catch_up(struct feed *feed, struct error *error);

/* Reads what has come unasked, such as the last period. */
void feed_drain(struct feed *feed);

/* Brings the ledger up to `wanted_nanos` on the monotonic clock, or to the recording's end. */
MUST_USE bool feed_refresh(struct feed *feed, int64_t wanted_nanos, bool wants_gc,
                           struct error *error);

/* The whole recording, as a descriptor of a pprof file that the caller owns; or -1. */
MUST_USE int feed_fetch_recording(struct feed *feed, bool wants_gc, struct error *error);
