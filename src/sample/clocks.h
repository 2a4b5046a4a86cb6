/* The CPU clock and timer of every thread in the process, the JVM's own and native ones included.
 * This module owns the entries, and frees one only when its thread is gone, so a timer's signal can
 * carry a pointer to it. Nothing here calls the JVM.
 *
 * JVMTI announces Java threads. The rest are found by polling, which as a rule is one system call
 * for the number of threads and one for each unannounced thread's clock. */
#pragma once

#include <signal.h>

#include "jvm/activity.h"
#include "sample/threads.h"

struct thread_clock {
    /* For the signal handler. */
    _Atomic(struct thread_record *) java; /* NULL unless announced and not yet ended */
    _Atomic(enum activity) home;
    _Atomic int fired_timer; /* the last one whose signal came; ids are not reused for long */
    _Atomic bool is_parked;  /* its timer was stopped, as the thread is left out */
    struct choice choice;    /* by its name, while it is not announced */
    uint32_t lane;
    struct thread_kind kind;
    _Atomic int64_t weighed_nanos; /* by signals, since the thread was announced */

    /* For this module. */
    pid_t tid;
    int timer;
    int64_t announced_nanos; /* when the thread announced itself, or -1 */
    int64_t seen_nanos;      /* at the last poll */
    int64_t weighed_when_seen_nanos;
    int64_t accounted_nanos; /* already given out in totals */
    int name_reads_left;
    bool is_polled;
    struct thread_clock *next_in_bucket, *next_polled;
    char name[OS_THREAD_NAME_BYTES];
};

/* Ordinary threads. Timers raise this signal from now on, or none if it is 0. */
void clocks_set_signal(int signal_number);

/* Ordinary threads. Totals count from here, or else from the start of each thread. */
void clocks_begin_totals(bool is_from_now);

/* Safe in a signal handler. NULL unless one of our timers raised the signal. */
struct thread_clock *clock_of_signal(const siginfo_t *info);

/* For JVM callbacks. The thread need not be the caller. */
void clocks_announce(struct thread_record *record);
/* For one whose timer is parked, and that is sampled again. */
void clocks_resume(struct thread_record *record);
/* For the ending thread. Moves its CPU time so far into its record. */
void clocks_on_thread_end(struct thread_record *self);

/* For the collector. */

/* Finds new threads, and visits the totals of unannounced ones that have ended. */
void clocks_poll(thread_visitor *visit, void *context);
/* Visits every record that has not been reaped, and all CPU time that is in none, as of one moment.
 * With `takes`, totals then count from here. */
void clocks_visit(bool takes, thread_visitor *visit, void *context);
/* How many threads could get no timer. */
uint64_t clocks_failure_count(void);
