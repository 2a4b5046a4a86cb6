/* Keeps two faults of the JVM from corrupting the native heap. Holds no heap memory.
 *
 * While any agent samples the heap, a thread that attaches through JNI gets a JvmtiThreadState on
 * the way. A state that outlives its JavaThread is an orphan. The JVM writes zeros through it
 * whenever an event is switched, into whatever has that memory by then. So we take the thread from
 * it, as the JVM does on an unmount.
 *
 * - On every JDK, an attach that fails, as with a full heap, frees the thread and not the state.
 * - JDK-8319935 (19 to 21): the state comes before the Thread object. When another agent, such as
 *   the debugger's, then names that Thread, the JVM makes a second state and forgets the first. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* On a thread that has a state, as all have once thread events are on. If the states cannot be
 * found, the rest does nothing. */
void orphans_init(JNIEnv *jni);

/* On any thread, after its attach has failed. Searches the states that are about as new as that of
 * a thread which the caller keeps from ending. False if it could not search them all. */
bool orphans_disarm_near(uintptr_t vm_thread);

/* JVM callbacks, for JDK-8319935. */

/* In an allocation event that names no thread. */
void orphans_on_attaching(JNIEnv *jni);
/* For a thread that had no such event, as when it attached just as sampling began or ended. */
void orphans_on_thread_start(JNIEnv *jni);
void orphans_on_thread_end(JNIEnv *jni);
