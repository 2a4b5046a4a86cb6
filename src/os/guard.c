#include "os/guard.h"

#include "os/registers.h"
#include "os/unwind.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#define LAYER_COUNT 4
#define MAX_INSPECTED_FRAMES 256

/* glibc's second name for sigaction. A preloaded libjsig takes over the first, and would file our
 * handler behind the JVM's, which takes some wild addresses for stack overflows of its own. */
int libc_sigaction(int number, const struct sigaction *action,
                   struct sigaction *previous) __asm__("__sigaction");

struct guard {
    void *jump_buffer[5];
    uintptr_t sp;
    struct guard *outer;
};

struct inspection {
    const ucontext_t *fault;
    uintptr_t guard_sp;
    bool found_handler;
};

static const int fault_signals[] = {SIGSEGV, SIGBUS};

static THREAD_LOCAL struct guard *innermost;
static THREAD_LOCAL bool is_inspecting;

/* A handler that displaces ours usually passes on to ours what it does not want. Were we to go in
 * front of it with the same function, such a signal would circle between the two for ever. So each
 * installation is a layer, with an entry point and a successor of its own, and the chain stays a
 * line: layer 1, the newcomer, layer 0, the JVM. */
static struct sigaction successors[ARRAY_LENGTH(fault_signals)][LAYER_COUNT];
static unsigned used_layers[ARRAY_LENGTH(fault_signals)];

bool guard_run(void (*body)(void *), void *argument) {
    /* The compiler does not know that a load may jump, so the body must stay a call. */
    __asm__("" : "+r"(body));
    struct guard guard;
    guard.outer = innermost;
    guard.sp = registers_current_sp();
    if (__builtin_setjmp(guard.jump_buffer))
        return false;
    atomic_signal_fence(memory_order_seq_cst);
    innermost = &guard;
    atomic_signal_fence(memory_order_seq_cst);
    body(argument);
    atomic_signal_fence(memory_order_seq_cst);
    innermost = guard.outer;
    return true;
}

static void leave_body(void *guard) {
    __builtin_longjmp(((struct guard *)guard)->jump_buffer, 1);
}

static void look_for_handler(void *argument) {
    struct inspection *inspection = argument;
    struct native_frame frame = unwind_frame_of(inspection->fault);
    struct stack_bounds stack = {frame.sp, inspection->guard_sp};
    for (int i = 0; i < MAX_INSPECTED_FRAMES && !inspection->found_handler; i++) {
        library_location function;
        if (frame.sp >= stack.high || unwind_step(&frame, &stack, &function) != UNWIND_STEPPED)
            return;
        inspection->found_handler = frame.context != NULL;
    }
}

/* A fault is somebody else's if a signal frame lies between it and the guard. Only unwinding tells:
 * a search of the stack would also find the dead frames of earlier signals. When in doubt the fault
 * is ours, since passing on one of ours ends the process. */
COLD static bool is_fault_of_body(const struct guard *guard, const ucontext_t *fault) {
    if (is_inspecting)
        return true;
    if (registers_get(fault, REGISTER_SP) > guard->sp)
        return false;

    /* The unwinder may fault as well, and no other handler may run while any fault is forgiven. */
    sigset_t all_but_faults;
    sigset_t mask;
    sigfillset(&all_but_faults);
    sigdelset(&all_but_faults, SIGSEGV);
    sigdelset(&all_but_faults, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all_but_faults, &mask);
    is_inspecting = true;
    struct inspection inspection = {.fault = fault, .guard_sp = guard->sp};
    bool is_foreign = guard_run(look_for_handler, &inspection) && inspection.found_handler;
    is_inspecting = false;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return !is_foreign;
}

/* As opposed to a signal that was sent, or a warning of bad memory that nobody has touched yet. */
static bool is_fault(int number, const siginfo_t *info) {
    return info->si_code > 0 && !(number == SIGBUS && info->si_code == BUS_MCEERR_AO);
}

