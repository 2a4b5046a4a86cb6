#include "jvm/orphans.h"

#include "jvm/features.h"
#include "jvm/thread.h"
#include "jvm/vmstructs.h"
#include "os/guard.h"

#define MAX_STATE_WORDS 32
/* The JVM lists states newest first, so few lie between a thread's second and its first. */
#define MAX_SEARCHED_STATES 256
#define SEARCHES 3

/* Of JavaThread::_jvmti_thread_state, which is not exported; 0 where there is nothing to do. */
static _Atomic int32_t state_offset;
static _Atomic int32_t next_index; /* of a state's link to the next; 0 when unknown */
static THREAD_LOCAL uintptr_t first_state;

/* 0 where nothing can be read. */
static uintptr_t try_slot(uintptr_t base, int32_t index) {
    bool is_readable =
        base && base % WORD_BYTES == 0 && guard_can_read_word(base + index * WORD_BYTES);
    return is_readable ? peek_slot(base, index) : 0;
}

/* A state opens with its thread, and a second pointer that is set only for a carrier. */
static bool is_state_of(uintptr_t state, uintptr_t thread) {
    return try_slot(state, 0) == thread && try_slot(state, 1) == 0;
}

static int32_t find_state_offset(JNIEnv *jni) {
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
    return matches == 1 ? found : 0;
}

/* A state also points to smaller records, which open with a pointer to it. */
static bool links_back(uintptr_t neighbour, int32_t index, uintptr_t state) {
    return try_slot(neighbour, index) == state && try_slot(neighbour, 0) != state;
}

/* The link to the previous state follows it, and a neighbour on either side links back. */
static int32_t find_next_index(uintptr_t state) {
    for (int32_t i = 0; i < MAX_STATE_WORDS; i++)
        if (links_back(try_slot(state, i), i + 1, state) ||
            links_back(try_slot(state, i + 1), i, state))
            return i;
    return 0;
}

static uintptr_t own_state(JNIEnv *jni) {
    return peek_word(vm_thread_of(jni) + state_offset);
}

void orphans_init(JNIEnv *jni) {
    if (features.java_version < 19 || features.java_version > 21 || !features.thread_counters)
        return;
    state_offset = find_state_offset(jni);
    if (state_offset)
        next_index = find_next_index(own_state(jni));
}

void orphans_on_attaching(JNIEnv *jni) {
    if (state_offset)
        first_state = own_state(jni);
}

static bool lacks_thread_object(uintptr_t state) {
    enum {
        OBJECT_HANDLE_INDEX = 2
    };
    return try_slot(try_slot(state, OBJECT_HANDLE_INDEX), 0) == 0;
}

static uintptr_t find_earlier_state(uintptr_t state, uintptr_t thread) {
    for (int i = 0; state && i < MAX_SEARCHED_STATES; i++) {
        state = try_slot(state, next_index);
        if (is_state_of(state, thread))
            return state;
    }
    return 0;
}

void orphans_on_thread_start(JNIEnv *jni) {
    if (!next_index || first_state)
        return;
    uintptr_t thread = vm_thread_of(jni);
    uintptr_t state = own_state(jni);
    /* Only a thread that attaches has allocated by now. */
    if (!state || vm_thread_allocated_bytes(thread) == 0)
        return;
    first_state = lacks_thread_object(state) ? state : 0;
    /* A search ends early if the state that it stands on is deleted. */
    for (int i = 0; !first_state && i < SEARCHES; i++)
        first_state = find_earlier_state(state, thread);
}

void orphans_on_thread_end(JNIEnv *jni) {
    uintptr_t state = first_state;
    first_state = 0;
    /* An attempt to attach that failed has freed its state. */
    if (state && state != own_state(jni) && is_state_of(state, vm_thread_of(jni)))
        *(volatile uintptr_t *)state = 0;
}
