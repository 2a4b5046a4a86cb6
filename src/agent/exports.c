/* The functions of jtally.h. */
#include <errno.h>
#include <jtally.h>

#include "jvm/features.h"
#include "jvm/thread.h"
#include "sample/threads.h"

_Static_assert((int)JTALLY_ACTIVITY_PROFILER == ACTIVITY_PROFILER, "the two lists are one");

static struct doing ask_about_self(void) {
    int saved_errno = errno;
    struct doing doing;
    activity_of_self(thread_self ? thread_self->vm_thread : 0, &(struct thread_kind){0}, &doing);
    errno = saved_errno;
    return doing;
}

EXPORTED enum jtally_activity jtally_thread_activity(void) {
    return features.activities ? (enum jtally_activity)ask_about_self().activity
                               : JTALLY_ACTIVITY_UNKNOWN;
}

EXPORTED const char *jtally_activity_name(enum jtally_activity activity) {
    return (unsigned)activity < ACTIVITY_COUNT ? activity_name((enum activity)activity) : "unknown";
}

EXPORTED int64_t jtally_thread_allocated_bytes(void) {
    struct doing doing = ask_about_self();
    return doing.runs_java ? (int64_t)vm_thread_allocated_bytes(doing.vm_thread) : -1;
}
