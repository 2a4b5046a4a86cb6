#include "agent/live_watch.h"

#include <pthread.h>

#include "agent/exhaustion.h"
#include "agent/runtime.h"
#include "jvm/footprint.h"
#include "os/resident.h"
#include "sample/budget.h"
#include "sample/follow.h"

/* Checks take at most this share of one core, unless the heap or the table is filling. */
#define REFRESH_PATIENCE_NANOS (2 * NANOS_PER_SECOND)
#define CHECK_SHARE 0.005
#define MAX_CHECK_GAP_NANOS NANOS_PER_SECOND
/* Pauses and points come the more often the younger the cycle or the run is. */
#define LOOKS_PER_AGE 16
#define MIN_POLL_NANOS (2 * NANOS_PER_MILLI)
#define MIN_POINT_NANOS (50 * NANOS_PER_MILLI)
#define MAX_WAIT_NANOS (500 * NANOS_PER_MILLI)
/* System.gc() can return just before the JVM notes that its cycle has ended. */
#define CYCLE_END_POLLS 10

/* Over all below, and the references in the table. Held across calls to the JVM. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch {
    struct collector *collector; /* NULL between recordings */
    struct live *live;
    int64_t start_nanos;
    bool is_launch, has_footprint;
    struct footprint footprint;
    struct collections_news seen; /* with the heap's figure filled in */
    uint32_t checked_serial, first_collection;
    uint32_t old_count; /* of the objects that the last check left */
    int64_t last_pause_nanos, check_due_nanos, point_due_nanos;
} watch;

static int64_t millis_of_run(void) {
    return (clock_nanos(CLOCK_MONOTONIC) - watch.start_nanos) / NANOS_PER_MILLI;
}

void live_watch_begin(struct collector *collector, int64_t start_nanos, bool is_launch) {
    struct collections_news news = collections_poll(FOOTPRINT_UNKNOWN);
    pthread_mutex_lock(&lock);
    watch = (struct watch){
        .collector = collector,
        .live = collector_live(collector),
        .start_nanos = start_nanos,
        .is_launch = is_launch,
        .seen = news,
        .checked_serial = news.serial,
        .first_collection = news.finished,
    };
    pthread_mutex_unlock(&lock);
    exhaustion_begin();
}

static void meet_heap(JNIEnv *jni) {
    if (watch.has_footprint)
        return;
    watch.has_footprint = true;
    footprint_init(&watch.footprint, jni);
    int64_t used_bytes = watch.is_launch ? 0 : footprint_heap_used(&watch.footprint);
    if (collector_hold(watch.collector))
        watch.live->heap_before_bytes = used_bytes;
    collector_let_go(watch.collector);
}

static void add_point(struct timeline_point *point) {
    const struct totals *totals = collector_hold(watch.collector);
    if (totals) {
        int64_t *values = point->values;
        values[TIMELINE_MILLIS] = millis_of_run();
        values[TIMELINE_COLLECTIONS] = watch.seen.finished - watch.first_collection;
        totals_fill_point(totals, point);
        history_add_point(watch.live->history, point);
    }
    collector_let_go(watch.collector);
}

static void add_levels(JNIEnv *jni) {
    struct timeline_point point = timeline_point_at(0);
    point.values[TIMELINE_RESIDENT_BYTES] = resident_bytes();
    point.values[TIMELINE_HEAP_COMMITTED_BYTES] = footprint_heap_committed(&watch.footprint);
    point.values[TIMELINE_METASPACE_BYTES] = footprint_metaspace(&watch.footprint);
    point.values[TIMELINE_DIRECT_BYTES] = footprint_direct(&watch.footprint, runtime.jvmti, jni);
    add_point(&point);
}

/* Returns whether a collection has finished since the last time. */
static bool read_news(void) {
    int64_t used_bytes =
        watch.seen.is_under_way ? footprint_heap_used(&watch.footprint) : FOOTPRINT_UNKNOWN;
    struct collections_news news = collections_poll(used_bytes);
    if (news.pauses != watch.seen.pauses)
        watch.last_pause_nanos = clock_nanos(CLOCK_MONOTONIC);
    bool is_new = news.serial != watch.seen.serial;
    if (is_new && news.used_bytes < 0)
        news.used_bytes = footprint_heap_used(&watch.footprint);
    if (!is_new || news.used_bytes < 0)
        news.used_bytes = watch.seen.used_bytes;
    watch.seen = news;
    if (is_new) {
        struct timeline_point point = timeline_point_at(0);
        point.values[TIMELINE_HEAP_USED_BYTES] = news.used_bytes;
        add_point(&point);
    }
    return is_new;
}

static void release(JNIEnv *jni, struct live_object *object) {
    if (object->reference)
        (*jni)->DeleteWeakGlobalRef(jni, object->reference);
    object->reference = NULL;
}

/* IsSameObject reads a weak reference without bringing its object back to life. */
static void release_dead(JNIEnv *jni, uint32_t count) {
    uint32_t started = collections.started;
    for (uint32_t i = 0; i < count; i++) {
        struct live_object *object = &watch.live->objects[i];
        if (object->birth_collection < started &&
            (*jni)->IsSameObject(jni, object->reference, NULL))
            release(jni, object);
    }
}

