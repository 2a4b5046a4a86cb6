#include "sample/alloc.h"

#include <pthread.h>

#include "jvm/events.h"
#include "jvm/features.h"
#include "jvm/reference.h"
#include "jvm/thread.h"
#include "os/clock.h"
#include "sample/budget.h"
#include "sample/capture.h"
#include "sample/follow.h"
#include "sample/lanes.h"
#include "sample/stack.h"
#include "sample/weight.h"

/* A thread that finds no room sleeps for 50 us, then twice as long each time: 0.2 s in all. */
#define FIRST_WAIT_NANOS 50000
#define MAX_WAITS 12

/* How often a thread that is left out comes by, to see whether it still is. */
#define LEFT_OUT_GAP_BYTES (4 * MIB)
#define JVM_DEFAULT_INTERVAL_BYTES (512 * KIB)

/* Reading a thread's CPU clock is a system call, so about one event in this many bytes is timed.
 * The time includes one such call, which stands in for the JVM's way to the callback and back. */
#define TIMED_EVERY_BYTES (16 * MIB)

static const jvmtiCapabilities capability = {.can_generate_sampled_object_alloc_events = 1};

static pthread_mutex_t sampler_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned sampler_users;
static HOT_DATA _Atomic int64_t recording_interval = CHOICE_LEFT_OUT;

bool alloc_acquire_sampler(jvmtiEnv *jvmti, JNIEnv *jni, const union event_callbacks *callbacks,
                           void (*complain)(const char *message), struct error *error) {
    pthread_mutex_lock(&sampler_lock);
    bool is_ours = sampler_users > 0 || !(*jvmti)->AddCapabilities(jvmti, &capability);
    if (is_ours && sampler_users == 0) {
        /* With 0 the JVM leaves each gap to us. */
        (*jvmti)->SetHeapSamplingInterval(jvmti, 0);
        features_probe_gaps(jvmti, jni, callbacks, complain);
        events_switch(jvmti, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, true);
    }
    sampler_users += is_ours;
    pthread_mutex_unlock(&sampler_lock);
    return is_ours ||
           error_set(error, "another agent holds the JVM's heap sampler, or the JVM has none");
}

/* The JVM's first threads then start with no gap to use up. */
void alloc_reserve_sampler(jvmtiEnv *jvmti) {
    if (!(*jvmti)->AddCapabilities(jvmti, &capability))
        (*jvmti)->SetHeapSamplingInterval(jvmti, 0);
}

void alloc_release_sampler(jvmtiEnv *jvmti) {
    pthread_mutex_lock(&sampler_lock);
    if (--sampler_users == 0) {
        events_switch(jvmti, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, false);
        (*jvmti)->SetHeapSamplingInterval(jvmti, JVM_DEFAULT_INTERVAL_BYTES);
        (*jvmti)->RelinquishCapabilities(jvmti, &capability);
    }
    pthread_mutex_unlock(&sampler_lock);
}

void alloc_set_interval(jvmtiEnv *jvmti, int64_t interval_bytes) {
    recording_interval = interval_bytes;
    if (!features.own_gaps && interval_bytes != CHOICE_LEFT_OUT)
        (*jvmti)->SetHeapSamplingInterval(jvmti, (jint)interval_bytes);
}

void alloc_replace_interval(uint64_t old_bytes, uint64_t new_bytes) {
    int64_t expected = (int64_t)old_bytes;
    atomic_compare_exchange_strong(&recording_interval, &expected, (int64_t)new_bytes);
}

ALWAYS_INLINE int64_t recorded_interval(const struct thread_record *record) {
    return choice_interval(record, atomic_load_explicit(&recording_interval, memory_order_relaxed));
}

/* A recording and a capture share the thread's one gap. Any interval is as right as another. */
ALWAYS_INLINE int64_t finer_interval(int64_t recorded, const struct capture *capture) {
    if (LIKELY(!capture))
        return recorded;
    int64_t captured = (int64_t)capture->interval_bytes;
    return recorded == CHOICE_LEFT_OUT ? captured : MIN(recorded, captured);
}

