#include "jvm/orphans.h"

#include <string.h>

#include "jvm/features.h"
#include "jvm/thread.h"
#include "jvm/vmstructs.h"
#include "os/guard.h"

#define MAX_STATE_WORDS 32
/* The JVM lists states newest first, so few lie between a thread's second and its first. */
#define MAX_SEARCHED_STATES 256
#define SEARCHES 3
/* Virtual threads have states too, and many may be newer than any platform thread. */
#define MAX_NEWER_STATES 100000
#define STATES_MAY_LACK_THREADS_SINCE 19

/* JavaThread::_terminated is a little below this until the JVM lets go of the thread, and one above
 * once the JVM has exited. */
#define THREAD_TERMINATED 0xDEAD

/* Of JavaThread::_jvmti_thread_state, which is not exported; 0 where there is nothing to do. */
static _Atomic int32_t state_offset;
static int32_t next_index; /* of a state's link to the next, which that to the previous follows */
static int32_t terminated_offset;
static _Atomic bool makes_second_states;
static THREAD_LOCAL uintptr_t first_state;

/* Takes the JVM's writes where every state must have a thread. Its counts are high: a thread that
 * is already confined to the interpreter is one that the JVM need not stop for a debugger. */
static uintptr_t stand_in_thread[512];

/* 0 where nothing can be read. */
static uintptr_t try_slot(uintptr_t base, int32_t index) {
    return base && base % WORD_BYTES == 0 ? guard_try_word(base + index * WORD_BYTES) : 0;
}

static bool states_may_lack_threads(void) {
    return features.java_version >= STATES_MAY_LACK_THREADS_SINCE;
}

/* A state opens with its thread, and since virtual threads with a pointer set only for a carrier.
 */
static bool is_state_of(uintptr_t state, uintptr_t thread) {
    return try_slot(state, 0) == thread && (!states_may_lack_threads() || try_slot(state, 1) == 0);
}

/* A state also points to smaller records, which open with a pointer to it. */
static bool links_back(uintptr_t neighbour, int32_t index, uintptr_t state) {
    return try_slot(neighbour, index) == state && try_slot(neighbour, 0) != state;
}

static bool is_listed(uintptr_t state, int32_t index) {
    return links_back(try_slot(state, index), index + 1, state) ||
           links_back(try_slot(state, index + 1), index, state);
}

static int32_t find_next_index(uintptr_t state) {
    for (int32_t i = 1; i < MAX_STATE_WORDS; i++)
        if (is_listed(state, i))
            return i;
    return 0;
}

static int32_t find_state_offset(JNIEnv *jni) {
    uintptr_t thread = vm_thread_of(jni);
    uintptr_t end = thread + vmstructs_size("JavaThread");
    int32_t found = 0;
    int matches = 0;
    for (uintptr_t field = (uintptr_t)jni; field < end; field += WORD_BYTES) {
        uintptr_t value = peek_word(field);
        bool is_candidate = (value < thread || value >= end) && is_state_of(value, thread);
        int32_t index = is_candidate ? find_next_index(value) : 0;
        if (index) {
            found = (int32_t)(field - thread);
            next_index = index;
            matches++;
        }
    }
    return matches == 1 ? found : 0;
}

static uintptr_t own_state(JNIEnv *jni) {
    return peek_word(vm_thread_of(jni) + state_offset);
}

/* Freed memory may have been filled or reused, so anything but a live value means gone. */
static bool is_gone(uintptr_t thread) {
    uint32_t value = (uint32_t)guard_try_word(thread + terminated_offset);
    return value < THREAD_TERMINATED - 3 || value == THREAD_TERMINATED ||
           value > THREAD_TERMINATED + 1;
}

void orphans_init(JNIEnv *jni) {
    terminated_offset = vmstructs_offset("JavaThread", "_terminated");
    if (!features.thread_counters || terminated_offset < 0 || is_gone(vm_thread_of(jni)) ||
        vmstructs_size("JavaThread") > (int32_t)sizeof stand_in_thread)
        return;
    if (!states_may_lack_threads())
        memset(stand_in_thread, 0x40, sizeof stand_in_thread);
    state_offset = find_state_offset(jni);
    makes_second_states = state_offset && states_may_lack_threads() && features.java_version <= 21;
}

/* The JVM unlists a state before its thread ends, and never frees an orphan. All is asked twice, as
 * a state and its thread can end, and others take their addresses, between two of our reads. */
static void disarm_if_orphan(uintptr_t state) {
    uintptr_t none = states_may_lack_threads() ? 0 : (uintptr_t)stand_in_thread;
    uintptr_t thread = try_slot(state, 0);
    for (int i = 0; i < 2; i++)
        if (thread == none || !is_gone(thread) || !is_listed(state, next_index) ||
            try_slot(state, 0) != thread)
            return;
    atomic_compare_exchange_strong((_Atomic uintptr_t *)state, &thread, none);
}

/* We cannot take the list's lock, so the way ends early at a state that is deleted under us. */
static bool disarm_along(uintptr_t state, int32_t index, int32_t back_index, int most) {
    for (uintptr_t next; most > 0 && (next = try_slot(state, index)); most--, state = next) {
        if (!links_back(next, back_index, state))
            return false;
        disarm_if_orphan(next);
    }
    return is_listed(state, next_index);
}

bool orphans_disarm_near(uintptr_t vm_thread) {
    if (!state_offset)
        return true;
    /* Once the JVM is exiting, threads end unheard. */
    uintptr_t state = try_slot(vm_thread, state_offset / WORD_BYTES);
    bool has_older = disarm_along(state, next_index, next_index + 1, MAX_SEARCHED_STATES);
    return disarm_along(state, next_index + 1, next_index, MAX_NEWER_STATES) && has_older;
}

void orphans_on_attaching(JNIEnv *jni) {
    if (makes_second_states)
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
    if (!makes_second_states || first_state)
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
    if (state && state != own_state(jni) && is_state_of(state, vm_thread_of(jni)))
        *(volatile uintptr_t *)state = 0;
}
