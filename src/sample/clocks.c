#include "sample/clocks.h"

#include <pthread.h>

#include "base/memory.h"
#include "jvm/names.h"
#include "os/clock.h"
#include "os/tasks.h"
#include "os/thread_timer.h"
#include "sample/choice.h"
#include "sample/short_threads.h"

#define BUCKETS 1024

/* Marks the pointers that our signals carry, in bits that no address uses. */
#define POINTER_TAG ((uintptr_t)0x6a74 << 48)
#define TAG_MASK ((uintptr_t)0xffff << 48)

/* Polling many threads may take this share of a core, but never waits longer than the limit. */
#define POLL_COST_FACTOR 1000
#define FEW_THREADS 256
#define MAX_POLL_WAIT_NANOS (2 * NANOS_PER_SECOND)

/* A new thread has its parent's name for a moment. */
#define NAME_READS 3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_clock *buckets[BUCKETS];
static struct thread_clock *polled; /* those that will not tell us when they end */
static _Atomic int clock_count;
static int timer_signal;
static _Atomic uint64_t failure_count;

struct thread_clock *clock_of_signal(const siginfo_t *info) {
    uintptr_t value = (uintptr_t)info->si_value.sival_ptr;
    bool is_ours = info->si_code == SI_TIMER && (value & TAG_MASK) == POINTER_TAG;
    return is_ours ? (struct thread_clock *)(value & ~TAG_MASK) : NULL;
}

/* The first signal comes on the first tick that finds the thread running; see sample/cpu.c. */
static void restart_timer(struct thread_clock *clock) {
    thread_timer_delete(clock->timer);
    clock->timer = THREAD_TIMER_NONE;
    clock->is_parked = false;
    if (!timer_signal)
        return;
    clock->timer = thread_timer_create(clock->tid, timer_signal, (uintptr_t)clock | POINTER_TAG);
    if (clock->timer != THREAD_TIMER_NONE)
        thread_timer_set(clock->timer, 1, 0);
    else if (clock_nanos(thread_cpu_clock(clock->tid)) >= 0)
        failure_count++;
}

void clocks_set_signal(int signal_number) {
    pthread_mutex_lock(&lock);
    timer_signal = signal_number;
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct thread_clock *clock = buckets[i]; clock; clock = clock->next_in_bucket)
            restart_timer(clock);
    pthread_mutex_unlock(&lock);
}

static struct thread_clock **find_link(pid_t tid) {
    struct thread_clock **link = &buckets[(unsigned)tid % BUCKETS];
    while (*link && (*link)->tid != tid)
        link = &(*link)->next_in_bucket;
    return link;
}

static struct thread_clock *create_clock(pid_t tid, struct thread_record *java) {
    struct thread_clock *clock = memory_allocate(sizeof *clock);
    if (!clock)
        return NULL;
    *clock = (struct thread_clock){
        .tid = tid, .timer = THREAD_TIMER_NONE, .fired_timer = THREAD_TIMER_NONE, .java = java};
    *find_link(tid) = clock;
    clock_count++;
    restart_timer(clock);
    return clock;
}

static void start_polling(struct thread_clock *clock) {
    if (clock->home != ACTIVITY_PROFILER)
        clock->home = ACTIVITY_NATIVE;
    clock->name_reads_left = NAME_READS;
    if (clock->is_polled)
        return;
    clock->is_polled = true;
    clock->next_polled = polled;
    polled = clock;
}

void clocks_announce(struct thread_record *record) {
    pid_t tid = record->tid;
    int64_t own_nanos = record == thread_self ? clock_nanos(CLOCK_THREAD_CPUTIME_ID) : -1;
    pthread_mutex_lock(&lock);
    struct thread_clock *clock = *find_link(tid);
    if (!clock) {
        clock = create_clock(tid, record);
    } else if (clock_nanos(thread_cpu_clock(tid)) < clock->seen_nanos) {
        /* The id has passed to a new thread since the last poll. */
        clock->seen_nanos = clock->accounted_nanos = 0;
        restart_timer(clock);
    }
    if (clock) {
        if (clock->is_parked)
            restart_timer(clock);
        clock->home = record == thread_self && activity_is_ours ? ACTIVITY_PROFILER : ACTIVITY_JAVA;
        clock->announced_nanos = own_nanos;
        clock->weighed_nanos = 0;
        clock->java = record;
    }
    record->clock = clock;
    pthread_mutex_unlock(&lock);
}

void clocks_resume(struct thread_record *record) {
    pthread_mutex_lock(&lock);
    if (record->clock)
        restart_timer(record->clock);
    pthread_mutex_unlock(&lock);
}

/* The timer runs on, for the thread's last steps and in case it has only detached. */
void clocks_on_thread_end(struct thread_record *self) {
    int64_t nanos = self->clock ? clock_nanos(CLOCK_THREAD_CPUTIME_ID) : 0;
    pthread_mutex_lock(&lock);
    struct thread_clock *clock = self->clock;
    if (clock) {
        self->home = clock->home;
        if (timer_signal && clock->announced_nanos >= 0 && !self->keeps_timer &&
            choice_is_sampled(self))
            short_threads_note_end(self, clock->weighed_nanos, nanos - clock->announced_nanos,
                                   thread_timer_tick_nanos());
        thread_count_add(self, THREAD_CPU_NANOS, MAX(nanos - clock->accounted_nanos, 0));
        clock->seen_nanos = clock->accounted_nanos = nanos;
        clock->choice.sampling = choice_is_sampled(self) ? CHOICE_ON : CHOICE_OFF;
        clock->java = NULL;
        self->clock = NULL;
        start_polling(clock);
    }
    pthread_mutex_unlock(&lock);
}