static COLD void restart_gap(struct thread_record *self, uint64_t from_bytes,
                             int64_t interval_bytes) {
    thread_count_add(self, THREAD_UNATTRIBUTED_BYTES,
                     thread_bytes_since(atomic_exchange(&self->resume_bytes, 0), from_bytes));
    uint64_t seed = self->gap.random
                        ? self->gap.random
                        : hash_word(clock_nanos(CLOCK_REALTIME), self->name_serial << 40);
    gap_init(&self->gap, seed, from_bytes, interval_bytes);
    self->has_gap = true;
}

/* Gaps have no memory, so drawing anew at any moment biases nothing. */
void alloc_follow_choice(struct thread_record *self, JNIEnv *jni) {
    if (!features.own_gaps || !sampler_users)
        return;
    int64_t interval = finer_interval(recorded_interval(self), thread_strand(self)->capture);
    if (interval == CHOICE_LEFT_OUT)
        self->has_gap = false;
    bool is_settled = self->has_gap && !self->resume_bytes;
    if (interval == CHOICE_LEFT_OUT ||
        (is_settled && (uint64_t)interval == self->gap.interval_bytes))
        return;
    restart_gap(self, thread_own_allocated_bytes(self), interval);
    gap_arm(&self->gap, jni);
}

void alloc_nudge(struct thread_record *record) {
    if (!features.own_gaps || !sampler_users)
        return;
    if (recorded_interval(record) == CHOICE_LEFT_OUT)
        return;
    uint64_t none = 0;
    if (!record->has_gap)
        atomic_compare_exchange_strong(&record->resume_bytes, &none,
                                       vm_thread_allocated_bytes_of_other(record->vm_thread) + 1);
    /* The one write to another thread's gap. If it is lost, or too soon, no count is wrong. */
    vm_thread_set_gap(record->vm_thread, 0);
}

void alloc_expect(struct thread_record *record) {
    if (features.own_gaps && choice_is_sampled(record))
        record->resume_bytes = record->bytes_at_start + 1;
}

void alloc_begin(struct thread_record *record, JNIEnv *jni) {
    if (!features.own_gaps || recorded_interval(record) == CHOICE_LEFT_OUT)
        return;
    if (!record->has_gap)
        alloc_expect(record);
    if (record == thread_self)
        alloc_follow_choice(record, jni);
    else
        alloc_nudge(record);
}

static COLD struct thread_record *meet_thread(JNIEnv *jni, jthread thread) {
    if (!features.thread_counters)
        return thread ? threads_on_start(jni, thread) : NULL;
    struct thread_record *self = threads_claim(jni);
    /* The JVM never announces some of its own, such as the service thread. */
    if (!self && features.own_gaps)
        vm_thread_set_gap(vm_thread_of(jni), LEFT_OUT_GAP_BYTES);
    return self;
}

static void leave_out(struct thread_record *self) {
    self->has_gap = false;
    if (!choice_is_sampled(self)) /* Or else a recording may be about to begin. */
        self->resume_bytes = 0;
    if (features.own_gaps)
        vm_thread_set_gap(self->vm_thread, LEFT_OUT_GAP_BYTES);
}

struct event {
    jvmtiEnv *jvmti;
    JNIEnv *jni;
    jthread thread;
    jobject object;
    jclass class;
    const char *virtual_name;
    struct record record;
};

static HOT bool try_sample(struct thread_record *self, struct event *event) {
    JNIEnv *jni = event->jni;
    uintptr_t klass = LIKELY(features.raw_fields)
                          ? (*jni)->GetLongField(jni, event->class, features.class_klass)
                          : 0;
    struct lane *lane = lane_acquire(&self->lane);
    if (!lane)
        return false;
    struct cache *cache = lane->trail.cache;
    struct record *record = &event->record;
    /* The class's slot arrives from memory while the stack is walked. */
    if (klass)
        __builtin_prefetch(cache_slot(cache, (uint32_t)klass_fingerprint(klass)));
    bool has_stack =
        stack_take(event->jvmti, jni, event->thread, self, &lane->trail, &record->flags);
    record->subject =
        klass ? site_of_klass(cache, klass) : reference_class(event->jvmti, cache, event->class);
    bool is_sent = has_stack && record->subject;
    if (is_sent) {
        follow_object(jni, event->object, &lane->trail, record);
        is_sent = lane_send(lane, record, self, (struct lane_name){.text = event->virtual_name});
        if (UNLIKELY(!is_sent))
            follow_release(jni, record->followed.reference);
    }
    if (!is_sent)
        trail_forget(&lane->trail);
    lane_release(lane);
    return is_sent;
}

