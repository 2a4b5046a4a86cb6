#include "agent/exhaustion.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/live_watch.h"
#include "agent/recording.h"
#include "agent/runtime.h"
#include "jvm/collections.h"
#include "jvm/events.h"
#include "jvm/vmstructs.h"
#include "profile/schema.h"
#include "sample/follow.h"

/* The first write is at this share of the heap, and each next one when a third of the rest has
 * gone. Serial and Parallel can fail at two thirds, the size of their old generation. */
#define FIRST_SHARE 0.5
#define STEP_SHARE (1.0 / 3)
#define LEAST_STEP_SHARE 0.02
/* A heap that has emptied is watched anew after this. */
#define REARM_NANOS (60 * NANOS_PER_SECOND)
/* A heap that will be full sooner may outrun the writing. */
#define RACE_SECONDS 2
#define EVENT_GAP_NANOS (10 * NANOS_PER_SECOND)
#define PATIENCE_NANOS (5 * NANOS_PER_SECOND)

static struct gauge {
    double write_share, last_share;
    int64_t written_nanos, last_nanos;
} gauges[GAUGE_COUNT];

static pid_t recording_pid;
static _Atomic bool is_filling;

/* Held by the thread that writes for an event. Others wait, as they may be about to halt the JVM.
 */
static pthread_mutex_t event_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t event_due_nanos;
static _Atomic bool is_listening;
static char description_copy[128];
static const char *_Atomic first_description;

static bool dies_without_event(void) {
    return vmstructs_flag_is_on("ExitOnOutOfMemoryError") ||
           vmstructs_flag_is_on("CrashOnOutOfMemoryError");
}

/* There is no VMDeath after -XX:+ExitOnOutOfMemoryError, with a heap that stays full, or when
 * native code calls exit. */
static void write_at_exit(void) {
    if (getpid() != recording_pid)
        return;
    if (!first_description && is_filling && dies_without_event())
        first_description = "presumed, as the JVM ended abruptly while its heap filled";
    recording_flush("exit", PATIENCE_NANOS);
}

static void set_listening(bool listens) {
    if (atomic_exchange(&is_listening, listens) != listens)
        events_switch(runtime.jvmti, JVMTI_EVENT_RESOURCE_EXHAUSTED, listens);
}

/* HotSpot logs a line on stdout for each such event, so we ask for no more of them than we use. */
void exhaustion_listen(void) {
    if (recording_has_files() && clock_nanos(CLOCK_MONOTONIC) >= event_due_nanos)
        set_listening(true);
}

void exhaustion_end(void) {
    set_listening(false);
}

void exhaustion_begin(void) {
    event_due_nanos = 0;
    exhaustion_listen();
    if (!recording_pid)
        atexit(write_at_exit);
    recording_pid = getpid();
    first_description = NULL;
    is_filling = false;
    for (size_t i = 0; i < GAUGE_COUNT; i++)
        gauges[i] = (struct gauge){FIRST_SHARE, .last_nanos = clock_nanos(CLOCK_MONOTONIC)};
}

static double next_write_share(double share) {
    return share < FIRST_SHARE ? FIRST_SHARE
                               : share + MAX((1 - share) * STEP_SHARE, LEAST_STEP_SHARE);
}

bool exhaustion_draws_near(enum heap_gauge which, int64_t bytes) {
    if (!runtime.jvm.max_heap_bytes || !recording_has_files())
        return false;
    struct gauge *gauge = &gauges[which];
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    double share = (double)bytes / (double)runtime.jvm.max_heap_bytes;
    double seconds = (double)(now_nanos - gauge->last_nanos) / NANOS_PER_SECOND;
    bool is_racing = (share - gauge->last_share) * RACE_SECONDS > (1 - share) * seconds;
    gauge->last_share = share;
    is_filling = MAX(gauges[GAUGE_USED].last_share, gauges[GAUGE_KEPT].last_share) >= FIRST_SHARE;
    gauge->last_nanos = now_nanos;
    if (now_nanos - gauge->written_nanos > REARM_NANOS)
        gauge->write_share = MIN(gauge->write_share, next_write_share(share));
    if (share < gauge->write_share)
        return false;
    gauge->write_share = next_write_share(share);
    gauge->written_nanos = now_nanos;
    if ((which == GAUGE_KEPT || !collections.is_concurrent) && is_racing && dies_without_event())
        follow_hold_threads(true);
    return true;
}

void exhaustion_write_evidence(void) {
    recording_flush(END_HEAP_FILLING, PATIENCE_NANOS);
    follow_hold_threads(false);
}

void JNICALL exhaustion_on_event(jvmtiEnv *jvmti, JNIEnv *jni, jint flags, const void *reserved,
                                 const char *description) {
    (void)jvmti, (void)reserved;
    if (!recording_is_running() || activity_is_ours || activity_is_sampling)
        return;
    pthread_mutex_lock(&event_lock);
    if (!first_description || clock_nanos(CLOCK_MONOTONIC) >= event_due_nanos) {
        if (!first_description)
            snprintf(description_copy, sizeof description_copy, "%s",
                     description ? description : "unknown");
        first_description = description_copy;
        if (flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP)
            live_refresh(jni);
        recording_flush(END_OUT_OF_MEMORY, PATIENCE_NANOS);
        event_due_nanos = clock_nanos(CLOCK_MONOTONIC) + EVENT_GAP_NANOS;
        set_listening(false);
    }
    pthread_mutex_unlock(&event_lock);
}

void exhaustion_describe(struct profile *profile) {
    const char *description = first_description;
    if (description)
        profile_set_fact(profile, FACT_OUT_OF_MEMORY, "%s", description);
}
