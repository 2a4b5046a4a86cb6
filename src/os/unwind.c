#include "os/unwind.h"

#include "base/hash.h"

#define CACHE_SET_BITS 12
/* How long a function without tables or a frame may be and still be recognized by its call. */
#define MAX_FRAMELESS_BYTES 1024

/* The cache of rules.
 *
 * libjvm has 2 MiB of unwind tables, and a profile meets a few thousand of its addresses. So
 * nothing is parsed ahead: the first step from an address searches the tables where the linker
 * mapped them, and leaves the outcome here. Later steps touch one cache line, a set of two slots,
 * which also holds the library and the function's start.
 *
 * Each slot is a sequence lock that nobody waits for. A writer that finds it odd gives up, and a
 * reader that finds it odd or changed has missed, so a handler may interrupt either. Slots from
 * before an unload carry an old epoch and match nothing.
 *
 * Return addresses recur, whereas a signal may stop at any instruction. The latter get only the
 * second slot of a set, so that they cannot flush out the former. */
struct slot {
    _Atomic uint32_t sequence;
    _Atomic uint32_t epoch;
    _Atomic uintptr_t address;
    _Atomic uint64_t rule[2];
};

union packed_rule {
    struct unwind_rule rule;
    uint64_t words[2];
};

static _Alignas(CACHE_LINE_BYTES) struct slot cache[1 << CACHE_SET_BITS][2];

_Static_assert(sizeof cache[0] == CACHE_LINE_BYTES, "a set is one cache line");
_Static_assert(sizeof(struct unwind_rule) == sizeof cache[0][0].rule, "a rule fills its slot");
_Static_assert(LIBRARIES_MAX_IDS <= UINT16_MAX, "a rule holds a library's id");

ALWAYS_INLINE bool slot_read(struct slot *slot, uintptr_t address, uint32_t epoch,
                             union packed_rule *packed) {
    uint32_t sequence = slot->sequence;
    if (slot->address != address || slot->epoch != epoch)
        return false;
    packed->words[0] = slot->rule[0];
    packed->words[1] = slot->rule[1];
    return slot->sequence == (sequence & ~1U);
}

static void slot_write(struct slot *slot, uintptr_t address, uint32_t epoch,
                       union packed_rule packed) {
    uint32_t sequence = slot->sequence & ~1U;
    if (!atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1))
        return;
    atomic_store_explicit(&slot->epoch, epoch, memory_order_release);
    atomic_store_explicit(&slot->address, address, memory_order_release);
    atomic_store_explicit(&slot->rule[0], packed.words[0], memory_order_release);
    atomic_store_explicit(&slot->rule[1], packed.words[1], memory_order_release);
    atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
}

/* The library whose code holds all of these bytes. */
static const struct library *find_code(uintptr_t address, size_t size, uintptr_t *start) {
    const struct library *library = libraries_find(address, start);
    if (!library)
        return NULL;
    uintptr_t offset = address - *start - library->code.offset;
    return offset < library->code.size && size <= library->code.size - offset ? library : NULL;
}

/* The rule's library is 0 for an address outside all code, which is not cached: a library may yet
 * appear there within this epoch. */
__attribute__((noinline)) static union packed_rule
decode_and_cache(struct slot *set, uintptr_t address, uint32_t epoch, bool is_interrupted) {
    union packed_rule packed = {.rule.kind = RULE_ABSENT};
    uintptr_t start;
    const struct library *library = find_code(address, 1, &start);
    if (!library)
        return packed;

    struct elf_cursor segment = {
        .data = (const uint8_t *)(start + library->unwind_segment.offset),
        .size = library->unwind_segment.size,
        .position = library->unwind_header_offset - library->unwind_segment.offset,
    };
    struct unwind_entry entry;
    uintptr_t function = address;
    if (unwind_table_find(segment, address, &entry)) {
        packed.rule = unwind_rule_at(&entry, address);
        /* A signal trampoline's entry starts a byte early, for the sake of return addresses. */
        function = entry.function + entry.is_signal_frame;
    }
    packed.rule.library_id = (uint16_t)library->id;
    packed.rule.function_offset = (uint32_t)(function - start);

    /* In a full set, return addresses take the slots in turn: each write adds two to a sequence. */
    bool is_turn_of_first = set[1].epoch == epoch && ((set[0].sequence ^ set[1].sequence) & 2) == 0;
    bool takes_first = !is_interrupted && (set[0].epoch != epoch || is_turn_of_first);
    slot_write(&set[takes_first ? 0 : 1], address, epoch, packed);
    return packed;
}

