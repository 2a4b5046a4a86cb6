#include "collect/collector.h"

#include "base/memory.h"
#include "collect/tally.h"
#include "os/clock.h"
#include "os/worker.h"
#include "profile/schema.h"
#include "sample/budget.h"
#include "sample/cpu.h"
#include "sample/follow.h"

/* A drain begins with cold caches, so few large ones are cheapest. A filling ring calls for one. */
#define DRAIN_NANOS (250 * NANOS_PER_MILLI)
/* With CPU sampling, so that a thread which nobody announces is found within 100 ms. */
#define POLL_NANOS (90 * NANOS_PER_MILLI)
#define RETIRING_TICK_NANOS NANOS_PER_MILLI

/* Shares of the memory cap; collect/room.h gives out the rest. */
#define CACHE_SHARE 0.125
#define LANES_SHARE 0.125
/* This one is of the cap less what even the smallest recording holds. */
#define LIVE_SHARE 0.085
#define LEAST_BYTES (2.0 * MIB)

/* A larger cache is slower until it is needed, as its entries lie on more pages. */
#define FIRST_CACHE_BYTES (4 * MIB)

#define MAX_SAMPLER_WAIT_MILLIS 100

struct collector {
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* over all below */
    bool has_finished, has_passed_cap;
    size_t cache_bytes, max_cache_bytes;
    int64_t poll_due_nanos, drain_due_nanos;
    struct cache *retiring;
    struct lanes_wait retiring_wait;
    struct tally tally;
};

static void drain(struct collector *collector) {
    bool can_retire = collector->retiring && lanes_wait_is_over(&collector->retiring_wait);
    tally_drain(&collector->tally);
    if (can_retire) {
        cache_destroy(collector->retiring);
        collector->retiring = NULL;
        collector->tally.room.cache_bytes = 0;
    }
}

/* Allocation samples bear their share of the time, as a longer interval would save that. */
static void drain_on_budget(struct collector *collector) {
    struct tally *tally = &collector->tally;
    tally->taken[RECORD_ALLOCATION] = tally->taken[RECORD_CPU] = 0;
    int64_t start_nanos = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    drain(collector);
    int64_t allocations = tally->taken[RECORD_ALLOCATION];
    if (allocations)
        budget_charge((clock_nanos(CLOCK_THREAD_CPUTIME_ID) - start_nanos) * allocations /
                      (allocations + tally->taken[RECORD_CPU]));
}

static void replace_full_cache(struct collector *collector) {
    if (collector->retiring || !cache_is_filling(lanes.cache))
        return;
    collector->cache_bytes = MIN(2 * collector->cache_bytes, collector->max_cache_bytes);
    collector->tally.room.cache_bytes = collector->cache_bytes;
    while (!tally_has_room(&collector->tally, true) && tally_halve(&collector->tally))
        continue;
    struct cache *empty = cache_create(collector->cache_bytes);
    if (!empty) {
        collector->tally.room.cache_bytes = 0;
        return;
    }
    collector->retiring = atomic_exchange(&lanes.cache, empty);
    lanes_wait_begin(&collector->retiring_wait);
}

static void poll_threads(struct collector *collector) {
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    if (!collector->tally.totals.contents.cpu || now_nanos < collector->poll_due_nanos)
        return;
    collector->poll_due_nanos = now_nanos + POLL_NANOS;
    cpu_watch();
    totals_poll_threads(&collector->tally.totals);
}

static int64_t nanos_until_next_turn(const struct collector *collector) {
    if (collector->retiring)
        return RETIRING_TICK_NANOS;
    return collector->tally.totals.contents.cpu
               ? collector->poll_due_nanos - clock_nanos(CLOCK_MONOTONIC)
               : DRAIN_NANOS;
}

