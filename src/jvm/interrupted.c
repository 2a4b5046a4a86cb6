#include "jvm/interrupted.h"

#include <string.h>

#include "jvm/code.h"
#include "jvm/instructions.h"
#include "jvm/stubs.h"
#include "os/guard.h"
#include "os/unwind.h"

#define MAX_ATTEMPTS 12
/* More than any stub pushes, with all the vector registers. */
#define MAX_SCANNED_WORDS 512

/* What a collector's barrier pushes in an adapter, short of calling the JVM. */
#define MAX_BARRIER_WORDS 16
/* Shenandoah's barrier in an adapter saves the vector registers too. */
#define MAX_ADAPTER_WORDS 48

#define THROW_RETURN_REGISTER REG_RDX

struct search {
    struct walk *walk;
    uintptr_t java_thread;
    struct native_frame top; /* the innermost frame of generated code */
    uintptr_t callee_start, callee_end;
    int attempts;
    enum walk_result result;

    /* The attempt under way. */
    struct frame frame;
    bool starts_in_interpreter;
};

static bool is_on_stack(const struct search *search, uintptr_t address) {
    return address >= search->top.sp && address < search->walk->stack_base - WORD_BYTES;
}

static uintptr_t top_register(const struct search *search, int name) {
    return search->top.context ? (uintptr_t)search->top.context->uc_mcontext.gregs[name] : 0;
}

/* False when the search ends here. */
static HOT bool push(struct search *search, struct site *site) {
    if (trail_is_full(search->walk->trail))
        search->result = WALK_TOO_DEEP;
    else if (!trail_push_site(search->walk->trail, site))
        search->result = WALK_NO_ROOM;
    else
        return true;
    return false;
}

static HOT void run_attempt(void *argument) {
    struct search *search = argument;
    struct frame frame = search->frame;
    if (search->starts_in_interpreter) {
        /* A running frame's place in its bytecode is in a register, and saved only at calls. */
        uintptr_t method = peek_slot(frame.fp, INTERPRETED_METHOD);
        int32_t bci;
        if (!method_find_bci(method, top_register(search, BYTECODE_REGISTER), &bci) &&
            !method_find_bci(method, peek_slot(frame.fp, INTERPRETED_BYTECODE), &bci))
            return;
        if (!push(search, site_of_bytecode(search->walk->trail->cache, method, bci)))
            return;
        frame = frame_interpreted_caller(frame.fp);
    }
    search->result = walk_java_frames(search->walk, frame);
}

/* Each try_ function returns whether the search has ended. */
static HOT bool try_frame(struct search *search, struct frame frame) {
    struct trail *trail = search->walk->trail;
    if (!code_contains(frame.pc) || !is_on_stack(search, frame.sp) ||
        search->attempts++ >= MAX_ATTEMPTS)
        return false;
    uint32_t top = trail->top;
    search->frame = frame;
    if (guard_run(run_attempt, search) && search->result != WALK_STUCK)
        return true;
    trail->top = top;
    return false;
}

/* The caller's frame pointer is either saved below its return address or still in its register. */
static HOT bool try_return_slot(struct search *search, uintptr_t slot, bool is_fp_saved) {
    if (!is_on_stack(search, slot))
        return false;
    struct frame caller = frame_at(slot + WORD_BYTES);
    uintptr_t saved_fp = caller.fp;
    caller.fp = is_fp_saved ? saved_fp : search->top.fp;
    if (try_frame(search, caller))
        return true;
    caller.fp = is_fp_saved ? search->top.fp : saved_fp;
    return (code_is_interpreter(caller.pc) || caller.pc == layout.code.call_stub_return) &&
           try_frame(search, caller);
}

enum likelihood {
    NOT_OUR_CALL,
    MAYBE_OUR_CALL,
    OUR_CALL
};

static bool is_in_callee(const struct search *search, uintptr_t address) {
    return address >= search->callee_start && address < search->callee_end;
}

