/* Stands between native code and the JVM's AttachCurrentThread, so as to repair what a failed
 * attach leaves behind (jvm/orphans.h). No event tells of such a failure. Holds no heap memory. */
#pragma once

#include <jni.h>

/* Once, for the life of the JVM. */
void attaching_watch(JavaVM *vm);
