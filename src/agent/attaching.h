/* Stands between native code and the JVM's AttachCurrentThread, to keep attaches away from calls
 * that they would crash (jvm/newcomers.h), and to repair what a failed one leaves behind
 * (jvm/orphans.h). No event tells of either. Holds no heap memory. */
#pragma once

#include <jvmti.h>

/* Takes that place for the life of the JVM, and returns a new environment. NULL, with nothing
 * changed, if the JVM is older than JDK 11. */
jvmtiEnv *attaching_create_environment(JavaVM *vm);
