/* A record for each of the JVM's platform threads, from its start until the collector has taken its
 * totals. This module owns the records. Each function says who may call it. */
#pragma once

#include <jvmti.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "jvm/activity.h"
#include "jvm/thread.h"
#include "sample/gap.h"
#include "sample/strand.h"

/* With its terminator; longer names are cut. */
#define THREAD_NAME_BYTES 256

/* Weight that belongs to the thread but to no stack. Only the thread itself adds to these. */
enum thread_count {
    THREAD_ALLOC_EVENTS,
    THREAD_UNATTRIBUTED_BYTES,
    THREAD_LOST_BYTES,
    THREAD_LOST_SAMPLES,
    THREAD_LOST_CPU_NANOS,
    THREAD_CPU_NANOS, /* once it has ended */
    THREAD_COUNT_KINDS,
};

struct thread_record {
    /* For the thread itself. */
    struct gap gap;
    uint64_t name_stamp;
    uint32_t name_collections;
    uint32_t known_pauses;
    uint32_t lane;
    uintptr_t stack_base;
    _Atomic(struct strand *) strand; /* `platform`, or a mounted virtual thread's */
    struct strand platform;
    bool knows_strand; /* false until it is sure that no virtual thread is mounted unheard */
    uint32_t spare_frame_count;
    struct scope_frame *spare_frames;
    int64_t closed_cpu_nanos; /* of the scope that it closed last */

    /* Also for whoever switches its sampling. */
    _Atomic bool has_gap;
    _Atomic bool keeps_timer;   /* it is switched too often to stop its timer each time */
    _Atomic int64_t mounted_id; /* of its virtual thread, or 0 */
    _Atomic uint64_t
        resume_bytes; /* 1 more than its counter when it was switched on, until it knows */

    /* Never used twice in the process, and 0 while the name is being changed. */
    _Atomic uint64_t name_serial;
    _Atomic uint64_t counts[THREAD_COUNT_KINDS];
    _Atomic bool was_sampled; /* for CPU, since its name was last looked at */

    /* For sample/clocks.h. */
    struct thread_clock *clock;
    enum activity home;
    pid_t tid; /* 0 when unknown */

    /* For this module. */
    uintptr_t vm_thread; /* 0 without features.thread_counters, and once it has ended */
    uint64_t bytes_at_start, bytes_at_end;
    uint64_t counts_at_start[THREAD_COUNT_KINDS];
    jobject java_thread;
    struct thread_record *next, **link, *next_unclaimed;
    char name[THREAD_NAME_BYTES];
};

/* NULL in a thread that has no record, or has not claimed it yet. Safe in a signal handler. */
extern THREAD_LOCAL struct thread_record *thread_self;

ALWAYS_INLINE struct strand *thread_strand(const struct thread_record *record) {
    return atomic_load_explicit(&record->strand, memory_order_relaxed);
}

ALWAYS_INLINE uint64_t thread_own_allocated_bytes(struct thread_record *self) {
    return vm_thread_own_allocated_bytes(self->vm_thread, &self->known_pauses);
}

static inline uint64_t thread_bytes_since(uint64_t resume_bytes, uint64_t counter_bytes) {
    return resume_bytes && resume_bytes <= counter_bytes ? counter_bytes - (resume_bytes - 1) : 0;
}

static inline void thread_count_add(struct thread_record *self, enum thread_count kind,
                                    uint64_t amount) {
    uint64_t sum = atomic_load_explicit(&self->counts[kind], memory_order_relaxed) + amount;
    atomic_store_explicit(&self->counts[kind], sum, memory_order_relaxed);
}

/* Copies the name and returns its serial, which is 0 if it was changing. Safe in a signal handler.
 */
uint64_t thread_copy_name(const struct thread_record *record, char name[THREAD_NAME_BYTES]);

/* For JVM callbacks. */

/* Enables thread events, and gives a record to each thread that started before. */
void threads_follow(jvmtiEnv *jvmti, JNIEnv *jni);
/* Sets thread_self to an adopted record, if there is one. */
struct thread_record *threads_claim(JNIEnv *jni);
/* Returns the new thread_self; NULL if it was set before, or there is no memory. */
struct thread_record *threads_on_start(JNIEnv *jni, jthread thread);
/* `before_end` gets the caller's record, if it has one. */
void threads_on_end(JNIEnv *jni, void (*before_end)(struct thread_record *self));
/* No thread ends meanwhile, so `act` may call the JVM about it. */
void threads_for_each(JNIEnv *jni,
                      void (*act)(struct thread_record *record, JNIEnv *jni, void *context),
                      void *context);
void thread_refresh_name(struct thread_record *record, JNIEnv *jni);
/* These two read any Thread, a virtual one too. */
void thread_read_name(JNIEnv *jni, jthread thread, char name[THREAD_NAME_BYTES]);
int64_t thread_read_id(JNIEnv *jni, jthread thread);

/* Brings the caller's name up to date; it costs a few nanoseconds when nothing has changed. If
 * `thread` is a virtual thread with a name of its own, returns true and that name. */
bool thread_check_name(struct thread_record *self, JNIEnv *jni, jthread thread,
                       char virtual_name[THREAD_NAME_BYTES]);

/* Ordinary threads. None of these calls the JVM, or waits for a thread that does. */

/* Between these, a record that was running keeps its JavaThread. Be brief. */
void threads_hold(void);
void threads_release(void);

/* Tries a few of the newest threads' JavaThreads, until `attempt` returns true. Threads wait to
 * start and end meanwhile. */
void threads_try_newest(bool (*attempt)(uintptr_t vm_thread));

/* From now on, totals count from here or from each thread's start, and ended threads wait to be
 * reaped. */
void threads_begin_totals(bool is_from_now);
void threads_end_totals(void);

struct thread_totals {
    const char *name;
    enum activity home;
    int64_t allocated_bytes;
    int64_t counts[THREAD_COUNT_KINDS];
};

typedef void thread_visitor(void *context, const struct thread_totals *totals);

/* Visits the threads that have ended since the last call, and frees their records. */
void threads_reap(thread_visitor *visit, void *context);
/* Visits every record that has not been reaped. With `takes`, its totals then count from here. */
void threads_visit(bool takes, thread_visitor *visit, void *context);