static void release_thinned(JNIEnv *jni, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (watch.live->objects[i].bytes == 0)
            release(jni, &watch.live->objects[i]);
    if (collector_hold(watch.collector))
        live_sweep(watch.live);
    collector_let_go(watch.collector);
}

/* Without a new collection, it only makes room. */
static void check_objects(JNIEnv *jni) {
    struct live *live = watch.live;
    int64_t cpu_before_nanos = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    struct live_check check = {.news = watch.seen};
    check.object_count = collector_hold(watch.collector) ? live->count : 0;
    collector_let_go(watch.collector);
    bool has_news = check.news.serial != watch.checked_serial;
    watch.checked_serial = check.news.serial;
    if (has_news) {
        release_dead(jni, check.object_count);
        check.saw_no_pause = collections_poll(FOOTPRINT_UNKNOWN).pauses == check.news.pauses;
    }

    struct totals *totals = collector_hold(watch.collector);
    check.millis = millis_of_run();
    if (totals && has_news)
        live_judge(live, totals, &check);
    uint32_t thinned_count = totals && live_thin(live, check.object_count) ? live->count : 0;
    uint32_t new_count = check.object_count - MIN(watch.old_count, check.object_count);
    watch.old_count = totals ? live->count : 0;
    collector_let_go(watch.collector);
    if (thinned_count)
        release_thinned(jni, thinned_count);

    double cost_nanos = (double)(clock_nanos(CLOCK_THREAD_CPUTIME_ID) - cpu_before_nanos);
    /* A longer interval would save nothing on the old objects. */
    if (new_count)
        budget_charge((int64_t)(cost_nanos * new_count / check.object_count));
    watch.check_due_nanos = clock_nanos(CLOCK_MONOTONIC) +
                            MIN((int64_t)(cost_nanos / CHECK_SHARE), MAX_CHECK_GAP_NANOS);
}

static bool awaits_check(void) {
    return watch.live->capacity && watch.seen.serial != watch.checked_serial;
}

static int64_t look_after(int64_t age_nanos, int64_t least_nanos) {
    return MIN(MAX(age_nanos / LOOKS_PER_AGE, least_nanos), MAX_WAIT_NANOS);
}

static int64_t nanos_until_next_round(void) {
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    int64_t wait_nanos = watch.point_due_nanos - now_nanos;
    if (awaits_check())
        wait_nanos = MIN(wait_nanos, watch.check_due_nanos - now_nanos);
    if (watch.seen.is_under_way)
        wait_nanos =
            MIN(wait_nanos, look_after(4 * (now_nanos - watch.last_pause_nanos), MIN_POLL_NANOS));
    return wait_nanos;
}

int64_t live_watch_round(JNIEnv *jni) {
    pthread_mutex_lock(&lock);
    meet_heap(jni);
    exhaustion_listen();
    bool follows = watch.live->capacity > 0;
    bool must_write =
        read_news() && follows && exhaustion_draws_near(GAUGE_USED, watch.seen.used_bytes);
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    if (follow_is_crowded() ||
        (awaits_check() && (must_write || now_nanos >= watch.check_due_nanos))) {
        check_objects(jni);
        must_write |= exhaustion_draws_near(GAUGE_KEPT, (int64_t)watch.live->proven_bytes);
    }
    if (now_nanos >= watch.point_due_nanos) {
        add_levels(jni);
        watch.point_due_nanos =
            now_nanos + look_after(now_nanos - watch.start_nanos, MIN_POINT_NANOS);
    }
    int64_t wait_nanos = nanos_until_next_round();
    pthread_mutex_unlock(&lock);
    if (must_write)
        exhaustion_write_evidence();
    return wait_nanos;
}

void live_watch_end(JNIEnv *jni) {
    pthread_mutex_lock(&lock);
    collector_stop_following(watch.collector);
    if (jni) {
        for (uint32_t i = 0; i < watch.live->count; i++)
            release(jni, &watch.live->objects[i]);
        footprint_deinit(&watch.footprint, jni);
        exhaustion_end();
    }
    watch.collector = NULL;
    pthread_mutex_unlock(&lock);
}

void live_refresh(JNIEnv *jni) {
    /* A debugger may have suspended the housekeeper in the middle of a round. */
    struct timespec deadline = clock_deadline(REFRESH_PATIENCE_NANOS);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0)
        return;
    if (watch.collector && watch.has_footprint) {
        collections_hurry();
        read_news();
        for (int polls = 0; watch.seen.is_under_way && polls < CYCLE_END_POLLS; polls++) {
            clock_sleep(MIN_POLL_NANOS);
            read_news();
        }
        if (awaits_check())
            check_objects(jni);
        add_levels(jni);
    }
    pthread_mutex_unlock(&lock);
}

void live_collect_now(JNIEnv *jni) {
    (*runtime.jvmti)->ForceGarbageCollection(runtime.jvmti);
    live_refresh(jni);
}