static void *run(void *argument) {
    struct collector *collector = argument;
    activity_is_ours = true;
    pthread_mutex_lock(&collector->lock);
    if (!collector->has_finished && collector->tally.totals.contents.cpu)
        activity_find_operation_address(&collector->tally.locator.symbols);
    for (bool was_called = false; !collector->has_finished;) {
        poll_threads(collector);
        int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
        if (was_called || collector->retiring || now_nanos >= collector->drain_due_nanos) {
            collector->drain_due_nanos = now_nanos + DRAIN_NANOS;
            replace_full_cache(collector);
            cache_warm(lanes.cache);
            drain_on_budget(collector);
            budget_review();
        }
        int64_t wait_nanos = nanos_until_next_turn(collector);
        pthread_mutex_unlock(&collector->lock);
        was_called = bell_wait(&lanes.bell, wait_nanos);
        pthread_mutex_lock(&collector->lock);
    }
    pthread_mutex_unlock(&collector->lock);
    return NULL;
}

static bool init(struct collector *collector, const struct collector_settings *settings,
                 struct error *error) {
    double memory_bytes = (double)settings->memory_bytes;
    pthread_mutex_init(&collector->lock, NULL);
    collector->max_cache_bytes = (size_t)(memory_bytes * CACHE_SHARE);
    collector->cache_bytes = MIN(collector->max_cache_bytes, FIRST_CACHE_BYTES);
    struct cache *cache = cache_create(collector->cache_bytes);
    if (!cache)
        return error_out_of_memory(error);
    if (!lanes_open(settings->depth, (size_t)(memory_bytes * LANES_SHARE), cache, error)) {
        cache_destroy(cache);
        return false;
    }
    if (!tally_init(&collector->tally, settings->contents, settings->depth, settings->memory_bytes,
                    (size_t)((memory_bytes - LEAST_BYTES) * LIVE_SHARE)))
        return error_out_of_memory(error);
    follow_start(collector->tally.live.capacity, settings->max_heap_bytes);
    struct totals *totals = &collector->tally.totals;
    if (settings->is_launch)
        totals_add_cpu(totals, FRAME_STARTUP, NULL, ACTIVITY_VM, ACTIVITY_JAVA,
                       clock_nanos(CLOCK_THREAD_CPUTIME_ID));
    else
        totals->process_nanos_at_start = settings->process_nanos_at_start;
    return true;
}

struct collector *collector_create(const struct collector_settings *settings, struct error *error) {
    struct collector *collector = memory_allocate(sizeof *collector);
    if (collector ? init(collector, settings, error) : error_out_of_memory(error))
        return collector;
    collector_destroy(collector);
    return NULL;
}

bool collector_start(struct collector *collector, struct error *error) {
    collector->has_thread =
        worker_start("jtally collect", run, collector, &collector->thread, error);
    return collector->has_thread;
}

static void stop_following(void) {
    follow_stop();
    struct lanes_wait wait;
    lanes_wait_begin(&wait);
    for (int waits = 0; waits < MAX_SAMPLER_WAIT_MILLIS && !lanes_wait_is_over(&wait); waits++)
        clock_sleep(NANOS_PER_MILLI);
}

struct totals *collector_hold(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    if (collector->has_finished)
        return NULL;
    drain_on_budget(collector);
    return &collector->tally.totals;
}

void collector_let_go(struct collector *collector) {
    pthread_mutex_unlock(&collector->lock);
}

struct live *collector_live(struct collector *collector) {
    return &collector->tally.live;
}

void collector_stop_following(struct collector *collector) {
    if (collector_hold(collector)) {
        stop_following();
        drain(collector);
    }
    collector_let_go(collector);
}

static void stop(struct collector *collector) {
    if (!collector->has_finished && collector->tally.live.capacity)
        stop_following();
    if (!collector->has_finished && collector->tally.totals.contents.cpu)
        cpu_stop();
    collector->has_finished = true;
    lanes.is_drained = false;
}

