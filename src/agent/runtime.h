/* The part of the agent that stays for as long as the JVM does, recording or not: its JVMTI
 * environment, the probes, and a record for each thread. */
#pragma once

#include "base/error.h"
#include "jvm/features.h"
#include "jvm/identity.h"

struct runtime {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    union event_callbacks callbacks;
    struct jvm_identity jvm;
    /* Whether threads that start get a CPU timer. */
    _Atomic bool samples_cpu;
};

extern struct runtime runtime;

/* Two copies of the library can be loaded, say one from the jar and one by attach, and only the
 * first may run. Returns its function of this name, or NULL if the first is this one. */
void *runtime_find_first_copy(const char *function);

/* In any phase. */
MUST_USE bool runtime_load(JavaVM *vm, struct error *error);

/* While the JVM is loading its agents: has `then` called once the runtime is ready. */
void runtime_init_at_launch(void (*then)(JNIEnv *jni));

/* In a running JVM, on any thread; does what the two above have not. */
MUST_USE bool runtime_init_now(JavaVM *vm, struct error *error);

/* For the agent's own threads. NULL when the JVM refuses, as it does with a full heap. */
JNIEnv *runtime_attach(const char *name);
void runtime_detach(void);
