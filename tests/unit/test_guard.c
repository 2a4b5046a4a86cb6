/* Each scenario runs in a child, which starts with default handlers and may die of a signal. */
#include "os/guard.h"
#include "os/libraries.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define REQUIRE(condition) require(condition, #condition)
#define PAGE_BYTES 4096

struct scenario {
    void (*run)(void);
    int fatal_signal;
};

static char *trap_page;
static volatile int host_calls;
static volatile int newcomer_calls;
static sigset_t host_mask;
static uintptr_t host_frame;
static struct sigaction displaced;
static char alternate_stack[256 * KIB];

static void require(bool condition, const char *text) {
    if (!condition) {
        (void)fprintf(stderr, "not true: %s\n", text);
        _exit(1);
    }
}

static void install(void) {
    struct error error;
    REQUIRE(guard_install(&error));
}

static bool is_blocked(int number) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

__attribute__((no_sanitize("address", "undefined"))) static void touch(void *address) {
    (void)*(volatile char *)address;
}

static void spring_trap(void) {
    mprotect(trap_page, PAGE_BYTES, PROT_NONE);
    touch(trap_page);
}

/* Like a JVM at a safepoint: the fault is expected, and the thread goes on. */
static void host_handler(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
    host_calls++;
    host_frame = (uintptr_t)__builtin_frame_address(0);
    pthread_sigmask(SIG_BLOCK, NULL, &host_mask);
    mprotect(trap_page, PAGE_BYTES, PROT_READ);
}

static void install_over_host(unsigned flags) {
    struct sigaction action = {.sa_sigaction = host_handler, .sa_flags = (int)(SA_SIGINFO | flags)};
    sigaddset(&action.sa_mask, SIGPROF);
    sigaction(SIGSEGV, &action, NULL);
    stack_t stack = {.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack};
    sigaltstack(&stack, NULL);
    install();
}

static void survives_wild_pointers(void) {
    install_over_host(0);
    char *past_end_of_file = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, memfd_create("", 0), 0);
    void *wild[] = {NULL, trap_page, past_end_of_file, (void *)0xdeadbeefdeadbeef, (void *)-1};
    for (size_t i = 0; i < ARRAY_LENGTH(wild); i++) {
        REQUIRE(!guard_run(touch, wild[i]));
        REQUIRE(!guard_run((void (*)(void *))wild[i], NULL));
        REQUIRE(guard_run(touch, wild));
    }
    REQUIRE(host_calls == 0 && !is_blocked(SIGSEGV) && !is_blocked(SIGPROF));
}

static void fault_after_inner_guards(void *progress) {
    *(volatile bool *)progress = !guard_run(touch, NULL) && guard_run(touch, progress);
    touch(trap_page);
}

static void nests(void) {
    install_over_host(SA_ONSTACK);
    bool progress = false;
    REQUIRE(!guard_run(fault_after_inner_guards, &progress) && progress);
    spring_trap();
    REQUIRE(host_calls == 1);
}

static void fault_under_guard(int number, siginfo_t *info, void *context) {
    (void)info;
    if (guard_is_usable_in(context))
        newcomer_calls += !guard_run(touch, NULL) && is_blocked(number) && !is_blocked(SIGSEGV);
}

static void works_in_a_handler_unless_faults_are_blocked(void) {
    install();
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = fault_under_guard, .sa_flags = SA_SIGINFO}, NULL);
    (void)raise(SIGPROF);
    (void)raise(SIGPROF);
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &faults, NULL);
    (void)raise(SIGPROF);
    REQUIRE(newcomer_calls == 2);
}

static void keeps_the_mask_and_stack_of_the_host(void) {
    install_over_host(SA_ONSTACK | SA_NODEFER);
    spring_trap();
    REQUIRE(host_calls == 1);
    REQUIRE(sigismember(&host_mask, SIGPROF) && !sigismember(&host_mask, SIGSEGV));
    REQUIRE(host_frame - (uintptr_t)alternate_stack < sizeof alternate_stack);
}

static void send_signal(void *number) {
    kill(getpid(), (int)(intptr_t)number);
}