void collector_destroy(struct collector *collector) {
    if (!collector)
        return;
    pthread_mutex_lock(&collector->lock);
    stop(collector);
    pthread_mutex_unlock(&collector->lock);
    bell_ring(&lanes.bell);
    if (collector->has_thread)
        pthread_join(collector->thread, NULL);
    if (lanes_close()) {
        lanes_free_storage();
        cache_destroy(atomic_exchange(&lanes.cache, NULL));
        cache_destroy(collector->retiring);
    }
    tally_deinit(&collector->tally);
    memory_free(collector);
}

struct mark *collector_mark_start(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    struct mark *mark = marks_add(&collector->tally.marks, NULL);
    pthread_mutex_unlock(&collector->lock);
    return mark;
}

static void take_counters(struct tally *tally) {
    struct reading reading;
    tally_drain_to_reading(tally, true, &reading);
    totals_add_reading(&tally->totals, &reading);
    reading_deinit(&reading);
}

struct mark *collector_mark_now(struct collector *collector, struct profile *counts) {
    if (collector_hold(collector))
        take_counters(&collector->tally);
    struct mark *mark = tally_mark(&collector->tally);
    totals_describe(&collector->tally.totals, counts);
    collector_let_go(collector);
    return mark;
}

void collector_unmark(struct collector *collector, struct mark *mark) {
    pthread_mutex_lock(&collector->lock);
    marks_remove(&collector->tally.marks, mark);
    pthread_mutex_unlock(&collector->lock);
}

void collector_forget_before(struct collector *collector, struct mark *mark) {
    pthread_mutex_lock(&collector->lock);
    tally_forget_before(&collector->tally, mark);
    pthread_mutex_unlock(&collector->lock);
}

static bool copy_between(struct collector *collector, const struct mark *from,
                         const struct mark *to, const struct reading *reading,
                         struct profile *snapshot) {
    struct totals copy = collector->tally.totals;
    bool is_whole = profile_copy(&collector->tally.totals.profile, &copy.profile);
    if (is_whole) {
        marks_subtract(from, to, &copy.profile);
        if (reading)
            totals_add_reading(&copy, reading);
        totals_add_accounts(&copy, from, to);
        totals_describe(&copy, &copy.profile);
        live_complete(&collector->tally.live, &copy.profile);
    }
    *snapshot = copy.profile;
    return is_whole;
}

/* What a snapshot takes is known only once it is made, so one that leaves no room is made again. */
bool collector_snapshot(struct collector *collector, const struct mark *from, const struct mark *to,
                        bool is_reworked, struct profile *snapshot) {
    struct tally *tally = &collector->tally;
    /* At the end, a reader's last period takes the room that a fold would. */
    bool is_growing = collector_hold(collector) || marks_count_filled(&tally->marks);
    bool is_until_now = !collector->has_finished && !to;
    struct reading reading = {0};
    if (is_until_now)
        tally_drain_to_reading(tally, false, &reading);
    bool is_whole;
    while (
        (is_whole = copy_between(collector, from, to, is_until_now ? &reading : NULL, snapshot))) {
        tally->room.snapshot_bytes = room_needed_by(snapshot, is_reworked);
        if (tally_has_room(tally, is_growing))
            break;
        profile_deinit(snapshot);
        if (!(is_whole = tally_halve(tally)))
            break;
    }
    reading_deinit(&reading);
    collector->has_passed_cap |=
        room_is_exceeded(&tally->room, profile_held_bytes(&tally->totals.profile));
    if (is_whole && collector->has_passed_cap)
        profile_add_note(snapshot, "the memory cap was passed, as running threads, open scopes and "
                                   "accounts cannot be folded; raise memory=");
    collector_let_go(collector);
    return is_whole;
}

void collector_end_snapshots(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    collector->tally.room.snapshot_bytes = 0;
    pthread_mutex_unlock(&collector->lock);
}

void collector_finish(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    stop(collector);
    /* Threads run on. What they sample from here is not queued, but counted as unattributed. */
    (void)lanes_close();
    drain(collector);
    take_counters(&collector->tally);
    pthread_mutex_unlock(&collector->lock);
}
