/* A library with a SIGSEGV handler of its own, which takes faults on one page and passes on the
 * rest. As an agent it installs that before jtally's guard; NativeStorms.java can do so after. */
#include <jni.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

static struct sigaction previous;
static char *page;
static atomic_bool is_installed;
static sigjmp_buf recovery; /* only one thread provokes */

static void on_fault(int number, siginfo_t *info, void *context) {
    if (info->si_addr == page)
        siglongjmp(recovery, 1);
    /* Under libjsig the JVM has seen the fault first, and this is its way to write a crash log. */
    if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, info, context);
    else
        sigaction(number, &previous, NULL);
}

static void install(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* In two calls, as another thread may fault before a single one has stored its result. */
    sigaction(SIGSEGV, NULL, &previous);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGSEGV, &action, NULL);
    is_installed = true;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    install();
    return JNI_OK;
}

JNIEXPORT void JNICALL Java_NativeStorms_installHandler(JNIEnv *jni, jclass owner) {
    install();
}

JNIEXPORT jboolean JNICALL Java_NativeStorms_provokeHandler(JNIEnv *jni, jclass owner) {
    if (!is_installed || sigsetjmp(recovery, true))
        return true;
    *(volatile char *)page = 1;
    return false;
}
