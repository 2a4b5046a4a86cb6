/* Steps from a native frame to its caller, with or without frame pointers. Any thread or signal
 * handler: no lock, no system call and no heap memory.
 *
 * Call it under os/guard.h. It reads the stack only within the given bounds, but a library may be
 * unloaded while its tables are being read. */
#pragma once

#include "os/libraries.h"
#include "os/registers.h"
#include "os/unwind_rule.h"

/* For a frame that is waiting in a call, set pc, sp and fp and leave the rest zero. */
struct native_frame {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    /* Set when a signal stopped the frame at `pc`; otherwise `pc` is a return address. */
    const ucontext_t *context;
    /* Where the frame's value of REGISTER_BASE is kept, or 0 when that is unknown. */
    uintptr_t base_slot;
};

struct stack_bounds {
    uintptr_t low;
    uintptr_t high; /* one past the last byte */
};

enum unwind_result {
    UNWIND_STEPPED, /* the frame is now its caller */
    UNWIND_ROOT,    /* the frame is the first of its thread */
    UNWIND_OUTSIDE, /* the pc is in no known library's code: generated code, or garbage */
    UNWIND_LOST,    /* the caller cannot be found */
};

static inline struct native_frame unwind_frame_of(const ucontext_t *context) {
    return (struct native_frame){
        .pc = registers_get(context, REGISTER_PC),
        .sp = registers_get(context, REGISTER_SP),
        .fp = registers_get(context, REGISTER_FP),
        .context = context,
        .base_slot = (uintptr_t)registers_slot(context, REGISTER_BASE),
    };
}

/* Only UNWIND_STEPPED changes the frame, and always towards the stack's high end, so a walk ends.
 * `function` gets the start of the function that the frame was in (the pc itself in code without
 * unwind tables), or 0 with UNWIND_OUTSIDE. */
enum unwind_result unwind_step(struct native_frame *frame, const struct stack_bounds *stack,
                               library_location *function);

/* For a frame that is known to have a frame pointer. False leaves the frame as it was. */
bool unwind_step_by_fp(struct native_frame *frame, const struct stack_bounds *stack);

/* The rule, with its library and function, for an interrupted instruction or else for a call. */
struct unwind_rule unwind_find_rule(uintptr_t address, bool is_interrupted);
