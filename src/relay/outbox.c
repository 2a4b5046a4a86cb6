#include "relay/outbox.h"

#include "base/random.h"
#include "os/clock.h"
#include "os/worker.h"
#include "relay/say.h"

#define MAX_AGE_NANOS (3600 * NANOS_PER_SECOND)
#define MEMORY_PER_ROOM 4
/* So that one parcel that the server cannot digest does not hold up the rest. */
#define MAX_REFUSALS 10
/* With the default period, pauses double from about a second to a minute. */
#define LONGEST_PAUSE_PERIODS 4
#define LONGEST_PAUSE_NANOS (60 * NANOS_PER_SECOND)
#define PAUSE_DOUBLINGS 6

static int64_t bytes_of(const struct parcel *parcel) {
    return (int64_t)(sizeof *parcel + parcel->url.capacity + parcel->body.capacity);
}

static struct parcel *take_first(struct outbox *outbox) {
    struct parcel *parcel = outbox->first;
    outbox->first = parcel->next;
    return parcel;
}

static void put_back(struct outbox *outbox, struct parcel *parcel) {
    if (!outbox->first)
        outbox->last = parcel;
    parcel->next = outbox->first;
    outbox->first = parcel;
}

static void retire(struct outbox *outbox, struct parcel *parcel, int64_t *count) {
    ++*count;
    outbox->counts.queued--;
    outbox->counts.queued_bytes -= bytes_of(parcel);
    parcel_destroy(parcel);
}

static void drop_oldest(struct outbox *outbox, enum drop_reason reason) {
    if (!outbox->counts.dropped[reason])
        say("dropping the oldest profiles that wait to be pushed: %s",
            reason == DROP_FULL ? "their queue is full" : "they are an hour old");
    retire(outbox, take_first(outbox), &outbox->counts.dropped[reason]);
}

void outbox_post(struct outbox *outbox, struct parcel *parcel) {
    pthread_mutex_lock(&outbox->lock);
    parcel->made_nanos = clock_nanos(CLOCK_BOOTTIME);
    outbox->counts.queued++;
    outbox->counts.queued_bytes += bytes_of(parcel);
    while (outbox->first && parcel->made_nanos - outbox->first->made_nanos > MAX_AGE_NANOS)
        drop_oldest(outbox, DROP_EXPIRED);
    while (outbox->first && (size_t)outbox->counts.queued_bytes > outbox->room_bytes)
        drop_oldest(outbox, DROP_FULL);
    *(outbox->first ? &outbox->last->next : &outbox->first) = parcel;
    outbox->last = parcel;
    pthread_cond_broadcast(&outbox->has_changed);
    pthread_mutex_unlock(&outbox->lock);
}

struct outbox_counts outbox_count(struct outbox *outbox) {
    pthread_mutex_lock(&outbox->lock);
    struct outbox_counts counts = outbox->counts;
    pthread_mutex_unlock(&outbox->lock);
    return counts;
}

static bool await_change(struct outbox *outbox, int64_t deadline_nanos) {
    struct timespec deadline = clock_timespec(deadline_nanos);
    return pthread_cond_timedwait(&outbox->has_changed, &outbox->lock, &deadline) == 0;
}

/* Random, so that a fleet does not come back to its server all at once. */
static void back_off(struct outbox *outbox, unsigned failure_count, int64_t wanted_nanos) {
    int64_t most_nanos =
        outbox->longest_pause_nanos >> (PAUSE_DOUBLINGS - MIN(failure_count, PAUSE_DOUBLINGS));
    int64_t pause_nanos =
        (int64_t)((double)most_nanos * (1 + random_unit(&outbox->random_state)) / 2);
    int64_t deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + wanted_nanos + pause_nanos;
    while (!outbox->is_finishing && await_change(outbox, deadline_nanos))
        continue;
}

static void *run(void *argument) {
    struct outbox *outbox = argument;
    struct error said = {""};
    unsigned failure_count = 0;
    pthread_mutex_lock(&outbox->lock);
    while (!outbox->has_given_up) {
        while (!outbox->first)
            pthread_cond_wait(&outbox->has_changed, &outbox->lock);
        struct parcel *parcel = take_first(outbox);
        bool is_last_chance = outbox->is_finishing;
        pthread_mutex_unlock(&outbox->lock);
        struct error error;
        int64_t wanted_nanos;
        enum outcome outcome =
            destination_deliver(outbox->destination, parcel, &wanted_nanos, &error);
        if (outcome == OUTCOME_DELIVERED)
            said.message[0] = '\0';
        else
            say_if_new(&error, &said);

        pthread_mutex_lock(&outbox->lock);
        struct outbox_counts *counts = &outbox->counts;
        bool must_wait = outcome == OUTCOME_UNAVAILABLE || outcome == OUTCOME_REFUSED;
        counts->failed_attempts += outcome != OUTCOME_DELIVERED;
        parcel->refusal_count += outcome == OUTCOME_REFUSED;
        if (outcome == OUTCOME_DELIVERED)
            retire(outbox, parcel, &counts->delivered);
        else if (!must_wait || parcel->refusal_count == MAX_REFUSALS)
            retire(outbox, parcel, &counts->dropped[DROP_REJECTED]);
        else
            put_back(outbox, parcel);
        outbox->has_given_up = must_wait && is_last_chance;
        pthread_cond_broadcast(&outbox->has_changed);
        if (must_wait)
            back_off(outbox, failure_count++, wanted_nanos);
        else
            failure_count = 0;
    }
    pthread_mutex_unlock(&outbox->lock);
    return NULL;
}

bool outbox_start(struct outbox *outbox, struct destination *destination,
                  const struct options *options, uint64_t seed, struct error *error) {
    *outbox = (struct outbox){
        .destination = destination,
        .room_bytes = options->memory_bytes / MEMORY_PER_ROOM,
        .longest_pause_nanos =
            MIN(LONGEST_PAUSE_PERIODS * options->relay.push_nanos, LONGEST_PAUSE_NANOS),
        .random_state = seed,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&outbox->has_changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return worker_start("push", run, outbox, NULL, error);
}

void outbox_finish(struct outbox *outbox, int64_t patience_nanos) {
    int64_t deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + patience_nanos;
    pthread_mutex_lock(&outbox->lock);
    outbox->is_finishing = true;
    pthread_cond_broadcast(&outbox->has_changed);
    while (outbox->counts.queued && !outbox->has_given_up && await_change(outbox, deadline_nanos))
        continue;
    pthread_mutex_unlock(&outbox->lock);
}
