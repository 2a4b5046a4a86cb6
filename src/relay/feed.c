#include "relay/feed.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "format/format.h"
#include "os/clock.h"
#include "relay/say.h"

#define PATIENCE_NANOS (FEED_PATIENCE_SECONDS * NANOS_PER_SECOND)
/* However many requests come, the agent spends about a tenth of one core on them at most. */
#define REST_PER_COST 9
#define LONGEST_REST_NANOS (2 * NANOS_PER_SECOND)

static bool blame_silence(struct error *error) {
    return error_set(error, "the agent did not answer within %d s: the JVM may be hung or frozen",
                     FEED_PATIENCE_SECONDS);
}

bool feed_take(struct feed *feed, struct error *error) {
    struct timespec deadline = clock_deadline(PATIENCE_NANOS);
    return pthread_mutex_timedlock(&feed->lock, &deadline) == 0 || blame_silence(error);
}

void feed_release(struct feed *feed) {
    pthread_mutex_unlock(&feed->lock);
}

static void end(struct feed *feed) {
    feed->has_ended = true;
    eventfd_write(feed->ended_fd, 1);
}

static void absorb(struct feed *feed, const struct message *message) {
    struct profile period;
    struct error error;
    if (!format_read_received(message->fd, &period, &error)) {
        say("the relay lost a period, as it could not read it: %s", error.message);
    } else if (!ledger_add(&feed->ledger, &period)) {
        say("the relay ran out of memory");
        _Exit(EXIT_FAILURE); /* Its sums can no longer be trusted, and another takes over. */
    }
    profile_deinit(&period);
}

static void receive(struct feed *feed) {
    struct message message;
    struct error error;
    bool is_received = message_receive(&message, feed->channel, true, &error);
    if (!is_received && error.message[0])
        say("the relay cannot follow the agent: %s", error.message);
    const char *refusal = message_field(&feed->reply, FIELD_REASON, 0);
    if (!is_received && refusal)
        say("the agent turned the relay away: %s", refusal);
    bool is_last = !is_received || message.verb == VERB_ENDED;
    if (is_received && message.fd >= 0 &&
        (is_last || message_field(&message, FIELD_WANTS_PERIOD, 0)))
        absorb(feed, &message);
    if (is_last) {
        message_deinit(&message);
        end(feed);
        return;
    }
    int64_t cost_nanos = message_number(&message, FIELD_COST_NANOS);
    feed->ledger.snapshot_nanos += cost_nanos;
    feed->rested_nanos =
        clock_nanos(CLOCK_MONOTONIC) + MIN(REST_PER_COST * cost_nanos, LONGEST_REST_NANOS);
    if (message_field(&message, FIELD_MEMORY_BYTES, 0))
        feed->ledger.agent_memory_bytes = message_number(&message, FIELD_MEMORY_BYTES);
    message_deinit(&feed->reply);
    feed->reply = message;
    feed->is_owed = false;
}

static bool receive_by(struct feed *feed, int64_t deadline_nanos) {
    int64_t left_nanos = deadline_nanos - clock_nanos(CLOCK_MONOTONIC);
    struct timespec timeout = clock_timespec(MAX(left_nanos, 0));
    if (feed->has_ended ||
        ppoll(&(struct pollfd){feed->channel, POLLIN, 0}, 1, &timeout, NULL) <= 0)
        return false;
    receive(feed);
    return true;
}

void feed_drain(struct feed *feed) {
    while (receive_by(feed, 0))
        continue;
}

/* Succeeds at the recording's end too. */
static bool await_reply(struct feed *feed, int64_t deadline_nanos, struct error *error) {
    while (feed->is_owed && receive_by(feed, deadline_nanos))
        continue;
    /* The agent says IDLE a moment before it sends the last period. */
    if (!feed->is_owed && feed->reply.verb == VERB_IDLE && !receive_by(feed, deadline_nanos))
        end(feed);
    return feed->has_ended || !feed->is_owed || blame_silence(error);
}

static bool ask(struct feed *feed, struct message request, struct error *error) {
    int64_t deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + PATIENCE_NANOS;
    bool is_answered = await_reply(feed, deadline_nanos, error);
    if (is_answered && !feed->has_ended) {
        /* When the agent has gone, its last messages are still to be read. */
        feed->is_owed =
            message_send(&request, feed->channel, error) || errno == EPIPE || errno == ECONNRESET;
        is_answered = feed->is_owed && await_reply(feed, deadline_nanos, error);
    }
    message_deinit(&request);
    const char *reason = message_field(&feed->reply, FIELD_REASON, 0);
    return is_answered && (feed->has_ended || !reason || error_set(error, "%s", reason));
}

static struct message create_snapshot_request(struct feed *feed, bool wants_gc) {
    while (receive_by(feed, feed->rested_nanos))
        continue;
    struct message request = message_create(VERB_SNAPSHOT);
    if (wants_gc)
        message_add(&request, FIELD_WANTS_GC, "");
    return request;
}

bool feed_refresh(struct feed *feed, int64_t wanted_nanos, bool wants_gc, struct error *error) {
    if (!wants_gc && feed->asked_nanos >= wanted_nanos)
        return true;
    struct message request = create_snapshot_request(feed, wants_gc);
    message_add(&request, FIELD_WANTS_PERIOD, feed->reader_name);
    int64_t asked_nanos = clock_nanos(CLOCK_MONOTONIC);
    if (!ask(feed, request, error))
        return false;
    feed->asked_nanos = asked_nanos;
    return true;
}

int feed_fetch_recording(struct feed *feed, bool wants_gc, struct error *error) {
    if (!ask(feed, create_snapshot_request(feed, wants_gc), error))
        return -1;
    int fd = feed->has_ended ? -1 : feed->reply.fd;
    if (fd < 0)
        error_set(error, "the recording has ended");
    else
        feed->reply.fd = -1;
    return fd;
}

bool feed_init(struct feed *feed, int channel, const char *reader_name,
               const struct options *options, struct error *error) {
    *feed = (struct feed){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .channel = channel,
                          .ended_fd = eventfd(0, 0),
                          .reader_name = reader_name,
                          .reply = message_create(VERB_DONE)};
    if (feed->ended_fd < 0)
        return error_set_errno(error, "cannot open a descriptor");
    return ledger_init(&feed->ledger, options) || error_out_of_memory(error);
}

bool feed_catch_up(struct feed *feed, struct error *error) {
    feed_drain(feed);
    if (!ask(feed, message_create(VERB_STATUS), error))
        return false;
    while (!feed->has_ended && !message_field(&feed->reply, FIELD_OPTIONS, 0)) {
        feed->is_owed = true;
        if (!await_reply(feed, clock_nanos(CLOCK_MONOTONIC) + PATIENCE_NANOS, error))
            return false;
    }
    return true;
}
