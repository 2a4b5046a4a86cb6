/* Turns the JVM's allocation events into samples. For JVM callbacks and threads attached to the
 * JVM. */
#pragma once

#include "base/error.h"
#include "jvm/features.h"
#include "sample/choice.h"

/* Only one agent at a time can have the JVM's heap sampler, so we hold it only while a recording or
 * a capture uses it. `callbacks` are the environment's, and `complain` hears if the probe of gaps
 * fails. */
MUST_USE bool alloc_acquire_sampler(jvmtiEnv *jvmti, JNIEnv *jni,
                                    const union event_callbacks *callbacks,
                                    void (*complain)(const char *message), struct error *error);
void alloc_release_sampler(jvmtiEnv *jvmti);
/* While the JVM is loading its agents, for a recording that will acquire it. */
void alloc_reserve_sampler(jvmtiEnv *jvmti);

/* The interval of the recording; 0 samples every allocation, and CHOICE_LEFT_OUT none. It takes
 * effect in each thread after its next sample. */
void alloc_set_interval(jvmtiEnv *jvmti, int64_t interval_bytes);
/* Any thread. Each thread takes it up with its next gap. Does nothing once sampling has stopped. */
void alloc_replace_interval(uint64_t old_bytes, uint64_t new_bytes);

/* For a thread that has started, and for each thread when a recording does. It need not be the
 * caller. */
void alloc_begin(struct thread_record *record, JNIEnv *jni);

/* For a thread whose interval may have changed. */
void alloc_follow_choice(struct thread_record *self, JNIEnv *jni);
/* The same for another thread, which must not end meanwhile. If it was left out, the bytes from now
 * to its next event are unattributed. */
void alloc_nudge(struct thread_record *record);

void JNICALL alloc_on_event(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                            jclass class, jlong size);

/* Once totals have begun, and before the interval is set: what the thread allocates until its first
 * gap is then owned up to, even if it has an event or ends before alloc_begin comes to it. */
void alloc_expect(struct thread_record *record);