ALWAYS_INLINE bool stack_holds(const struct stack_bounds *stack, uintptr_t address, size_t size) {
    return address >= stack->low && address <= stack->high && size <= stack->high - address;
}

ALWAYS_INLINE bool stack_read(const struct stack_bounds *stack, uintptr_t address,
                              uintptr_t *word) {
    if (UNLIKELY(!stack_holds(stack, address, WORD_BYTES)))
        return false;
    *word = registers_load(address);
    return true;
}

ALWAYS_INLINE bool read_register(const struct native_frame *frame, unsigned number,
                                 uintptr_t *value) {
    if (LIKELY(number == REGISTER_SP || number == REGISTER_FP))
        *value = number == REGISTER_SP ? frame->sp : frame->fp;
    else if (frame->context)
        *value = registers_get(frame->context, number);
    else if (number == REGISTER_BASE && frame->base_slot)
        *value = registers_load(frame->base_slot);
    else
        return false;
    return true;
}

ALWAYS_INLINE enum unwind_result
follow_rule(struct native_frame *frame, const struct stack_bounds *stack, struct unwind_rule rule) {
    uintptr_t cfa;
    if (!read_register(frame, rule.cfa_register, &cfa))
        return UNWIND_LOST;
    cfa += (uintptr_t)rule.cfa_offset;
    if (rule.kind == RULE_CFA_IN_MEMORY) {
        if (!stack_read(stack, cfa, &cfa))
            return UNWIND_LOST;
        cfa += rule.operand;
    }

    uintptr_t pc;
    if (rule.kind == RULE_RETURN_IN_REGISTER) {
        if (!frame->context || cfa < frame->sp || cfa > stack->high ||
            !read_register(frame, rule.operand, &pc))
            return UNWIND_LOST;
    } else if (cfa <= frame->sp || !stack_read(stack, cfa + RETURN_ADDRESS_OFFSET, &pc)) {
        return UNWIND_LOST;
    }

    /* Compilers do not note that an epilogue has popped a register. Its slot then lies outside the
     * frame, and where it cannot be read the register itself is right. */
    uintptr_t fp_slot = cfa + (uintptr_t)rule.fp_saved;
    if (rule.fp_saved == SAVED_AT_FP)
        fp_slot = frame->fp >= frame->sp && frame->fp < cfa ? frame->fp : 0;
    if (rule.fp_saved != SAVED_NOT && fp_slot)
        stack_read(stack, fp_slot, &frame->fp);
    uintptr_t base_slot = cfa + (uintptr_t)rule.base_saved;
    if (rule.base_saved != SAVED_NOT)
        frame->base_slot = rule.base_saved < 0 && base_slot >= stack->low ? base_slot : 0;

    frame->pc = pc;
    frame->sp = cfa;
    frame->context = NULL;
    return UNWIND_STEPPED;
}

/* A handler returns into its trampoline with the kernel's saved context on top of the stack. */
static enum unwind_result leave_signal_frame(struct native_frame *frame,
                                             const struct stack_bounds *stack) {
    if (frame->sp % WORD_BYTES != 0 || !stack_holds(stack, frame->sp, CONTEXT_REGISTERS_BYTES))
        return UNWIND_LOST;
    struct native_frame interrupted = unwind_frame_of((const ucontext_t *)frame->sp);
    if (interrupted.sp <= frame->sp || interrupted.sp > stack->high)
        return UNWIND_LOST;
    *frame = interrupted;
    return UNWIND_STEPPED;
}