/* A stack is littered with the return addresses of calls that are over. */
static HOT enum likelihood judge_return_slot(const struct search *search, uintptr_t slot) {
    uintptr_t address = is_on_stack(search, slot) ? peek_word(slot) : 0;
    uintptr_t block = code_find_block(address);
    if (!block || address < code_block_blob(block) + CACHE_LINE_BYTES)
        return NOT_OUR_CALL;
    uintptr_t target = instructions_call_target(address);
    if (is_in_callee(search, target))
        return OUR_CALL;
    if (!target)
        return code_is_interpreter(address) || address == layout.code.call_stub_return
                   ? MAYBE_OUR_CALL
                   : NOT_OUR_CALL;
    uintptr_t callee = code_find_block(target);
    if (callee == block && is_in_callee(search, instructions_trampoline_target(target)))
        return OUR_CALL;
    return callee && blob_kind(code_block_blob(callee)) == BLOB_STUB ? MAYBE_OUR_CALL
                                                                     : NOT_OUR_CALL;
}

static bool try_slots(struct search *search, uintptr_t from, size_t count, enum likelihood least) {
    for (uintptr_t slot = from; slot < from + count * WORD_BYTES; slot += WORD_BYTES)
        if (judge_return_slot(search, slot) >= least &&
            try_return_slot(search, slot, slot > search->top.sp))
            return true;
    return false;
}

static bool try_scan(struct search *search, uintptr_t from, enum likelihood least) {
    return try_slots(search, from, MAX_SCANNED_WORDS, least);
}

/* On the way into or out of an interpreted method, a compiled caller's stack pointer is in one
 * register, and its return address in another or else on top of the stack. */
static bool try_compiled_caller(struct search *search, int sp_register, int return_register) {
    uintptr_t sp = search->top.sp;
    uintptr_t caller_sp = top_register(search, sp_register);
    uintptr_t addresses[] = {top_register(search, return_register), peek_word(sp)};
    for (size_t i = 0; i < ARRAY_LENGTH(addresses); i++)
        if (!code_is_interpreter(addresses[i]) &&
            try_frame(search, (struct frame){addresses[i], caller_sp, search->top.fp}))
            return true;
    return false;
}

/* When an exception leaves an interpreted method, the return address goes into a register. Then
 * both are pushed while the JVM looks for a handler, and that call may take a word for alignment.
 */
static bool try_thrown_to_compiled_caller(struct search *search) {
    uintptr_t sp = search->top.sp;
    uintptr_t fp = search->top.fp;
    uintptr_t in_register = top_register(search, THROW_RETURN_REGISTER);
    const struct frame callers[] = {
        {peek_slot(sp, 0), sp + 2 * (size_t)WORD_BYTES, fp},
        {peek_slot(sp, 1), sp + 3 * (size_t)WORD_BYTES, fp},
        {in_register, sp, fp},
        {in_register, sp + WORD_BYTES, fp},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(callers); i++)
        if (!code_is_interpreter(callers[i].pc) && try_frame(search, callers[i]))
            return true;
    return false;
}

/* An interpreted frame, or that of the stub which calls Java from native code. */
static bool try_frame_at_fp(struct search *search) {
    uintptr_t sp = search->top.sp;
    uintptr_t fp = search->top.fp;
    if (!is_on_stack(search, fp))
        return false;
    search->starts_in_interpreter = true;
    bool has_ended = try_frame(search, (struct frame){layout.code.interpreter_start, sp, fp});
    search->starts_in_interpreter = false;
    return has_ended || try_frame(search, (struct frame){layout.code.call_stub_return, sp, fp});
}

/* The interpreter notes its stack pointer in its frame before a call: as an address, or from JDK 22
 * in words from the frame pointer. */
static bool is_call_from_interpreter(const struct search *search) {
    uintptr_t fp = search->top.fp;
    uintptr_t caller_sp = top_register(search, ENTRY_CALLER_SP_REGISTER);
    if (!is_on_stack(search, fp) || !is_on_stack(search, caller_sp))
        return false;
    uintptr_t noted = peek_slot(fp, INTERPRETED_CALLING_SP);
    return noted == caller_sp || fp + noted * WORD_BYTES == caller_sp;
}

