#include "jvm/newcomers.h"

#include "jvm/peek.h"
#include "jvm/vmstructs.h"
#include "os/clock.h"
#include "os/guard.h"

#define MAX_WAIT_MILLIS 1000
/* For a thread that had set out already, and is yet to be listed. */
#define CALM_MILLIS 10
/* The list is in order of arrival. */
#define MAX_SEARCHED_THREADS 256

/* The JVM replaces its list at each change and frees the old one, so we may read rubbish. */
static bool may_have_newcomer(void) {
    uintptr_t current = vmstructs_static("ThreadsSMRSupport", "_java_thread_list");
    int32_t length_offset = vmstructs_offset("ThreadsList", "_length");
    int32_t threads_offset = vmstructs_offset("ThreadsList", "_threads");
    int32_t object_offset = vmstructs_offset("JavaThread", "_threadObj");
    if (!current || length_offset < 0 || threads_offset < 0 || object_offset < 0)
        return false;
    uintptr_t list = peek_word(current);
    uint32_t length = (uint32_t)guard_try_word(list + length_offset);
    uintptr_t threads = guard_try_word(list + threads_offset);
    for (size_t i = length - MIN(length, MAX_SEARCHED_THREADS); i < length; i++)
        if (!guard_try_word(guard_try_word(threads + i * WORD_BYTES) + object_offset))
            return true;
    return false;
}

void newcomers_await(void) {
    clock_sleep(CALM_MILLIS * NANOS_PER_MILLI);
    for (int waits = 0; waits < MAX_WAIT_MILLIS && may_have_newcomer(); waits++)
        clock_sleep(NANOS_PER_MILLI);
}
