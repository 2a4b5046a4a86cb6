/* The native half of FailedAttaches.java. */
#include <jvmti.h>
#include <pthread.h>
#include <stdlib.h>

/* Enough to make a Thread object, and too little to call its constructor. */
#define SMALL_STACK_BYTES 65536
/* More than chaos_quarantine.c holds. */
#define FREED_BLOCKS 40000

static void *attach(void *argument) {
    JavaVM *vm = argument;
    JNIEnv *jni;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "doomed"};
    if ((*vm)->AttachCurrentThread(vm, (void **)&jni, &arguments) != JNI_OK)
        return NULL;
    (*vm)->DetachCurrentThread(vm);
    return vm;
}

JNIEXPORT jboolean JNICALL Java_FailedAttaches_attachWithSmallStack(JNIEnv *jni, jclass owner) {
    JavaVM *vm;
    (*jni)->GetJavaVM(jni, &vm);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    pthread_t thread;
    void *attached = vm;
    if (pthread_create(&thread, &attributes, attach, vm) == 0)
        pthread_join(thread, &attached);
    pthread_attr_destroy(&attributes);
    return attached != NULL;
}

JNIEXPORT void JNICALL Java_FailedAttaches_switchAnEvent(JNIEnv *jni, jclass owner) {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    (*jni)->GetJavaVM(jni, &vm);
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, NULL))
        abort();
    for (int i = 0; i < FREED_BLOCKS; i++) {
        void *volatile block = malloc(1);
        free(block);
    }
}
