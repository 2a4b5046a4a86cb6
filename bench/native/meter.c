/* Adds up the CPU time that a profiler's own code takes, which is far less noisy than the time of
 * the process. Preload it, and name it as an agent on both sides of the profiler:
 *
 *   -agentpath:libmeter.so=PROFILER -agentpath:PROFILER -agentpath:libmeter.so
 *
 * It times the loading between those, the profiler's JVMTI callbacks, its threads and the handler
 * of SIGPROF, and prints the totals at exit. Threads' CPU clocks leave preemption out. Each call's
 * time includes one read of the clock, and the least that a read takes is subtracted. */
#include <dlfcn.h>
#include <jvmti.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "os/clock.h"

#define MAX_THREADS 64
#define CALLBACK_COUNT (sizeof(jvmtiEventCallbacks) / sizeof(void *))

struct part {
    atomic_llong calls, nanos;
};

static struct part loading, callbacks, threads, signals;
static char profiler_path[4096];

static int64_t own_nanos(void) {
    return clock_nanos(CLOCK_THREAD_CPUTIME_ID);
}

static void charge(struct part *part, int64_t nanos) {
    part->nanos += nanos;
    part->calls++;
}

static void (*_Atomic handler)(int, siginfo_t *, void *);

static void time_handler(int number, siginfo_t *info, void *context) {
    int64_t start_nanos = own_nanos();
    handler(number, info, context);
    charge(&signals, own_nanos() - start_nanos);
}

int install(int number, const struct sigaction *action,
            struct sigaction *previous) __asm__("sigaction");

/* The handler's owner still finds its own function when it asks what is installed. */
EXPORTED int install(int number, const struct sigaction *action, struct sigaction *previous) {
    static __typeof__(install) *libc_install;
    if (!libc_install)
        *(void **)&libc_install = dlsym(RTLD_NEXT, "sigaction");
    __typeof__(handler) previous_handler = handler;
    struct sigaction timed;
    if (number == SIGPROF && action && (action->sa_flags & SA_SIGINFO)) {
        handler = action->sa_sigaction;
        timed = *action;
        timed.sa_sigaction = time_handler;
        action = &timed;
    }
    int result = libc_install(number, action, previous);
    if (result == 0 && previous && previous->sa_sigaction == time_handler)
        previous->sa_sigaction = previous_handler;
    return result;
}

static struct metered_thread {
    void *(*run)(void *);
    void *argument;
    _Atomic clockid_t clock; /* 0 unless it is running */
} metered_threads[MAX_THREADS];
static atomic_int metered_count;

static void charge_thread(struct metered_thread *thread) {
    clockid_t clock = atomic_exchange(&thread->clock, 0);
    if (clock)
        charge(&threads, clock_nanos(clock));
}

static void *time_thread(void *argument) {
    struct metered_thread *thread = argument;
    clockid_t clock;
    pthread_getcpuclockid(pthread_self(), &clock);
    thread->clock = clock;
    void *result = thread->run(thread->argument);
    charge_thread(thread);
    return result;
}

int create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *),
           void *argument) __asm__("pthread_create");

EXPORTED int create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *argument) {
    __typeof__(create) *libc_create;
    *(void **)&libc_create = dlsym(RTLD_NEXT, "pthread_create");
    Dl_info where;
    if (!dladdr((void *)run, &where) || strcmp(where.dli_fname, profiler_path) != 0)
        return libc_create(id, attributes, run, argument);
    struct metered_thread *thread = &metered_threads[metered_count++ % MAX_THREADS];
    *thread = (struct metered_thread){.run = run, .argument = argument};
    return libc_create(id, attributes, time_thread, thread);
}

/* No event has more than ten arguments, or one that is passed as a float. */
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j
typedef void callback(PARAMETERS);

static callback *_Atomic originals[CALLBACK_COUNT];
static THREAD_LOCAL bool is_in_callback;

static void time_callback(size_t index, PARAMETERS) {
    if (is_in_callback) {
        originals[index](ARGUMENTS);
        return;
    }
    is_in_callback = true;
    int64_t start_nanos = own_nanos();
    originals[index](ARGUMENTS);
    charge(&callbacks, own_nanos() - start_nanos);
    is_in_callback = false;
}

#define EIGHT(each, first)                                                                         \
    each(first##0) each(first##1) each(first##2) each(first##3) each(first##4) each(first##5)      \
        each(first##6) each(first##7)
#define IN_OCTAL(each)                                                                             \
    EIGHT(each, 0) EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03) EIGHT(each, 04)
#define DEFINE_TIMED(index)                                                                        \
    static void timed_##index(PARAMETERS) {                                                        \
        time_callback(index, ARGUMENTS);                                                           \
    }
#define NAME_TIMED(index) timed_##index,
IN_OCTAL(DEFINE_TIMED)
static callback *const timed_callbacks[] = {IN_OCTAL(NAME_TIMED)};
_Static_assert(CALLBACK_COUNT <= ARRAY_LENGTH(timed_callbacks), "one for each event");

static jvmtiError (*jvm_set_callbacks)(jvmtiEnv *, const jvmtiEventCallbacks *, jint);

static jvmtiError set_callbacks(jvmtiEnv *jvmti, const jvmtiEventCallbacks *wanted, jint bytes) {
    callback *given[ARRAY_LENGTH(timed_callbacks)] = {0};
    bytes = wanted ? MIN(bytes, (jint)sizeof given) : 0;
    if (wanted)
        memcpy((void *)given, wanted, bytes);
    for (size_t i = 0; i < CALLBACK_COUNT; i++) {
        if (given[i]) {
            originals[i] = given[i];
            given[i] = timed_callbacks[i];
        }
    }
    return jvm_set_callbacks(jvmti, (jvmtiEventCallbacks *)given, bytes);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    static int64_t start_nanos;
    if (start_nanos) {
        charge(&loading, own_nanos() - start_nanos);
        return JNI_OK;
    }
    snprintf(profiler_path, sizeof profiler_path, "%s", options);
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return JNI_ERR;
    /* All environments share the table. */
    struct jvmtiInterface_1_ *functions = (struct jvmtiInterface_1_ *)*jvmti;
    jvm_set_callbacks = functions->SetEventCallbacks;
    functions->SetEventCallbacks = set_callbacks;
    start_nanos = own_nanos();
    return JNI_OK;
}

static void print_part(const char *name, const struct part *part) {
    int64_t read_nanos = INT64_MAX;
    for (int i = 0; i < 100; i++) {
        int64_t start_nanos = own_nanos();
        int64_t nanos = own_nanos() - start_nanos;
        read_nanos = MIN(read_nanos, nanos);
    }
    printf("meter %s %lld calls %lld nanos\n", name, (long long)part->calls,
           (long long)(part->nanos - part->calls * read_nanos));
}

__attribute__((destructor)) static void print_totals(void) {
    if (!loading.calls)
        return;
    for (size_t i = 0; i < MAX_THREADS; i++)
        charge_thread(&metered_threads[i]);
    print_part("loading", &loading);
    print_part("callbacks", &callbacks);
    print_part("threads", &threads);
    print_part("handler", &signals);
}
