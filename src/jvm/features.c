#include "jvm/features.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "jvm/activity.h"
#include "jvm/code.h"
#include "jvm/events.h"
#include "jvm/reference.h"
#include "jvm/thread.h"
#include "jvm/vmstructs.h"

HOT_DATA struct features features;

struct prober {
    jvmtiEnv *jvmti;
    JNIEnv *jni;
    const union event_callbacks *callbacks;
    struct error error;
};

static bool probe_thread_counters(struct prober *prober) {
    JNIEnv *jni = prober->jni;
    if (!layout_load_threads(&prober->error))
        return false;
    jthread self = NULL;
    (*prober->jvmti)->GetCurrentThread(prober->jvmti, &self);
    if (!self || !features.thread_vm_thread)
        return error_set(&prober->error, "a Thread does not lead to the JVM's own");
    uintptr_t thread = (*jni)->GetLongField(jni, self, features.thread_vm_thread);
    uintptr_t distance = (uintptr_t)jni - thread;
    if ((intptr_t)distance <= 0 || (intptr_t)distance >= vmstructs_size("JavaThread"))
        return error_set(&prober->error, "a JNIEnv is not part of its thread");
    layout.thread.jni_env = (int32_t)distance;

    uint64_t before = vm_thread_allocated_bytes(thread);
    jobject array = (*jni)->NewByteArray(jni, 100);
    uint64_t counted = vm_thread_allocated_bytes(thread) - before;
    jlong size = -1;
    (*prober->jvmti)->GetObjectSize(prober->jvmti, array, &size);
    return counted == (uint64_t)size ||
           error_set(&prober->error, "the byte counter does not count an allocation");
}

/* The word that we take for the gap must be empty in an event while the interval is 0, and be drawn
 * from the interval otherwise. Only then is it written, and the write must bring the next event. */
static struct {
    JNIEnv *jni;
    bool has_event;
    bool may_write;
    uint64_t gap;
} gap_probe;

#define PROBE_INTERVAL_BYTES (512 * KIB)

/* JDK 11 never draws less than 1. */
static bool looks_empty(uint64_t gap) {
    return gap <= 1;
}

static bool looks_drawn(uint64_t gap) {
    return !looks_empty(gap) && gap < 64 * PROBE_INTERVAL_BYTES;
}

static void JNICALL on_probe_event(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                   jclass class, jlong size) {
    (void)jvmti, (void)thread, (void)object, (void)class, (void)size;
    if (jni != gap_probe.jni)
        return;
    gap_probe.has_event = true;
    gap_probe.gap = peek_word(vm_thread_of(jni) + layout.thread.gap);
    if (gap_probe.may_write && looks_drawn(gap_probe.gap))
        vm_thread_set_gap(vm_thread_of(jni), 0);
}

/* Allocates ever larger arrays, at most `count` of them, until one raises an event. */
static bool provoke_event(JNIEnv *jni, int count) {
    gap_probe.has_event = false;
    for (int i = 0; i < count && !gap_probe.has_event; i++) {
        vm_thread_set_sample_point(vm_thread_of(jni), 0);
        jobject array = (*jni)->NewByteArray(jni, 1 << MIN(i, 16));
        if (!array)
            return false;
        (*jni)->DeleteLocalRef(jni, array);
    }
    return gap_probe.has_event;
}

static bool probe_own_gaps(struct prober *prober) {
    jvmtiEnv *jvmti = prober->jvmti;
    JNIEnv *jni = gap_probe.jni = prober->jni;
    union event_callbacks callbacks = *prober->callbacks;
    callbacks.known.SampledObjectAlloc = on_probe_event;
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks.known, sizeof callbacks);
    events_switch(jvmti, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, true);

    /* A thread older than the agent first uses up a gap of a few times the default interval. */
    bool proved = provoke_event(jni, 256) && looks_empty(gap_probe.gap);
    if (proved) {
        gap_probe.may_write = true;
        (*jvmti)->SetHeapSamplingInterval(jvmti, PROBE_INTERVAL_BYTES);
        /* One draw in 250,000 is empty by chance. */
        proved = false;
        for (int draws = 0; draws < 2 && !proved; draws++)
            proved = provoke_event(jni, 1) && looks_drawn(gap_probe.gap);
        (*jvmti)->SetHeapSamplingInterval(jvmti, 0);
        proved = proved && provoke_event(jni, 1) && looks_empty(gap_probe.gap);
    }
    events_switch(jvmti, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, false);
    (*jvmti)->SetEventCallbacks(jvmti, &prober->callbacks->known, sizeof callbacks);
    return proved || error_set(&prober->error, "a thread's gap is not where it is expected");
}

