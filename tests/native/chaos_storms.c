/* The native methods of NativeStorms.java, but for those of chaos_handler.c. */
#include <dlfcn.h>
#include <errno.h>
#include <jvmti.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 4
#define ATTACHMENTS 3
#define LOADS 4
#define CHILD_STATUS 7

static JavaVM *vm;
static jvmtiEnv *jvmti;
static jmethodID run_method;
/* A child that is forked in the middle of dlclose cannot call exit, with or without an agent. */
static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_loading;
/* Since JDK 19, the first JVMTI environment crashes a JVM in which a thread is attaching. */
static pthread_rwlock_t attach_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *java, void *reserved) {
    vm = java;
    JNIEnv *jni;
    if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK)
        return JNI_ERR;
    run_method =
        (*jni)->GetMethodID(jni, (*jni)->FindClass(jni, "java/lang/Runnable"), "run", "()V");
    return JNI_VERSION_1_8;
}

/* Not sooner, as the first environment in a JVM changes how it runs virtual threads. */
static void obtain_jvmti(void) {
    jvmtiCapabilities capabilities = {.can_retransform_classes = 1, .can_redefine_classes = 1};
    if (jvmti)
        return;
    pthread_rwlock_wrlock(&attach_lock);
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        (*jvmti)->AddCapabilities(jvmti, &capabilities) != JVMTI_ERROR_NONE)
        abort();
    pthread_rwlock_unlock(&attach_lock);
}

JNIEXPORT jboolean JNICALL Java_NativeStorms_redefine(JNIEnv *jni, jclass owner, jclass type,
                                                      jbyteArray array) {
    obtain_jvmti();
    jbyte *bytes = (*jni)->GetByteArrayElements(jni, array, NULL);
    jvmtiClassDefinition definition = {type, (*jni)->GetArrayLength(jni, array),
                                       (unsigned char *)bytes};
    jvmtiError error = (*jvmti)->RedefineClasses(jvmti, 1, &definition);
    (*jni)->ReleaseByteArrayElements(jni, array, bytes, JNI_ABORT);
    return error == JVMTI_ERROR_NONE;
}

JNIEXPORT void JNICALL Java_NativeStorms_retransform(JNIEnv *jni, jclass owner, jclass type) {
    (*jvmti)->RetransformClasses(jvmti, 1, &type);
}

JNIEXPORT void JNICALL Java_NativeStorms_callBack(JNIEnv *jni, jclass owner, jobject work) {
    (*jni)->CallVoidMethod(jni, work, run_method);
}

static void *attach_repeatedly(void *work) {
    for (int i = 0; i < ATTACHMENTS; i++) {
        JNIEnv *jni;
        JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "attached"};
        pthread_rwlock_rdlock(&attach_lock);
        jint status = (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&jni, &arguments);
        pthread_rwlock_unlock(&attach_lock);
        if (status != JNI_OK)
            break;
        (*jni)->CallVoidMethod(jni, work, run_method);
        (*jni)->ExceptionClear(jni);
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

static int start_threads(pthread_t *threads, int count, void *(*run)(void *), void *argument) {
    int started = 0;
    while (started < count && pthread_create(&threads[started], NULL, run, argument) == 0)
        started++;
    return started;
}

static void join_threads(const pthread_t *threads, int count) {
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

JNIEXPORT void JNICALL Java_NativeStorms_runAttached(JNIEnv *jni, jclass owner, jobject work,
                                                     jint count) {
    pthread_t threads[MAX_THREADS];
    jobject shared = (*jni)->NewGlobalRef(jni, work);
    join_threads(threads, start_threads(threads, count, attach_repeatedly, shared));
    (*jni)->DeleteGlobalRef(jni, shared);
}

static void *spin_in_malloc(void *unused) {
    for (size_t bytes = 1; is_loading; bytes = bytes * 7 % 200003) {
        void *volatile block = malloc(bytes);
        free(block);
    }
    return unused;
}

JNIEXPORT void JNICALL Java_NativeStorms_churnLibrary(JNIEnv *jni, jclass owner,
                                                      jstring java_path) {
    const char *path = (*jni)->GetStringUTFChars(jni, java_path, NULL);
    pthread_t threads[MAX_THREADS];
    is_loading = true;
    int count = start_threads(threads, 1, spin_in_malloc, NULL);
    for (int i = 0; i < LOADS; i++) {
        pthread_mutex_lock(&loader_lock);
        void *library = dlopen(path, RTLD_NOW);
        if (library) {
            ((void (*)(void))dlsym(library, "plugin_work"))();
            dlclose(library);
        }
        pthread_mutex_unlock(&loader_lock);
    }
    is_loading = false;
    join_threads(threads, count);
    (*jni)->ReleaseStringUTFChars(jni, java_path, path);
}

JNIEXPORT jboolean JNICALL Java_NativeStorms_fork(JNIEnv *jni, jclass owner,
                                                  jboolean runs_exit_handlers) {
    pthread_mutex_lock(&loader_lock);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        (runs_exit_handlers ? exit : _exit)(CHILD_STATUS);
    }
    pthread_mutex_unlock(&loader_lock);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return child < 0 || (WIFEXITED(status) && WEXITSTATUS(status) == CHILD_STATUS);
}

JNIEXPORT jlong JNICALL Java_NativeStorms_processCpuNanos(JNIEnv *jni, jclass owner) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000 + used.tv_nsec;
}

JNIEXPORT void JNICALL Java_NativeStorms_exit(JNIEnv *jni, jclass owner, jint status) {
    pthread_mutex_lock(&loader_lock);
    exit(status);
}
