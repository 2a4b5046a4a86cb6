/* Preloaded, it stands between the kernel and the agent's handler of SIGPROF. After each true
 * signal it calls the handler many times more, with registers that point anywhere. */
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "base/random.h"

#define LIES_PER_SIGNAL 16
#define SEEN_COUNT 1024

typedef void handler_function(int, siginfo_t *, void *);

static handler_function *agent_handler;
static _Atomic uint64_t next_seed;
/* Where other signals found their threads: code, the stacks of others, and objects. */
static _Atomic uintptr_t seen[SEEN_COUNT];

static uintptr_t invent(uint64_t *seed, uintptr_t truth, const ucontext_t *context) {
    uintptr_t sp = context->uc_mcontext.gregs[REG_RSP];
    uint64_t bits = random_next(seed);
    switch (random_next(seed) % 8) {
    case 0:
        return bits >> bits % 64;
    case 1:
        return -(bits % 64);
    case 2:
        return truth + bits % 512 - 256;
    case 3:
        return sp + bits % 512 * sizeof sp;
    case 4:
        return ((const uintptr_t *)sp)[bits % 16];
    case 5:
        return seen[bits % SEEN_COUNT] + (bits >> 32) % 8192;
    default:
        return seen[bits % SEEN_COUNT];
    }
}

static void on_signal(int number, siginfo_t *info, void *argument) {
    const ucontext_t *context = argument;
    agent_handler(number, info, argument);
    uint64_t seed = next_seed++;
    seed = random_next(&seed);
    const greg_t *registers = context->uc_mcontext.gregs;
    seen[random_next(&seed) % SEEN_COUNT] = registers[REG_RIP];
    seen[random_next(&seed) % SEEN_COUNT] = registers[random_next(&seed) % REG_RIP];
    for (int i = 0; i < LIES_PER_SIGNAL; i++) {
        ucontext_t lie = {0};
        memcpy(&lie, context, offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t));
        for (int name = 0; name <= REG_RIP; name++)
            if (random_next(&seed) % (name == REG_RIP ? 2 : 4) == 0)
                lie.uc_mcontext.gregs[name] = (greg_t)invent(&seed, registers[name], context);
        agent_handler(number, info, &lie);
    }
}

static bool is_in_agent(handler_function *handler) {
    Dl_info found;
    return dladdr((void *)handler, &found) && strstr(found.dli_fname, "libjtally");
}

JNIEXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
    static int (*next)(int, const struct sigaction *, struct sigaction *);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "sigaction");
    struct sigaction wrapped;
    if (sig == SIGPROF && act && is_in_agent(act->sa_sigaction)) {
        const char *seed = getenv("CHAOS_SEED");
        next_seed = seed ? strtoull(seed, NULL, 10) << 32 : 0;
        agent_handler = act->sa_sigaction;
        wrapped = *act;
        wrapped.sa_sigaction = on_signal;
        act = &wrapped;
    }
    int result = next(sig, act, oact);
    if (result == 0 && oact && oact->sa_sigaction == on_signal)
        oact->sa_sigaction = agent_handler;
    return result;
}
