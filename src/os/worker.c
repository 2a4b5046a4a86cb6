#include "os/worker.h"

#include <errno.h>
#include <signal.h>

bool worker_start(const char *name, void *(*run)(void *), void *argument, pthread_t *joinable,
                  struct error *error) {
    sigset_t blocked;
    sigset_t original;
    sigfillset(&blocked);
    /* A blocked fault would kill the process without a word. So would a breakpoint that another
     * profiler has put in the JVM, or a trap of seccomp. And these threads are sampled too. */
    const int allowed[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF};
    for (size_t i = 0; i < ARRAY_LENGTH(allowed); i++)
        sigdelset(&blocked, allowed[i]);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &original);
    int failure = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    if (failure) {
        errno = failure;
        return error_set_errno(error, "cannot start the thread %s", name);
    }
    pthread_setname_np(thread, name);
    if (joinable)
        *joinable = thread;
    else
        pthread_detach(thread);
    return true;
}