static void read_name(struct thread_clock *clock) {
    task_read_name(clock->tid, clock->name);
    enum activity home = activity_by_name(clock->name);
    /* The handler knows better: it sees what the thread is. */
    if (clock->fired_timer == THREAD_TIMER_NONE)
        clock->home = home;
    names_repair(clock->name);
    if (choice_match(clock->name, &clock->choice) && clock->is_parked)
        restart_timer(clock);
}

/* False when the thread is gone. */
static bool read_clock(struct thread_clock *clock) {
    int64_t nanos = clock_nanos(thread_cpu_clock(clock->tid));
    if (nanos < clock->seen_nanos)
        return false;
    if (!clock->java && clock->name_reads_left > 0) {
        clock->name_reads_left--;
        read_name(clock);
    }
    clock->seen_nanos = nanos;
    clock->weighed_when_seen_nanos = clock->weighed_nanos;
    return true;
}

static void visit_clock(const struct thread_clock *clock, thread_visitor *visit, void *context) {
    char name[THREAD_NAME_BYTES];
    const struct thread_record *java = clock->java;
    if (java)
        thread_copy_name(java, name);
    struct thread_totals totals = {.name = java ? name : clock->name, .home = clock->home};
    totals.counts[THREAD_CPU_NANOS] = clock->seen_nanos - clock->accounted_nanos;
    if (totals.counts[THREAD_CPU_NANOS])
        visit(context, &totals);
}

enum poll_reach {
    POLL_ENDED,   /* Java threads that have ended since the last time */
    POLL_CHANGED, /* all but the JVM's collectors and the like, while they are idle */
    POLL_ALL
};

static bool is_within(const struct thread_clock *clock, enum poll_reach reach) {
    if (reach == POLL_ENDED)
        return clock->name_reads_left == NAME_READS;
    /* These end only as the JVM exits, but then some do so before the last file is written. */
    bool lasts = clock->home == ACTIVITY_GC || clock->home == ACTIVITY_VM;
    bool is_idle = !clock->is_parked && clock->timer != THREAD_TIMER_NONE &&
                   clock->weighed_nanos == clock->weighed_when_seen_nanos;
    return reach == POLL_ALL || clock->name_reads_left > 0 || !lasts || !is_idle;
}

/* The lock is dropped between threads, so that none waits long to start; only this function
 * shortens the list. */
static void poll_clocks(enum poll_reach reach, thread_visitor *visit, void *context) {
    pthread_mutex_lock(&lock);
    struct thread_clock *next = polled;
    polled = NULL;
    for (struct thread_clock *clock; (clock = next);) {
        next = clock->next_polled;
        bool is_skipped = !is_within(clock, reach);
        if (clock->java) {
            clock->is_polled = false;
        } else if (is_skipped || read_clock(clock)) {
            clock->next_polled = polled;
            polled = clock;
        } else {
            visit_clock(clock, visit, context);
            *find_link(clock->tid) = clock->next_in_bucket;
            clock_count--;
            pthread_mutex_unlock(&lock);
            thread_timer_delete(clock->timer);
            memory_free(clock);
            pthread_mutex_lock(&lock);
        }
    }
    pthread_mutex_unlock(&lock);
}

static void discover(pid_t tid) {
    pthread_mutex_lock(&lock);
    struct thread_clock *clock = *find_link(tid) ? NULL : create_clock(tid, NULL);
    if (clock) {
        start_polling(clock);
        read_clock(clock);
    }
    pthread_mutex_unlock(&lock);
}

static void discover_new_threads(void) {
    if (tasks_count() != clock_count)
        tasks_visit(discover);
}

void clocks_poll(thread_visitor *visit, void *context) {
    static int64_t due_nanos;
    poll_clocks(POLL_ENDED, visit, context);
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    if (now_nanos < due_nanos)
        return;
    int64_t cost_nanos = -clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    int task_count = tasks_count();
    poll_clocks(task_count < clock_count ? POLL_ALL : POLL_CHANGED, visit, context);
    if (task_count != clock_count)
        tasks_visit(discover);
    cost_nanos += clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    if (clock_count >= FEW_THREADS)
        due_nanos = now_nanos + MIN(cost_nanos * POLL_COST_FACTOR, MAX_POLL_WAIT_NANOS);
}

void clocks_begin_totals(bool is_from_now) {
    failure_count = 0;
    short_threads_forget();
    if (!is_from_now)
        return;
    discover_new_threads();
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct thread_clock *clock = buckets[i]; clock; clock = clock->next_in_bucket) {
            clock->name_reads_left = MAX(clock->name_reads_left, 1);
            read_clock(clock);
            clock->accounted_nanos = clock->seen_nanos;
        }
    }
    pthread_mutex_unlock(&lock);
}

void clocks_visit(bool takes, thread_visitor *visit, void *context) {
    discover_new_threads();
    pthread_mutex_lock(&lock);
    threads_visit(takes, visit, context);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct thread_clock *clock = buckets[i]; clock; clock = clock->next_in_bucket) {
            read_clock(clock);
            visit_clock(clock, visit, context);
            if (takes)
                clock->accounted_nanos = clock->seen_nanos;
        }
    }
    pthread_mutex_unlock(&lock);
}

uint64_t clocks_failure_count(void) {
    return failure_count;
}
