#include "agent/attaching.h"

#include "jvm/events.h"
#include "jvm/newcomers.h"
#include "jvm/orphans.h"
#include "jvm/vmstructs.h"
#include "sample/threads.h"

#define JNI_OF_JDK_19 0x00130000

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

static void watch(JavaVM *vm) {
    if (theirs)
        return;
    theirs = *vm;
    ours = *theirs;
    ours.AttachCurrentThread = attach_plainly;
    ours.AttachCurrentThreadAsDaemon = attach_as_daemon;
    __atomic_store_n(vm, &ours, __ATOMIC_RELEASE);
}

jvmtiEnv *attaching_create_environment(JavaVM *vm) {
    void *jni;
    /* At launch the caller has no JNI yet. */
    bool is_at_risk = (*vm)->GetEnv(vm, &jni, JNI_OF_JDK_19) == JNI_OK;
    bool are_barred = false;
    if (is_at_risk) {
        vmstructs_open((const void *)(*(JNIEnv *)jni)->GetVersion);
        watch(vm);
        are_barred = events_bar_attaches();
        newcomers_await();
    }
    jvmtiEnv *jvmti;
    jint status = (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11);
    events_admit_attaches(are_barred);
    if (status != JNI_OK)
        return NULL;
    watch(vm);
    return jvmti;
}
