#include "sample/gap.h"

#include <math.h>
#include <stdatomic.h>

#include "base/random.h"
#include "jvm/features.h"
#include "jvm/thread.h"

/* A thread that keeps being late thus misses one sample in a thousand. */
#define CAREFUL_SAMPLES_AFTER_LATE 1024
/* Threads too short to learn for themselves learn from the process. */
#define CAREFUL_SAMPLES_AT_START 256

static _Atomic bool has_been_late;

static void draw_point(struct gap *gap, uint64_t from_bytes, uint64_t interval_bytes) {
    double distance = -logf((float)random_unit(&gap->random)) * (double)(int64_t)interval_bytes;
    gap->point = from_bytes + (uint64_t)(int64_t)distance;
    gap->interval_bytes = interval_bytes;
}

void gap_init(struct gap *gap, uint64_t seed, uint64_t counter_bytes, uint64_t interval_bytes) {
    *gap = (struct gap){
        .random = seed,
        .careful_samples = has_been_late ? CAREFUL_SAMPLES_AT_START : 0,
    };
    draw_point(gap, counter_bytes, interval_bytes);
}

struct gap_verdict gap_judge(struct gap *gap, uint64_t counter_bytes, uint64_t size,
                             uint64_t next_interval_bytes) {
    struct gap_verdict verdict = {0};
    if (UNLIKELY(gap->point + size < counter_bytes)) {
        /* The missed point stands for one interval, and the bytes after it for themselves. */
        verdict.missed_bytes = gap->interval_bytes + (counter_bytes - size - gap->point);
        draw_point(gap, counter_bytes - size, next_interval_bytes);
    }
    if (gap->point < counter_bytes) {
        verdict.is_sample = true;
        verdict.interval_bytes = gap->interval_bytes;
        draw_point(gap, counter_bytes, next_interval_bytes);
    }
    return verdict;
}

/* Before JDK 25 (JDK-8356372), an allocation outside the TLAB that raises no event makes the JVM
 * forget how far into the gap the TLAB had come. That takes an object smaller than the gap, yet too
 * large for what is left of the TLAB, so it cannot happen within half the TLAB's room. Otherwise
 * what is forgotten is at most twice the gap, and at most one TLAB, which may have grown meanwhile.
 */
static uint64_t careful_gap(uintptr_t thread, uint64_t distance) {
    uint64_t room = vm_thread_tlab_room(thread);
    if (distance <= room / 2)
        return distance;
    uint64_t margin = room + 2 * vm_thread_next_tlab_bytes(thread);
    uint64_t gap = MAX(room / 2, distance / 3);
    return distance > margin ? MAX(gap, distance - margin) : gap;
}

static uint64_t gap_to_ask(const struct gap *gap, uintptr_t thread, uint64_t counter_bytes) {
    uint64_t distance = gap->point > counter_bytes ? gap->point - counter_bytes : 0;
    return gap->careful_samples ? careful_gap(thread, distance) : distance;
}

/* For when the JVM will not place the sample point, nor count the bytes up to it. */
static void ask_directly(uintptr_t thread, uint64_t distance) {
    vm_thread_set_gap(thread, 0);
    vm_thread_set_sample_point(thread, distance);
}

HOT struct gap_verdict gap_on_event(struct gap *gap, JNIEnv *jni, jobject object, uint64_t size,
                                    uint64_t next_interval_bytes) {
    uintptr_t thread = vm_thread_of(jni);
    uint64_t counter_bytes = vm_thread_allocated_bytes(thread);
    if (UNLIKELY(gap->point + size < counter_bytes)) {
        /* A collection may be halfway through retiring our TLAB. Entering the JVM waits it out. */
        (*jni)->IsSameObject(jni, object, NULL);
        counter_bytes = vm_thread_allocated_bytes(thread);
    }
    struct gap_verdict verdict = gap_judge(gap, counter_bytes, size, next_interval_bytes);
    if (UNLIKELY(verdict.missed_bytes) && gap->is_armed && features.java_version < 25) {
        gap->careful_samples = CAREFUL_SAMPLES_AFTER_LATE;
        has_been_late = true;
    } else if (verdict.is_sample && gap->careful_samples) {
        gap->careful_samples--;
    }
    gap->is_armed = true;

    /* JDK 11 erases the sample point when it allocates outside the TLAB, and places no new one. */
    if (features.java_version < 17 && !vm_thread_tlab_ends_in(thread, object, size))
        ask_directly(thread, gap->point - counter_bytes);
    else
        vm_thread_set_gap(thread, gap_to_ask(gap, thread, counter_bytes));
    return verdict;
}

void gap_arm(struct gap *gap, JNIEnv *jni) {
    uintptr_t thread = vm_thread_of(jni);
    uint64_t counter_bytes = vm_thread_allocated_bytes(thread);
    gap->is_armed = gap->point >= counter_bytes;
    if (peek_word(thread + layout.thread.tlab_top))
        ask_directly(thread, gap->is_armed ? gap->point - counter_bytes : 0);
    else
        vm_thread_set_gap(thread, gap_to_ask(gap, thread, counter_bytes));
}
