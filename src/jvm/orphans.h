/* Keeps JDK-8319935 (JDK 19 to 21) from corrupting the native heap. JVM callbacks; holds no memory.
 *
 * While any agent samples the heap, a thread that attaches through JNI gets a JvmtiThreadState
 * before it has a Thread object. When another agent, such as the debugger's, then names that
 * Thread, the JVM makes a second state and forgets the first. The orphan outlives its JavaThread,
 * and the JVM writes through it whenever an event is switched. So we note the first state, and when
 * its thread ends without it, clear its pointer to the thread, as the JVM does on an unmount. */
#pragma once

#include <jni.h>

/* On a thread that has a state, as all have once thread events are on. */
void orphans_init(JNIEnv *jni);

/* In an allocation event that names no thread. */
void orphans_on_attaching(JNIEnv *jni);
/* For a thread that had no such event, as when it attached just as sampling began or ended. */
void orphans_on_thread_start(JNIEnv *jni);
void orphans_on_thread_end(JNIEnv *jni);
