/* Threads that are attaching through JNI, and are listed by the JVM before they have a Thread
 * object. Since JDK 19, making a running JVM's first JVMTI environment crashes it if there is one.
 * Ordinary threads, once jvm/vmstructs.h is open; holds no memory. */
#pragma once

/* Returns when there is none, or after a second. The caller keeps more from coming. */
void newcomers_await(void);
