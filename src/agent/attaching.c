#include "agent/attaching.h"

#include "jvm/events.h"
#include "jvm/orphans.h"
#include "sample/threads.h"

typedef jint JNICALL attach_function(JavaVM *vm, void **jni, void *arguments);

static const struct JNIInvokeInterface_ *theirs;
static struct JNIInvokeInterface_ ours;

static jint attach_by(attach_function *attach, JavaVM *vm, void **jni, void *arguments) {
    /* Many libraries attach before every call, and for an attached thread that cannot fail. */
    if (thread_self)
        return attach(vm, jni, arguments);
    events_hold_back();
    jint status = attach(vm, jni, arguments);
    if (status == JNI_ERR)
        threads_try_newest(orphans_disarm_near);
    events_let_go();
    return status;
}

static jint JNICALL attach_plainly(JavaVM *vm, void **jni, void *arguments) {
    return attach_by(theirs->AttachCurrentThread, vm, jni, arguments);
}

static jint JNICALL attach_as_daemon(JavaVM *vm, void **jni, void *arguments) {
    return attach_by(theirs->AttachCurrentThreadAsDaemon, vm, jni, arguments);
}

void attaching_watch(JavaVM *vm) {
    theirs = *vm;
    ours = *theirs;
    ours.AttachCurrentThread = attach_plainly;
    ours.AttachCurrentThreadAsDaemon = attach_as_daemon;
    __atomic_store_n(vm, &ours, __ATOMIC_RELEASE);
}
