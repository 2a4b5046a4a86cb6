/* What this JVM lets us do. Each private fact about HotSpot is proved by a probe before it is used;
 * where one fails, the plain JVMTI path serves instead. Written once by features_probe, then safe
 * to read anywhere. */
#pragma once

#include <jvmti.h>

#include "base/compiler.h"

/* JDK 11's headers know nothing of virtual threads, and the agent may be built with them. */
#define EVENT_VIRTUAL_THREAD_END 88
#define CAPABILITY_VIRTUAL_THREADS_BIT 44

union event_callbacks {
    jvmtiEventCallbacks known;
    jvmtiEventThreadEnd by_event[EVENT_VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL + 1];
};

struct features {
    int java_version;
    bool thread_counters; /* jvm/thread.h can read */
    bool own_gaps;        /* and write */
    bool activities;      /* jvm/activity.h knows a thread's class and state */
    bool metadata;        /* jvm/metadata.h */
    bool walker;          /* jvm/walker.h */
    /* JNI reads a number from any field, whatever its type, with no change of thread state. */
    bool raw_fields;
    bool narrow_references;
    /* Before JDK 21, compiled code without a TLAB takes from a contiguous eden and tells nobody. */
    bool allocates_silently;
    jfieldID thread_name, thread_id, thread_vm_thread, class_klass;
};

extern struct features features;

/* Runs once, after vmstructs_open, on a platform thread of the application's kind in the live
 * phase. `failed` hears what was lost and why. */
void features_probe(jvmtiEnv *jvmti, JNIEnv *jni, void (*failed)(const char *message));

/* Probes own_gaps, if that has not been done. The environment must hold the heap sampler, with its
 * event off and an interval of 0, and is left so, with `callbacks`. */
void features_probe_gaps(jvmtiEnv *jvmti, JNIEnv *jni, const union event_callbacks *callbacks,
                         void (*failed)(const char *message));