static void passes_on_a_sent_signal(void) {
    install_over_host(0);
    REQUIRE(guard_run(send_signal, (void *)SIGSEGV) && host_calls == 1);
}

static void fault_in_handler(int number) {
    (void)number;
    spring_trap();
}

static void passes_on_the_fault_of_another_handler(void) {
    install_over_host(0);
    const int flags[] = {0, SA_NODEFER, SA_ONSTACK};
    for (int i = 0; i < (int)ARRAY_LENGTH(flags); i++) {
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_handler = fault_in_handler, .sa_flags = flags[i]}, NULL);
        REQUIRE(guard_run(send_signal, (void *)SIGUSR1) && host_calls == i + 1);
        REQUIRE(!is_blocked(SIGUSR1));
    }
}

static void newcomer_handler(int number, siginfo_t *info, void *context) {
    newcomer_calls++;
    displaced.sa_sigaction(number, info, context);
}

static void goes_back_in_front_of_a_newcomer(void) {
    install_over_host(0);
    REQUIRE(guard_is_intact());
    struct sigaction action = {.sa_sigaction = newcomer_handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &displaced);
    REQUIRE(!guard_is_intact());
    install();
    REQUIRE(guard_is_intact() && !guard_run(touch, NULL));
    spring_trap();
    REQUIRE(newcomer_calls == 1 && host_calls == 1);

    struct error error;
    int rounds = 0;
    do {
        sigaction(SIGSEGV, &action, NULL);
    } while (guard_install(&error) && ++rounds < 100);
    REQUIRE(rounds < 100 && !guard_is_intact());
}

static void a_fault_still_kills(void) {
    install();
    spring_trap();
}

static void a_sent_signal_still_kills(void) {
    install();
    send_signal((void *)SIGBUS);
}

static void only_a_sent_signal_is_ignored(void) {
    (void)signal(SIGSEGV, SIG_IGN);
    (void)signal(SIGBUS, SIG_IGN);
    install();
    send_signal((void *)SIGBUS);
    spring_trap();
}

static void a_one_shot_handler_runs_once(void) {
    install_over_host(SA_RESETHAND);
    spring_trap();
    REQUIRE(host_calls == 1 && guard_is_intact());
    spring_trap();
}

static void run_in_child(void **state) {
    const struct scenario *scenario = *state;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        (void)signal(SIGSEGV, SIG_DFL);
        (void)signal(SIGBUS, SIG_DFL);
        trap_page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        libraries_refresh();
        scenario->run();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(0, scenario->fatal_signal));
}

#define SCENARIO(function, fatal_signal)                                                           \
    {                                                                                              \
#function, run_in_child, NULL, NULL, &(struct scenario) {                                  \
            function, fatal_signal                                                                 \
        }                                                                                          \
    }

static void the_kernel_tells_what_is_readable(void **unused) {
    (void)unused;
    char *pages = mmap(NULL, 2 * PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t end = (uintptr_t)pages + PAGE_BYTES;
    assert_int_equal(mprotect((void *)end, PAGE_BYTES, PROT_NONE), 0);
    assert_true(guard_can_read_word(end - sizeof end));
    assert_false(guard_can_read_word(end - 1));
    assert_false(guard_can_read_word(0));
    assert_false(guard_can_read_word(UINTPTR_MAX - sizeof end));
    munmap(pages, 2 * PAGE_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(survives_wild_pointers, 0),
        cmocka_unit_test(the_kernel_tells_what_is_readable),
        SCENARIO(nests, 0),
        SCENARIO(works_in_a_handler_unless_faults_are_blocked, 0),
        SCENARIO(keeps_the_mask_and_stack_of_the_host, 0),
        SCENARIO(passes_on_a_sent_signal, 0),
        SCENARIO(passes_on_the_fault_of_another_handler, 0),
        SCENARIO(goes_back_in_front_of_a_newcomer, 0),
        SCENARIO(a_fault_still_kills, SIGSEGV),
        SCENARIO(a_sent_signal_still_kills, SIGBUS),
        SCENARIO(only_a_sent_signal_is_ignored, SIGSEGV),
        SCENARIO(a_one_shot_handler_runs_once, SIGSEGV),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
