#include "agent/runtime.h"

#include <dlfcn.h>
#include <pthread.h>

#include "agent/attaching.h"
#include "agent/complaints.h"
#include "agent/exhaustion.h"
#include "agent/recording.h"
#include "jvm/collections.h"
#include "jvm/events.h"
#include "jvm/orphans.h"
#include "jvm/stubs.h"
#include "jvm/vmstructs.h"
#include "os/worker.h"
#include "sample/alloc.h"
#include "sample/clocks.h"
#include "sample/strands.h"

struct runtime runtime;

static _Atomic bool is_ready;
/* In the main group our threads would show in Thread.activeCount(), which programs wait on. */
static jobject system_group;
static void (*when_launched)(JNIEnv *jni);

void *runtime_find_first_copy(const char *function) {
    void *first = dlopen("libjtally.so", RTLD_LAZY | RTLD_NOLOAD);
    void *found = first ? dlsym(first, function) : NULL;
    Dl_info theirs;
    Dl_info ours;
    bool is_other = found && dladdr(found, &theirs) && dladdr(&runtime, &ours) &&
                    theirs.dli_fbase != ours.dli_fbase;
    if (first)
        dlclose(first);
    return is_other ? found : NULL;
}

JNIEnv *runtime_attach(const char *name) {
    JNIEnv *jni;
    JavaVMAttachArgs arguments = {
        .version = JNI_VERSION_1_8, .name = (char *)name, .group = system_group};
    jint status = (*runtime.vm)->AttachCurrentThreadAsDaemon(runtime.vm, (void **)&jni, &arguments);
    return status == JNI_OK ? jni : NULL;
}

void runtime_detach(void) {
    (*runtime.vm)->DetachCurrentThread(runtime.vm);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    orphans_on_thread_start(jni);
    struct thread_record *self = threads_on_start(jni, thread);
    if (!self)
        return;
    strands_on_thread_start(self);
    alloc_begin(self, jni);
    if (runtime.samples_cpu)
        clocks_announce(self);
}

static void before_thread_end(struct thread_record *self) {
    strands_on_thread_end(self);
    clocks_on_thread_end(self);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)thread;
    threads_on_end(jni, before_thread_end);
    orphans_on_thread_end(jni);
}

static void JNICALL on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                  jclass class, jlong size) {
    if (UNLIKELY(!thread))
        orphans_on_attaching(jni);
    alloc_on_event(jvmti, jni, thread, object, class, size);
}

static void JNICALL on_pause_start(jvmtiEnv *jvmti) {
    (void)jvmti;
    vm_pause_set(true);
    activity_set_collecting(true);
    collections_on_pause_start();
}

static void JNICALL on_pause_finish(jvmtiEnv *jvmti) {
    (void)jvmti;
    collections_on_pause_finish();
    activity_set_collecting(false);
    vm_pause_set(false);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    recording_finish_at_exit(jni);
}

static void (*jvm_set_native_name)(JNIEnv *jni, jobject thread, jstring name);

static void JNICALL set_native_name(JNIEnv *jni, jobject thread, jstring name) {
    jvm_set_native_name(jni, thread, name);
    struct thread_record *self = thread_self;
    if (!self || (*jni)->ExceptionCheck(jni))
        return;
    thread_refresh_name(self, jni);
    if (choice_has_patterns())
        strands_rematch(self, jni);
}

/* A signal handler cannot read a thread's name, so we listen in on Thread.setName. */
static void JNICALL on_native_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
                                   void *address, void **new_address) {
    (void)jvmti, (void)jni, (void)thread, (void)method;
    if (address == (void *)jvm_set_native_name)
        *new_address = (void *)set_native_name;
}

static void find_system_group(JNIEnv *jni) {
    jint count;
    jthreadGroup *groups;
    if ((*runtime.jvmti)->GetTopThreadGroups(runtime.jvmti, &count, &groups) != JVMTI_ERROR_NONE)
        return;
    if (count > 0)
        system_group = (*jni)->NewGlobalRef(jni, groups[0]);
    (*runtime.jvmti)->Deallocate(runtime.jvmti, (unsigned char *)groups);
}

