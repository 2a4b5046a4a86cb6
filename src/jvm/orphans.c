#include "jvm/orphans.h"

#include "jvm/features.h"
#include "jvm/thread.h"
#include "jvm/vmstructs.h"
#include "os/guard.h"

/* Of JavaThread::_jvmti_thread_state, which is not exported; 0 where there is nothing to do. */
static _Atomic int32_t state_offset;
static THREAD_LOCAL uintptr_t first_state;

/* A state opens with its thread, and a second pointer that is set only for a carrier. */
static bool is_state_of(uintptr_t state, uintptr_t thread) {
    return state % WORD_BYTES == 0 && guard_can_read_word(state) &&
           guard_can_read_word(state + WORD_BYTES) && peek_slot(state, 0) == thread &&
           peek_slot(state, 1) == 0;
}

void orphans_init(JNIEnv *jni) {
    if (features.java_version < 19 || features.java_version > 21 || !features.thread_counters)
        return;
    uintptr_t thread = vm_thread_of(jni);
    uintptr_t end = thread + vmstructs_size("JavaThread");
    int32_t found = 0;
    int matches = 0;
    for (uintptr_t field = (uintptr_t)jni; field < end; field += WORD_BYTES) {
        uintptr_t value = peek_word(field);
        if ((value < thread || value >= end) && is_state_of(value, thread)) {
            found = (int32_t)(field - thread);
            matches++;
        }
    }
    state_offset = matches == 1 ? found : 0;
}

void orphans_on_attaching(JNIEnv *jni) {
    if (state_offset)
        first_state = peek_word(vm_thread_of(jni) + state_offset);
}

void orphans_on_thread_end(JNIEnv *jni) {
    uintptr_t state = first_state;
    if (!state)
        return;
    first_state = 0;
    /* An attempt to attach that failed has freed its state. */
    uintptr_t thread = vm_thread_of(jni);
    if (state != peek_word(thread + state_offset) && is_state_of(state, thread))
        *(volatile uintptr_t *)state = 0;
}
