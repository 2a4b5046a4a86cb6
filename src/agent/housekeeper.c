#include "agent/housekeeper.h"

#include "agent/live_watch.h"
#include "agent/runtime.h"
#include "os/clock.h"
#include "os/worker.h"
#include "sample/strands.h"

#define THREAD_NAME "jtally watch"
#define ROUND_NANOS (500 * NANOS_PER_MILLI)

static _Atomic bool must_leave;

/* A thread that renames itself is mostly heard at once; this finds those renamed by another. */
static void follow_name(struct thread_record *record, JNIEnv *jni, void *unused) {
    (void)unused;
    bool was_sampled = record->was_sampled && atomic_exchange(&record->was_sampled, false);
    if (was_sampled || choice_has_patterns())
        thread_refresh_name(record, jni);
    if (choice_has_patterns())
        strands_rematch(record, jni);
}

static void follow_names(JNIEnv *jni) {
    if (choice_has_patterns())
        choice_expire_names();
    if (runtime.samples_cpu || choice_has_patterns())
        threads_for_each(jni, follow_name, NULL);
}

/* It attaches at once, as that takes room in the heap. */
static void *run(void *argument) {
    struct housekeeper *housekeeper = argument;
    JNIEnv *jni = NULL;
    activity_is_ours = true;
    int64_t names_due_nanos = clock_nanos(CLOCK_MONOTONIC) + ROUND_NANOS;
    while (!housekeeper->must_stop) {
        if (must_leave && jni) {
            runtime_detach();
            jni = NULL;
        }
        if (must_leave || (!jni && !(jni = runtime_attach(THREAD_NAME)))) {
            clock_sleep(ROUND_NANOS);
            continue;
        }
        if (clock_nanos(CLOCK_MONOTONIC) >= names_due_nanos) {
            follow_names(jni);
            names_due_nanos = clock_nanos(CLOCK_MONOTONIC) + ROUND_NANOS;
        }
        int64_t wait_nanos = live_watch_round(jni);
        bell_wait(&collections.bell, wait_nanos);
    }
    if (!jni)
        jni = runtime_attach(THREAD_NAME);
    live_watch_end(jni);
    if (jni)
        runtime_detach();
    return NULL;
}

bool housekeeper_start(struct housekeeper *housekeeper, struct collector *collector,
                       int64_t start_nanos, bool is_launch, struct error *error) {
    live_watch_begin(collector, start_nanos, is_launch);
    housekeeper->is_running =
        worker_start(THREAD_NAME, run, housekeeper, &housekeeper->thread, error);
    if (!housekeeper->is_running)
        live_watch_end(NULL);
    return housekeeper->is_running;
}

void housekeeper_stop(struct housekeeper *housekeeper) {
    if (!housekeeper->is_running)
        return;
    housekeeper->must_stop = true;
    bell_ring(&collections.bell);
    pthread_join(housekeeper->thread, NULL);
    housekeeper->is_running = false;
}

void housekeeper_leave_jvm(void) {
    must_leave = true;
    bell_ring(&collections.bell);
}
