#include "sample/cpu.h"

#include <errno.h>
#include <string.h>

#include "base/random.h"
#include "jvm/features.h"
#include "jvm/interrupted.h"
#include "jvm/vmstructs.h"
#include "os/clock.h"
#include "os/guard.h"
#include "os/registers.h"
#include "os/thread_timer.h"
#include "sample/choice.h"
#include "sample/clocks.h"
#include "sample/lanes.h"
#include "sample/short_threads.h"
#include "sample/stack.h"

static struct {
    _Atomic int64_t interval_nanos; /* 0 when stopped */
    int64_t tick_nanos;
    _Atomic bool is_guarded;
    _Atomic uint64_t lost_samples;
    int signal_number;
    void (*complain)(const char *message);
} cpu HOT_DATA;

/* The kernel notices an expired timer half a tick late on average, so a periodic one misses that
 * much of every thread, and all of a thread that lives for a millisecond. So the first signal comes
 * on the first tick that finds the thread running, and stands for one tick. From there a period
 * with a random phase is unbiased for any length of life; docs/sampling.md shows why. */
static int64_t weigh_signal(struct thread_clock *clock, const siginfo_t *info,
                            int64_t interval_nanos) {
    bool is_first = clock->fired_timer != info->si_timerid;
    int64_t nanos = is_first ? cpu.tick_nanos : interval_nanos * (1 + (int64_t)info->si_overrun);
    clock->weighed_nanos += nanos;
    if (LIKELY(!is_first))
        return nanos;
    clock->fired_timer = info->si_timerid;
    uint64_t seed = clock_nanos(CLOCK_MONOTONIC);
    thread_timer_set(info->si_timerid, 1 + (int64_t)(random_next(&seed) % interval_nanos),
                     interval_nanos);
    const struct thread_record *java = clock->java;
    return java && choice_is_sampled(java) ? nanos + short_threads_settle(java, nanos) : nanos;
}

struct sample {
    struct doing doing;
    struct cache *cache;
    struct record record;
};

static HOT void describe_jvm_work(void *argument) {
    struct sample *sample = argument;
    if (sample->doing.is_vm_thread) {
        sample->record.vm_operation = activity_vm_operation();
        return;
    }
    uint32_t compile_id;
    uintptr_t method =
        activity_compiled_method(sample->doing.vm_thread, &sample->record.tier, &compile_id);
    if (method)
        sample->record.subject = site_of_compilation(sample->cache, method, compile_id);
}

static HOT bool take_stack(struct sample *sample, struct trail *trail, const ucontext_t *context) {
    const struct doing *doing = &sample->doing;
    uintptr_t sp = registers_get(context, REGISTER_SP);
    /* Without a known base, unwind tables end the walk and the guard bounds it. */
    uintptr_t base = doing->vm_thread ? peek_word(doing->vm_thread + layout.thread.stack_base) : 0;
    bool can_walk_java = doing->runs_java && base > sp && stack_walker_is_trusted();
    struct walk walk = {
        .trail = trail,
        .stack_low = sp - RED_ZONE_BYTES,
        .stack_base = base > sp ? base : sp + GIB,
        .runs_java = doing->runs_java,
    };
    enum walk_result result = WALK_STUCK;
    trail_begin(trail);
    if (cpu.is_guarded && guard_is_usable_in(context)) {
        if (features.activities &&
            (doing->is_vm_thread || (doing->is_compiler && features.metadata)) &&
            !guard_run(describe_jvm_work, sample))
            sample->record.subject = NULL;
        result = walk_interrupted(&walk, context, can_walk_java ? doing->vm_thread : 0);
    }
    return stack_finish(trail, result, walk.reached_java_root ? base : 0, &sample->record.flags);
}

static bool send_sample(struct thread_clock *clock, struct thread_record *java,
                        struct sample *sample, const ucontext_t *context) {
    struct lane *lane = lane_acquire(java ? &java->lane : &clock->lane);
    if (!lane)
        return false;
    sample->cache = lane->trail.cache;
    struct lane_name name = {clock->kind.name, clock->kind.name_hash | LANE_NAME_IS_HASHED};
    bool is_sent = take_stack(sample, &lane->trail, context) &&
                   lane_send(lane, &sample->record, java, java ? (struct lane_name){0} : name);
    if (!is_sent)
        trail_forget(&lane->trail);
    lane_release(lane);
    return is_sent;
}

static HOT __attribute__((noinline)) void take_sample(struct thread_clock *clock, int64_t nanos,
                                                      const ucontext_t *context) {
    struct thread_record *java = clock->java;
    struct sample sample;
    activity_of_self(java ? java->vm_thread : 0, &clock->kind, &sample.doing);
    clock->home = sample.doing.home;
    sample.record = (struct record){
        .kind = RECORD_CPU,
        .activity = sample.doing.activity,
        .home = sample.doing.home,
        .nanos = nanos,
    };
    if (java)
        atomic_store_explicit(&java->was_sampled, true, memory_order_relaxed);
    if (LIKELY(send_sample(clock, java, &sample, context)))
        return;
    bell_ring(&lanes.bell);
    if (java)
        thread_count_add(java, THREAD_LOST_CPU_NANOS, nanos);
    cpu.lost_samples++;
}

