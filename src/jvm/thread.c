#include "jvm/thread.h"

#include <sched.h>

#include "jvm/features.h"

HOT_DATA _Atomic uint32_t vm_pause_count;

/* Entering the JVM waits until a pause is over, and finishes the collector's work on this thread. A
 * count from during a pause is stale as soon as that ends, so the caller comes back. */
uint32_t vm_thread_catch_up(uintptr_t thread) {
    uint32_t pauses = vm_pause_count;
    JNIEnv *jni = (JNIEnv *)(thread + layout.thread.jni_env);
    (*jni)->ExceptionCheck(jni);
    return pauses;
}

/* A thread retires its own TLAB inside the JVM, when that is nearly full. */
static bool may_be_retiring(uintptr_t thread) {
    enum {
        IN_VM = 6,
        NEARLY_FULL = 8
    };
    return features.activities && peek_u32(thread + layout.activity.state) == IN_VM &&
           peek_word(thread + layout.thread.tlab_start) &&
           vm_thread_tlab_room(thread) < vm_thread_next_tlab_bytes(thread) / NEARLY_FULL;
}

uint64_t vm_thread_allocated_bytes_of_other(uintptr_t thread) {
    enum {
        SPINS = 64,
        ATTEMPTS = 80
    };
    uint64_t bytes = 0;
    for (int i = 0; i < ATTEMPTS; i++) {
        if (i > SPINS)
            sched_yield();
        /* A new TLAB between two loads would pair one's start with another's top. */
        uint64_t retired = peek_word(thread + layout.thread.allocated_bytes);
        uintptr_t start = peek_word(thread + layout.thread.tlab_start);
        uint64_t sum = vm_thread_allocated_bytes(thread);
        bool is_doubtful = may_be_retiring(thread);
        bool is_stable = start == peek_word(thread + layout.thread.tlab_start) &&
                         retired == peek_word(thread + layout.thread.allocated_bytes);
        bytes = is_stable ? sum : retired;
        if (is_stable && !is_doubtful)
            break;
    }
    return bytes;
}

void vm_thread_set_sample_point(uintptr_t thread, uint64_t bytes) {
    _Atomic uintptr_t *end_field = (_Atomic uintptr_t *)(thread + layout.thread.tlab_end);
    uintptr_t end = *end_field;
    uintptr_t top = peek_word(thread + layout.thread.tlab_top);
    /* A collection may retire the TLAB at any moment, and its end must then stay null. */
    if (top && end > top && end - top > bytes)
        atomic_compare_exchange_strong(end_field, &end, top + bytes / WORD_BYTES * WORD_BYTES);
}