static bool has_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* A fault cannot be ignored. It recurs on return, so the core dump shows the true place. */
COLD static void act_as_kernel(bool is_ignored, int number, const siginfo_t *info) {
    if (is_ignored && !is_fault(number, info))
        return;
    static const struct sigaction default_action = {.sa_handler = SIG_DFL};
    libc_sigaction(number, &default_action, NULL);
    if (!is_fault(number, info))
        (void)raise(number);
}

static void handle(unsigned layer, int number, siginfo_t *info, void *context) {
    struct guard *guard = innermost;
    if (UNLIKELY(guard) && is_fault(number, info) && is_fault_of_body(guard, context)) {
#ifdef __SANITIZE_ADDRESS__
        __asan_handle_no_return();
#endif
        /* Leaving through the kernel restores the signal mask and the alternate stack. */
        innermost = guard->outer;
        registers_redirect(context, leave_body, guard, guard->sp);
        return;
    }

    struct sigaction *stored = &successors[number == SIGBUS][layer];
    struct sigaction successor = *stored;
    if (!has_function(&successor)) {
        act_as_kernel(successor.sa_handler == SIG_IGN, number, info);
        return;
    }
    if (successor.sa_flags & SA_RESETHAND)
        stored->sa_handler = SIG_DFL;
    if (successor.sa_flags & SA_SIGINFO)
        successor.sa_sigaction(number, info, context);
    else
        successor.sa_handler(number);
}

#define DEFINE_ENTRY(layer)                                                                        \
    static void enter_layer_##layer(int number, siginfo_t *info, void *context) {                  \
        handle(layer, number, info, context);                                                      \
    }
DEFINE_ENTRY(0)
DEFINE_ENTRY(1)
DEFINE_ENTRY(2)
DEFINE_ENTRY(3)

static void (*const entries[LAYER_COUNT])(int, siginfo_t *, void *) = {
    enter_layer_0, enter_layer_1, enter_layer_2, enter_layer_3};

static bool is_in_front(int number, struct sigaction *current) {
    libc_sigaction(number, NULL, current);
    for (unsigned layer = 0; layer < LAYER_COUNT; layer++) {
        /* Code that saves and restores a handler with signal() drops the flag. */
        if (current->sa_sigaction == entries[layer] && (current->sa_flags & SA_SIGINFO))
            return true;
    }
    return false;
}

bool guard_install(struct error *error) {
    for (size_t i = 0; i < ARRAY_LENGTH(fault_signals); i++) {
        struct sigaction action;
        if (is_in_front(fault_signals[i], &action))
            continue;
        if (used_layers[i] == LAYER_COUNT)
            return error_set(error, "other code keeps replacing the handler of signal %d",
                             fault_signals[i]);
        unsigned layer = used_layers[i]++;
        successors[i][layer] = action;

        /* With the successor's mask and flags the kernel prepares everything that it expects, and
         * passing a signal on is a plain call. */
        if (!has_function(&action))
            action.sa_flags = SA_RESTART | SA_ONSTACK;
        action.sa_flags = (int)((unsigned)action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
        action.sa_sigaction = entries[layer];
        if (libc_sigaction(fault_signals[i], &action, NULL) != 0)
            return error_set_errno(error, "cannot handle signal %d", fault_signals[i]);
    }
    return true;
}

bool guard_is_intact(void) {
    struct sigaction current;
    return is_in_front(SIGSEGV, &current) && is_in_front(SIGBUS, &current);
}

bool guard_is_usable_in(const ucontext_t *interrupted) {
    return !sigismember(&interrupted->uc_sigmask, SIGSEGV) &&
           !sigismember(&interrupted->uc_sigmask, SIGBUS);
}

/* The kernel reads a signal mask, which is one word, before it finds that the action is invalid. */
bool guard_can_read_word(uintptr_t address) {
    int saved_errno = errno;
    bool is_readable = address &&
                       syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 &&
                       errno == EINVAL;
    errno = saved_errno;
    return is_readable;
}