static HOT bool is_chosen(const struct thread_clock *clock) {
    const struct thread_record *java = clock->java;
    return java ? choice_is_sampled(java) : clock->choice.sampling != CHOICE_OFF;
}

/* A thread that is left out stops its own timer, unless it is switched back and forth: restarts
 * that depend on where the ticks fell would bias it. Whoever switches it on replaces a parked
 * timer. */
static void park(struct thread_clock *clock, int timer) {
    const struct thread_record *java = clock->java;
    if (java && java->keeps_timer)
        return;
    clock->is_parked = true;
    if (!is_chosen(clock))
        thread_timer_set(timer, 0, 0);
}

/* An alternate stack may be as small as the kernel's own frame. We need room for our frames and, if
 * a walk faults, for two more of the kernel's. */
static bool has_stack_room(const ucontext_t *context) {
    enum {
        NEEDED_BYTES = 20 * KIB
    };
    uintptr_t left = registers_current_sp() - (uintptr_t)context->uc_stack.ss_sp;
    return left >= context->uc_stack.ss_size || left >= NEEDED_BYTES;
}

static HOT void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    struct thread_clock *clock = info ? clock_of_signal(info) : NULL;
    int64_t interval_nanos = cpu.interval_nanos;
    if (!clock || !interval_nanos)
        return;
    int saved_errno = errno;
    int64_t nanos = weigh_signal(clock, info, interval_nanos);
    if (UNLIKELY(!is_chosen(clock)))
        park(clock, info->si_timerid);
    else if (LIKELY(has_stack_room(context)))
        take_sample(clock, nanos, context);
    else
        cpu.lost_samples++;
    errno = saved_errno;
}

static bool is_ours(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

/* Our handler is never removed: a signal still on its way would end the process. */
static bool take_signal(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 ||
        (action.sa_sigaction != on_signal && action.sa_handler != SIG_DFL &&
         action.sa_handler != SIG_IGN))
        return false;
    /* A Go library runs on stacks of a few KiB, and gives its threads an alternate one for signals.
     */
    action = (struct sigaction){.sa_sigaction = on_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    return sigaction(number, &action, NULL) == 0;
}

/* The JDK uses the highest real-time signals, and most other code the lowest. */
static bool choose_signal(bool may_take_sigprof, struct error *error) {
    cpu.signal_number = may_take_sigprof && take_signal(SIGPROF) ? SIGPROF : 0;
    for (int number = SIGRTMIN + 12; !cpu.signal_number && number < SIGRTMAX - 4; number++)
        if (take_signal(number))
            cpu.signal_number = number;
    clocks_set_signal(cpu.signal_number);
    if (!cpu.signal_number)
        return error_set(error, "other code handles SIGPROF and every real-time signal");
    if (cpu.signal_number != SIGPROF) {
        error_set(error, "other code uses SIGPROF and keeps it; CPU samples use signal %d instead",
                  cpu.signal_number);
        cpu.complain(error->message);
    }
    return true;
}

static void install_guard(void) {
    struct error error;
    cpu.is_guarded = guard_install(&error);
    if (!cpu.is_guarded) {
        error_prefix(&error, "CPU samples have no stacks from now on");
        cpu.complain(error.message);
    }
}

/* -Xcheck:jni would take the guard for a bug and fill the application's output with a report. The
 * JVM itself drops that check when handlers are chained through libjsig. */
static void excuse_guard(void) {
    if (!vmstructs_flag_is_on("CheckJNICalls"))
        return;
    struct symbols symbols = {0};
    bool *checks_signals = (bool *)vmstructs_private_symbol(&symbols, "_ZL13check_signals");
    symbols_deinit(&symbols);
    if (checks_signals)
        *checks_signals = false;
}

bool cpu_start(int64_t interval_nanos, void (*complain)(const char *message), struct error *error) {
    cpu.complain = complain;
    cpu.lost_samples = 0;
    cpu.tick_nanos = thread_timer_tick_nanos();
    libraries_refresh();
    native_site_find_jvm();
    excuse_guard();
    install_guard();
    cpu.interval_nanos = interval_nanos;
    return choose_signal(true, error);
}

void cpu_stop(void) {
    cpu.interval_nanos = 0;
    cpu.signal_number = 0;
    clocks_set_signal(0);
}

void cpu_watch(void) {
    if (!cpu.signal_number)
        return;
    libraries_refresh();
    if (cpu.is_guarded && !guard_is_intact())
        install_guard();
    struct error error;
    if (!is_ours(cpu.signal_number) && !choose_signal(false, &error)) {
        error_prefix(&error, "CPU sampling has stopped");
        cpu.complain(error.message);
    }
}

uint64_t cpu_lost_sample_count(void) {
    return cpu.lost_samples;
}
