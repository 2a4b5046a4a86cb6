/* Once loaded, has native threads attach and detach without a pause. */
#include <jni.h>
#include <pthread.h>

#define THREADS 4

static void *attach_for_ever(void *argument) {
    JavaVM *vm = argument;
    JNIEnv *jni;
    while ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&jni, NULL) == JNI_OK)
        (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&thread, NULL, attach_for_ever, vm) != 0)
            return JNI_ERR;
    return JNI_VERSION_1_8;
}
