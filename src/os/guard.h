/* Runs code that may follow wild pointers, and survives its faults. Holds no heap memory.
 *
 * A fault costs the thread two more signal frames of stack. A body is abandoned where it faults,
 * so it must hold no lock and own no memory. */
#pragma once

#include "base/error.h"

#include <ucontext.h>

/* Puts the guard in front of the handlers of SIGSEGV and SIGBUS, which still get every signal that
 * is not a body's own fault. Does nothing when it is in front already; after another handler has
 * displaced it, goes in front again, a few times at most. One ordinary thread at a time.
 *
 * Under -Xcheck:jni without libjsig, HotSpot reports the change once on standard output. */
MUST_USE bool guard_install(struct error *error);

/* Whether the guard is still the first to see both signals. Two system calls. */
bool guard_is_intact(void);

/* The kernel kills a process that faults with the signal blocked. A handler must therefore leave
 * both out of its own sa_mask, and ask this about the code that it interrupted. */
bool guard_is_usable_in(const ucontext_t *interrupted);

/* False when the body faulted. Any thread or signal handler, nested or not; no system call.
 *
 * A fault in another signal handler that interrupted the body is passed on, provided that the
 * handler's code is known to os/libraries.h. */
MUST_USE bool guard_run(void (*body)(void *), void *argument);

/* Asks the kernel instead, so it needs no handler. One system call; errno is kept. */
bool guard_can_read_word(uintptr_t address);

/* 0 where nothing can be read. */
static inline uintptr_t guard_try_word(uintptr_t address) {
    uintptr_t word = 0;
    if (address && guard_can_read_word(address))
        __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}