static void init(JNIEnv *jni) {
    jvmtiEnv *jvmti = runtime.jvmti;
    find_system_group(jni);
    features_probe(jvmti, jni, complain);
    identity_read_runtime(jvmti, &runtime.jvm);
    collections_init(&runtime.jvm);
    events_switch(runtime.jvmti, JVMTI_EVENT_NATIVE_METHOD_BIND, false);
    const jvmtiEvent events[] = {JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                 JVMTI_EVENT_GARBAGE_COLLECTION_START};
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
        events_switch(runtime.jvmti, events[i], true);
    threads_follow(jvmti, jni);
    orphans_init(jni);
    is_ready = true;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    /* An earlier agent's premain may have used the Java API. */
    if (!is_ready)
        init(jni);
    on_thread_start(jvmti, jni, thread);
    when_launched(jni);
}

bool runtime_load(JavaVM *vm, struct error *error) {
    if (runtime.jvmti)
        return true;
    jvmtiEnv *jvmti = attaching_create_environment(vm);
    if (!jvmti)
        return error_set(error, "this JVM has no JVMTI 11; jtally needs JDK 11 or newer");
    runtime.vm = vm;
    runtime.jvmti = jvmti;
    const jvmtiCapabilities capabilities = {
        .can_get_source_file_name = 1,
        .can_get_line_numbers = 1,
        .can_generate_garbage_collection_events = 1,
        .can_generate_native_method_bind_events = 1,
        .can_generate_resource_exhaustion_heap_events = 1,
        .can_generate_resource_exhaustion_threads_events = 1,
    };
    (*jvmti)->AddCapabilities(jvmti, &capabilities);
    vmstructs_open((const void *)(*jvmti)->GetVersionNumber);
    identity_read_main(jvmti, &runtime.jvm);

    runtime.callbacks.known = (jvmtiEventCallbacks){
        .VMInit = on_vm_init,
        .VMDeath = on_vm_death,
        .NativeMethodBind = on_native_bind,
        .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end,
        .SampledObjectAlloc = on_allocation,
        .GarbageCollectionStart = on_pause_start,
        .GarbageCollectionFinish = on_pause_finish,
        .ResourceExhausted = exhaustion_on_event,
        .DynamicCodeGenerated = stubs_on_generated,
    };
    runtime.callbacks.by_event[EVENT_VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL] =
        strands_on_virtual_end;
    (*jvmti)->SetEventCallbacks(jvmti, &runtime.callbacks.known, sizeof runtime.callbacks);
    return true;
}

void runtime_init_at_launch(void (*then)(JNIEnv *jni)) {
    when_launched = then;
    *(void **)&jvm_set_native_name = dlsym(RTLD_DEFAULT, "JVM_SetNativeThreadName");
    events_switch(runtime.jvmti, JVMTI_EVENT_NATIVE_METHOD_BIND, true);
    events_switch(runtime.jvmti, JVMTI_EVENT_VM_INIT, true);
}

/* The probes need a thread of the application's kind. The caller may be virtual, or the JVM's own.
 */
static void *init_on_own_thread(void *unused) {
    activity_is_ours = true;
    JNIEnv *jni = runtime_attach("jtally start");
    if (jni) {
        init(jni);
        runtime_detach();
    }
    return unused;
}

bool runtime_init_now(JavaVM *vm, struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_t thread;
    bool is_done = is_ready;
    if (!is_done && runtime_load(vm, error) &&
        worker_start("jtally start", init_on_own_thread, NULL, &thread, error)) {
        pthread_join(thread, NULL);
        is_done = is_ready || error_set(error, "the JVM would not attach a thread");
    }
    pthread_mutex_unlock(&lock);
    return is_done;
}