/* Reading a method whose lines start far from 1 also settles how integers are compressed. */
static bool compare_known_method(struct prober *prober, struct cache *cache) {
    JNIEnv *jni = prober->jni;
    jclass class = (*jni)->FindClass(jni, "java/lang/String");
    jmethodID id = class ? (*jni)->GetMethodID(jni, class, "hashCode", "()I") : NULL;
    /* An id points to its method up to JDK 25, and is a serial number after. */
    if ((uintptr_t)id < 64 * MIB || (uintptr_t)id % WORD_BYTES)
        return error_set(&prober->error, "a method id does not lead to its method");
    const struct site *expected =
        reference_site(prober->jvmti, jni, cache, (jvmtiFrameInfo){id, 1});
    for (layout.excluded_bytes = 0; layout.excluded_bytes <= 1; layout.excluded_bytes++) {
        const struct site *read = site_create_bytecode(cache, peek_word((uintptr_t)id), 1);
        if (expected && read && reference_frames_agree(read->frames, expected->frames)) {
            /* A JDK stripped of line tables agrees either way. */
            if (expected->frames->line == 0)
                layout.excluded_bytes = features.java_version >= 20;
            return true;
        }
    }
    return error_set(&prober->error, "a method does not read as JVMTI describes it");
}

static bool probe_metadata(struct prober *prober) {
    if (!layout_load_metadata(&prober->error))
        return false;
    struct cache *cache = cache_create(8 * KIB);
    bool proved = cache ? compare_known_method(prober, cache) : error_out_of_memory(&prober->error);
    cache_destroy(cache);
    return proved;
}

/* The walk itself is proved on the first samples; see sample/stack.c. */
static bool probe_walker(struct prober *prober) {
    if (!layout_load_code(&prober->error))
        return false;
    return code_contains(layout.code.interpreter_start) &&
                   code_find_block(layout.code.call_stub_return)
               ? true
               : error_set(&prober->error, "the code cache does not hold the call stub");
}

/* Besides its thread-local variable, the JVM keeps each Thread under a key for signal handlers. */
static bool probe_activities(struct prober *prober) {
    if (!layout_load_activity(&prober->error))
        return false;
    uintptr_t thread = vm_thread_of(prober->jni);
    pthread_key_t key = 0;
    while (key < PTHREAD_KEYS_MAX && (uintptr_t)pthread_getspecific(key) != thread)
        key++;
    if (key == PTHREAD_KEYS_MAX)
        return error_set(&prober->error, "no thread-specific key leads to the JVM's Thread");
    layout.activity.thread_key = key;
    layout.activity.plain_vtable = peek_word(thread);
    return activity_by_state(thread) == ACTIVITY_NATIVE ||
           error_set(&prober->error, "a thread in a callback does not read as in native code");
}

/* The id of an instance field is its offset above two flag bits. */
static jfieldID field_at(int32_t offset) {
    enum {
        INSTANCE_FLAG = 2,
        FLAG_BITS = 2
    };
    return (jfieldID)((uintptr_t)offset << FLAG_BITS | INSTANCE_FLAG);
}