static COLD void wait_for_room(struct thread_record *self, struct event *event) {
    struct weight weight = weight_of_sample(event->record.size, event->record.interval_bytes);
    for (int waits = 0; waits <= MAX_WAITS; waits++) {
        if (!lanes.is_drained) {
            thread_count_add(self, THREAD_UNATTRIBUTED_BYTES, (uint64_t)weight.bytes);
            return;
        }
        bell_ring(&lanes.bell);
        if (waits > 0)
            clock_sleep((int64_t)FIRST_WAIT_NANOS << (waits - 1));
        self->lane++;
        event->record.flags = 0;
        if (try_sample(self, event))
            return;
    }
    thread_count_add(self, THREAD_LOST_BYTES, (uint64_t)weight.bytes);
    thread_count_add(self, THREAD_LOST_SAMPLES, 1);
}

ALWAYS_INLINE void handle_event(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                jclass class, jlong size) {
    struct thread_record *self = thread_self;
    if (UNLIKELY(!self) && !(self = meet_thread(jni, thread)))
        return;
    thread_count_add(self, THREAD_ALLOC_EVENTS, 1);
    struct capture *capture = thread_strand(self)->capture;
    int64_t recorded = recorded_interval(self);
    int64_t wanted = finer_interval(recorded, capture);
    if (UNLIKELY(wanted == CHOICE_LEFT_OUT)) {
        leave_out(self);
        return;
    }
    uint64_t interval = MAX(recording_interval, 0);
    if (LIKELY(features.own_gaps)) {
        if (UNLIKELY(!self->has_gap || self->resume_bytes))
            restart_gap(self, thread_own_allocated_bytes(self) - size, wanted);
        struct gap_verdict verdict = gap_on_event(&self->gap, jni, object, size, wanted);
        if (UNLIKELY(verdict.missed_bytes) && recorded != CHOICE_LEFT_OUT)
            thread_count_add(self, THREAD_UNATTRIBUTED_BYTES, verdict.missed_bytes);
        if (!verdict.is_sample)
            return;
        interval = verdict.interval_bytes;
    }
    if (UNLIKELY(capture)) {
        capture_add(capture, jvmti, jni, thread, class, size, interval);
        if (recorded == CHOICE_LEFT_OUT)
            return;
    }
    char virtual_name[THREAD_NAME_BYTES];
    struct event event = {
        .jvmti = jvmti,
        .jni = jni,
        .thread = thread,
        .object = object,
        .class = class,
        .virtual_name = thread_check_name(self, jni, thread, virtual_name) ? virtual_name : NULL,
        .record = {.kind = RECORD_ALLOCATION, .size = size, .interval_bytes = interval},
    };
    follow_wait_if_held();
    if (UNLIKELY(!try_sample(self, &event)))
        wait_for_room(self, &event);
}

/* How many events this one is timed for, or 0. */
ALWAYS_INLINE double draw_timing(const struct thread_record *self) {
    if (UNLIKELY(!self))
        return 0;
    uint64_t interval = self->has_gap ? self->gap.interval_bytes : JVM_DEFAULT_INTERVAL_BYTES;
    uint64_t chance = MIN(MAX(interval, KIB), TIMED_EVERY_BYTES);
    uint64_t drawn = hash_word(self->gap.random, self->counts[THREAD_ALLOC_EVENTS]);
    return UNLIKELY(drawn % TIMED_EVERY_BYTES < chance) ? TIMED_EVERY_BYTES / (double)chance : 0;
}

HOT void JNICALL alloc_on_event(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                jclass class, jlong size) {
    activity_is_sampling = true;
    atomic_signal_fence(memory_order_seq_cst);
    double timed_for = draw_timing(thread_self);
    int64_t start_nanos = UNLIKELY(timed_for > 0) ? clock_nanos(CLOCK_THREAD_CPUTIME_ID) : 0;
    handle_event(jvmti, jni, thread, object, class, size);
    if (UNLIKELY(timed_for > 0))
        budget_charge(
            (int64_t)(timed_for * (double)(clock_nanos(CLOCK_THREAD_CPUTIME_ID) - start_nanos)));
    atomic_signal_fence(memory_order_seq_cst);
    activity_is_sampling = false;
}