/* The cost of a call from interpreted code goes to the caller until the new frame is whole. */
static bool try_interpreter(struct search *search) {
    uintptr_t sp = search->top.sp;
    uintptr_t fp = search->top.fp;
    if (is_on_stack(search, fp) && fp - sp < (uintptr_t)-FRAME_LOWEST_SLOT * WORD_BYTES) {
        struct frame caller = frame_interpreted_caller(fp);
        if (fp == sp)
            caller.sp = top_register(search, ENTRY_CALLER_SP_REGISTER);
        if (try_frame(search, caller))
            return true;
    }
    if (try_compiled_caller(search, ENTRY_CALLER_SP_REGISTER, ENTRY_RETURN_REGISTER) ||
        try_compiled_caller(search, EXIT_CALLER_SP_REGISTER, EXIT_RETURN_REGISTER) ||
        try_thrown_to_compiled_caller(search))
        return true;
    return try_frame_at_fp(search);
}

static enum frame_extent extent_of(const struct search *search, uintptr_t blob) {
    return search->top.context ? instructions_frame_extent(search->top.pc, blob_prologue_end(blob))
                               : EXTENT_WHOLE;
}

static uintptr_t return_slot_of(const struct search *search, uintptr_t blob,
                                enum frame_extent extent) {
    int32_t words = extent == EXTENT_RETURN_ADDRESS ? 0
                    : extent == EXTENT_SAVED_FP     ? 1
                                                    : blob_frame_words(blob) - 1;
    return search->top.sp + (intptr_t)words * WORD_BYTES;
}

static HOT bool try_method(struct search *search, uintptr_t blob, enum blob_kind kind) {
    struct cache *cache = search->walk->trail->cache;
    uintptr_t pc = search->top.pc;
    uintptr_t sp = search->top.sp;
    /* The JVM's linkers for method handles only pick a target and jump, and it too hides them. */
    if (blob_frame_words(blob) <= 0)
        return try_return_slot(search, sp, false) || try_scan(search, sp, MAYBE_OUR_CALL);
    if (search->top.context && instructions_in_trampoline(pc, peek_word(sp)))
        return try_return_slot(search, sp, false);
    enum frame_extent extent = extent_of(search, blob);
    struct site *site = extent == EXTENT_WHOLE && kind == BLOB_COMPILED_METHOD
                            ? site_of_instruction(cache, blob, pc - !search->top.context)
                            : site_of_bytecode(cache, nmethod_method(blob), NATIVE_BCI);
    if (!push(search, site))
        return true;
    uintptr_t slot = return_slot_of(search, blob, extent);
    int32_t frame_words = blob_frame_words(blob);
    if (extent != EXTENT_WHOLE)
        return try_return_slot(search, slot, extent == EXTENT_SAVED_FP) ||
               try_slots(search, sp, frame_words + 1, MAYBE_OUR_CALL);
    /* Barriers and intrinsics push registers in the middle of a method. Then the slot falls short,
     * perhaps on a word left by an earlier callee of the same caller, which leads to the root too.
     * But a call that has since been patched does not look like ours either. */
    if (judge_return_slot(search, slot) == NOT_OUR_CALL &&
        try_slots(search, slot, frame_words, OUR_CALL))
        return true;
    /* Beyond a slot that may have been right, a long search would skip true callers. */
    size_t reach = code_contains(peek_word(slot)) ? (size_t)frame_words : MAX_SCANNED_WORDS;
    return try_return_slot(search, slot, true) ||
           try_slots(search, slot + WORD_BYTES, reach, MAYBE_OUR_CALL) ||
           try_return_slot(search, sp, false);
}

static uintptr_t enter_block(struct search *search, uintptr_t block) {
    search->callee_start = block;
    search->callee_end =
        block + ((uintptr_t)code_block_segments(block) << layout.code.segment_shift);
    return code_block_blob(block);
}