static bool probe_raw_fields(struct prober *prober) {
    JNIEnv *jni = prober->jni;
    /* These make the JVM check each field's type and abort. The user has asked for slow JNI. */
    if (vmstructs_flag_is_on("CheckJNICalls") || vmstructs_flag_is_on("VerifyJNIFields"))
        return false;
    uintptr_t offset = (uintptr_t)features.thread_vm_thread >> 2;
    if (offset > KIB || features.thread_vm_thread != field_at((int32_t)offset))
        return error_set(&prober->error, "a field id is not an offset");
    features.narrow_references = vmstructs_flag_is_on("UseCompressedOops");
    features.class_klass = field_at(layout.klass.in_mirror);
    jclass class = (*jni)->FindClass(jni, "java/lang/String");
    jmethodID id = class ? (*jni)->GetMethodID(jni, class, "hashCode", "()I") : NULL;
    return (id && (uintptr_t)(*jni)->GetLongField(jni, class, features.class_klass) ==
                      method_holder(peek_word((uintptr_t)id))) ||
           error_set(&prober->error, "a Class does not lead to the JVM's own");
}

static jfieldID find_thread_field(JNIEnv *jni, const char *name, const char *type) {
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    jfieldID field = class ? (*jni)->GetFieldID(jni, class, name, type) : NULL;
    (*jni)->ExceptionClear(jni);
    return field;
}

/* JTALLY_FAIL_PROBES lists probes to take as failed: for tests, and to rule out a fast path. */
static bool is_switched_off(struct prober *prober, const char *name) {
    const char *list = getenv("JTALLY_FAIL_PROBES");
    return list && strstr(list, name) && !error_set(&prober->error, "JTALLY_FAIL_PROBES names it");
}

struct probe {
    const char *name;
    bool (*run)(struct prober *);
    bool *result;
    const bool *needs;
    const char *loss;
};

static void run_probe(const struct probe *probe, struct prober prober,
                      void (*failed)(const char *message)) {
    JNIEnv *jni = prober.jni;
    if ((!probe->needs || *probe->needs) && (*jni)->PushLocalFrame(jni, 16) == JNI_OK) {
        *probe->result = !is_switched_off(&prober, probe->name) && probe->run(&prober);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    (*jni)->ExceptionClear(jni);
    if (!*probe->result && prober.error.message[0]) {
        error_prefix(&prober.error, "%s (probe \"%s\")", probe->loss, probe->name);
        failed(prober.error.message);
    }
}

#define WITHOUT_WALKER                                                                             \
    "allocation stacks come from JVMTI, which is slower, and CPU stacks lack Java frames"

void features_probe(jvmtiEnv *jvmti, JNIEnv *jni, void (*failed)(const char *message)) {
    jint version = 0;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    features.java_version = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    features.allocates_silently = features.java_version < 21 && !vmstructs_flag_is_on("UseTLAB");
    features.thread_name = find_thread_field(jni, "name", "Ljava/lang/String;");
    features.thread_id = find_thread_field(jni, "tid", "J");
    features.thread_vm_thread = find_thread_field(jni, "eetop", "J");

    static const struct probe probes[] = {
        {"counters", probe_thread_counters, &features.thread_counters, NULL,
         "there are no exact totals, and samples and stacks are the JVM's, biased and slow"},
        {"activities", probe_activities, &features.activities, &features.thread_counters,
         "what a thread is doing is judged by its name alone"},
        {"metadata", probe_metadata, &features.metadata, &features.thread_counters, WITHOUT_WALKER},
        {"walker", probe_walker, &features.walker, &features.metadata, WITHOUT_WALKER},
        {"fields", probe_raw_fields, &features.raw_fields, &features.metadata,
         "class and thread names come from JVMTI, which is slower"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(probes); i++)
        run_probe(&probes[i], (struct prober){.jvmti = jvmti, .jni = jni}, failed);
}

void features_probe_gaps(jvmtiEnv *jvmti, JNIEnv *jni, const union event_callbacks *callbacks,
                         void (*failed)(const char *message)) {
    static const struct probe probe = {
        "gaps", probe_own_gaps, &features.own_gaps, &features.thread_counters,
        "the JVM chooses the samples, which biases short and idle threads"};
    static bool has_run;
    if (!has_run)
        run_probe(&probe, (struct prober){.jvmti = jvmti, .jni = jni, .callbacks = callbacks},
                  failed);
    has_run = true;
}