/* Assembly such as HotSpot's SpinPause or the end of glibc's clone has neither tables nor a frame.
 * It shows by the word on top of the stack, which follows a call to just before the pc. */
static bool is_frameless(const struct native_frame *frame, const struct stack_bounds *stack) {
    uintptr_t top;
    uintptr_t start;
    if (!stack_read(stack, frame->sp, &top) ||
        !find_code(top - DIRECT_CALL_BYTES, DIRECT_CALL_BYTES, &start))
        return false;
    uintptr_t callee = registers_code_call_target((const uint8_t *)(top - DIRECT_CALL_BYTES));
    bool is_own_call = top > callee && top <= frame->pc;
    return callee && frame->pc - callee < MAX_FRAMELESS_BYTES && !is_own_call &&
           find_code(callee, CODE_WINDOW_BYTES, &start) &&
           !registers_code_builds_frame((const uint8_t *)callee);
}

static const struct unwind_rule rule_of_fp = {.cfa_register = REGISTER_FP,
                                              .cfa_offset = 2 * WORD_BYTES,
                                              .fp_saved = -2 * WORD_BYTES,
                                              .base_saved = SAVED_UNKNOWN};

static struct unwind_rule guess_rule(const struct native_frame *frame,
                                     const struct stack_bounds *stack) {
    uintptr_t start;
    if (frame->context && find_code(frame->pc, CODE_WINDOW_BYTES, &start)) {
        enum frame_state state = registers_code_frame_state((const uint8_t *)frame->pc);
        if (state == FRAME_FP_PUSHED)
            return (struct unwind_rule){.cfa_register = REGISTER_SP, .cfa_offset = 2 * WORD_BYTES};
        if (state == FRAME_ABSENT || is_frameless(frame, stack))
            return (struct unwind_rule){.cfa_register = REGISTER_SP, .cfa_offset = WORD_BYTES};
    }
    return rule_of_fp;
}

HOT bool unwind_step_by_fp(struct native_frame *frame, const struct stack_bounds *stack) {
    return frame->fp >= frame->sp && follow_rule(frame, stack, rule_of_fp) == UNWIND_STEPPED;
}

HOT __attribute__((noinline)) static enum unwind_result
follow_rare_rule(struct native_frame *frame, const struct stack_bounds *stack,
                 struct unwind_rule rule) {
    switch (rule.kind) {
    case RULE_ROOT:
        return UNWIND_ROOT;
    case RULE_SIGNAL_FRAME:
        return leave_signal_frame(frame, stack);
    case RULE_UNSUPPORTED:
        return UNWIND_LOST;
    case RULE_ABSENT:
        if (rule.library_id == 0)
            return UNWIND_OUTSIDE;
        rule = guess_rule(frame, stack);
        break;
    default:
        break;
    }
    return follow_rule(frame, stack, rule);
}

HOT struct unwind_rule unwind_find_rule(uintptr_t address, bool is_interrupted) {
    uint32_t epoch = libraries_epoch();
    struct slot *set = cache[address * HASH_MULTIPLIER >> (64 - CACHE_SET_BITS)];
    union packed_rule packed;
    if (!slot_read(&set[0], address, epoch, &packed) &&
        !slot_read(&set[1], address, epoch, &packed))
        packed = decode_and_cache(set, address, epoch, is_interrupted);
    return packed.rule;
}

HOT enum unwind_result unwind_step(struct native_frame *frame, const struct stack_bounds *stack,
                                   library_location *function) {
    /* A return address may be past the end of its function, when the callee never returns. */
    bool is_interrupted = frame->context != NULL;
    struct unwind_rule rule = unwind_find_rule(frame->pc - !is_interrupted, is_interrupted);
    *function = library_location_of(rule.library_id, rule.function_offset);
    if (UNLIKELY(rule.kind != RULE_PLAIN))
        return follow_rare_rule(frame, stack, rule);
    return follow_rule(frame, stack, rule);
}