/* For a slot that holds our call. A method may have pushed registers or arguments before it. */
static bool try_stub_caller(struct search *search, uintptr_t slot) {
    uintptr_t block = code_find_block(peek_word(slot));
    if (!block || blob_kind(code_block_blob(block)) != BLOB_COMPILED_METHOD)
        return try_return_slot(search, slot, slot > search->top.sp);
    uint32_t top = search->walk->trail->top;
    struct search outer = *search;
    outer.top = (struct native_frame){.pc = peek_word(slot), .sp = slot + WORD_BYTES};
    bool has_ended = try_method(&outer, enter_block(&outer, block), BLOB_COMPILED_METHOD);
    search->result = outer.result;
    if (!has_ended)
        search->walk->trail->top = top;
    return has_ended;
}

/* Among the words that a barrier in an adapter pushed are stale return addresses. */
static bool try_call_of_method(struct search *search) {
    uintptr_t method = top_register(search, ENTRY_METHOD_REGISTER);
    for (size_t i = 0; method && i < MAX_ADAPTER_WORDS; i++) {
        uintptr_t slot = search->top.sp + i * WORD_BYTES;
        if (judge_return_slot(search, slot) != NOT_OUR_CALL &&
            instructions_interpreted_callee(peek_word(slot)) == method &&
            try_return_slot(search, slot, false))
            return true;
    }
    return false;
}

/* On its way into compiled code an adapter aligns the stack, which uncovers stale words. */
static bool try_entering_compiled(struct search *search, uintptr_t adapter) {
    return is_call_from_interpreter(search) &&
           instructions_adapter_enters_compiled(blob_code(adapter), search->top.pc) &&
           try_frame_at_fp(search);
}

/* To make room for arguments, the return address goes by way of a register. */
static bool try_moved_return(struct search *search) {
    uintptr_t pc = search->top.pc;
    bool has_just_popped = instructions_adapter_has_just_popped(pc);
    struct frame caller = {top_register(search, ENTRY_RETURN_REGISTER),
                           has_just_popped ? search->top.sp
                                           : top_register(search, ENTRY_CALLER_SP_REGISTER),
                           search->top.fp};
    if ((has_just_popped || instructions_adapter_holds_return(pc)) && try_frame(search, caller))
        return true;
    return instructions_adapter_has_caller_sp(pc, search->callee_end) &&
           try_compiled_caller(search, ENTRY_CALLER_SP_REGISTER, ENTRY_RETURN_REGISTER);
}

/* Dispatch stubs and adapters have no frame, but save every register when they call the JVM. */
static bool try_frameless_stub(struct search *search, uintptr_t blob) {
    uintptr_t sp = search->top.sp;
    bool is_adapter = strstr(blob_name(blob), "I2C");
    /* An adapter calls out only from below its saved registers, where any word may be stale. */
    if (!search->top.context)
        return (!is_adapter && try_return_slot(search, sp, false)) ||
               try_scan(search, sp, OUR_CALL);
    return (is_adapter && try_entering_compiled(search, blob)) || try_moved_return(search) ||
           (is_adapter && try_call_of_method(search)) || try_return_slot(search, sp, false) ||
           try_slots(search, sp, MAX_BARRIER_WORDS, MAYBE_OUR_CALL) || try_interpreter(search);
}

static bool try_stub(struct search *search, uintptr_t blob) {
    uintptr_t sp = search->top.sp;
    uintptr_t above_fp = search->top.fp + WORD_BYTES;
    bool is_routine = stubs_share_blob(blob);
    const struct stub *stub = is_routine ? stubs_find(search->top.pc) : NULL;
    if (stub) {
        search->callee_start = stub->start;
        search->callee_end = stub->end;
    }
    if (!push(search,
              site_of_name(search->walk->trail->cache, stub ? stub->name : blob_name(blob))))
        return true;
    /* While frames move between the heap and the stack, neither holds them all. */
    if (blob_kind(blob) == BLOB_RETURN_BARRIER) {
        search->result = WALK_SUSPENDED;
        return true;
    }
    if (!is_routine && blob_frame_words(blob) <= 0 && try_frameless_stub(search, blob))
        return true;

    const uintptr_t slots[] = {above_fp, sp, sp + WORD_BYTES};
    for (size_t i = 0; i < ARRAY_LENGTH(slots); i++)
        if (judge_return_slot(search, slots[i]) == OUR_CALL && try_stub_caller(search, slots[i]))
            return true;
    if (blob_frame_words(blob) > 0 && blob_prologue_end(blob) >= blob_code(blob)) {
        enum frame_extent extent = extent_of(search, blob);
        if (try_return_slot(search, return_slot_of(search, blob, extent),
                            extent == EXTENT_SAVED_FP || extent == EXTENT_WHOLE))
            return true;
    }
    /* One routine may jump into another, so the call need not lead here. */
    bool has_no_frame = search->top.context &&
                        registers_code_frame_state((const uint8_t *)search->top.pc) == FRAME_ABSENT;
    return (has_no_frame && try_return_slot(search, sp, false)) ||
           (above_fp - sp < (size_t)MAX_SCANNED_WORDS * WORD_BYTES &&
            try_return_slot(search, above_fp, true)) ||
           try_scan(search, sp, OUR_CALL) ||
           try_frame(search, (struct frame){layout.code.call_stub_return, sp, search->top.fp}) ||
           try_scan(search, sp, MAYBE_OUR_CALL);
}

static HOT bool try_generated_code(struct search *search) {
    if (code_is_interpreter(search->top.pc))
        return try_interpreter(search);
    uintptr_t block = code_find_block(search->top.pc);
    if (!block)
        return false;
    uintptr_t blob = enter_block(search, block);
    enum blob_kind kind = blob_kind(blob);
    return kind == BLOB_COMPILED_METHOD || kind == BLOB_NATIVE_WRAPPER
               ? try_method(search, blob, kind)
               : try_stub(search, blob);
}

static bool try_anchor(struct search *search) {
    uintptr_t anchor = search->java_thread + layout.thread.anchor;
    /* An anchor without a pc relies on the return address of a call that may not be made yet. */
    if (search->top.context && code_contains(search->top.pc) &&
        !peek_word(anchor + layout.anchor.pc))
        return false;
    return try_frame(search, frame_of_anchor(anchor));
}

static HOT void unwind_native_frames(void *argument) {
    struct search *search = argument;
    struct stack_bounds stack = {search->walk->stack_low, search->walk->stack_base};
    for (enum unwind_result step = UNWIND_STEPPED;
         step == UNWIND_STEPPED && !code_contains(search->top.pc);) {
        struct site *sites[2];
        step = native_site_step(&search->top, &stack, !search->walk->runs_java, sites);
        if (!push(search, sites[0]) || (sites[1] && !push(search, sites[1])))
            return;
        if (step == UNWIND_ROOT)
            search->result = WALK_COMPLETE;
    }
}

static HOT void walk_from_java_thread(void *argument) {
    struct search *search = argument;
    if (!try_anchor(search) && code_contains(search->top.pc))
        try_generated_code(search);
}

HOT enum walk_result walk_interrupted(struct walk *walk, const ucontext_t *context,
                                      uintptr_t java_thread) {
    struct search search = {
        .walk = walk,
        .java_thread = java_thread,
        .top = unwind_frame_of(context),
        .result = WALK_STUCK,
    };
    uintptr_t sp = search.top.sp;
    bool is_unwound = guard_run(unwind_native_frames, &search);
    if (!java_thread || search.result == WALK_TOO_DEEP || search.result == WALK_NO_ROOM)
        return search.result;
    bool has_anchor = peek_word(java_thread + layout.thread.anchor + layout.anchor.sp);
    if (!is_unwound || !code_contains(search.top.pc)) {
        if (!has_anchor)
            return search.result;
        /* The unwinder may have lost its way, and run past the Java frames. */
        search.top = (struct native_frame){.sp = sp};
    }
    search.result = WALK_STUCK;
    return guard_run(walk_from_java_thread, &search) ? search.result : WALK_STUCK;
}
