#include "jvm/native_site.h"

#include "jvm/vmstructs.h"

#define OFFSET_BITS 30

enum kind {
    KIND_FUNCTION = 1,
    KIND_IN_JVM = 3,
    /* The word that holds the return address if the interrupted function has no frame just now. */
    KIND_RETURN_ON_TOP = 5,
    KIND_RETURN_UNDER_FP = 7,
};

union packed {
    struct site *site;
    struct {
        uint64_t kind : 4;
        uint64_t function : 60;
    };
    /* Offsets in the JVM's code; 0 for none. */
    struct {
        uint64_t : 4;
        uint64_t interrupted : OFFSET_BITS;
        uint64_t call : OFFSET_BITS;
    };
};

static HOT_DATA _Atomic uintptr_t jvm_code_start, jvm_code_bytes;

void native_site_find_jvm(void) {
    uintptr_t start;
    const struct library *library = libraries_find(vmstructs_address_in_jvm(), &start);
    if (library && library->code.size < (1U << OFFSET_BITS)) {
        jvm_code_start = start + library->code.offset;
        jvm_code_bytes = library->code.size;
    }
}

static uint32_t offset_in_jvm(uintptr_t address) {
    uintptr_t offset = address - jvm_code_start;
    return offset < jvm_code_bytes ? (uint32_t)offset : 0;
}

static struct site *site_of_function(library_location function) {
    return (union packed){.kind = KIND_FUNCTION, .function = function}.site;
}

static struct site *site_in_jvm(enum kind kind, uint32_t interrupted, uint32_t call) {
    union packed packed = {.interrupted = interrupted, .call = call};
    packed.kind = kind;
    return packed.site;
}

HOT enum unwind_result native_site_step(struct native_frame *frame,
                                        const struct stack_bounds *stack, bool may_guess,
                                        struct site *sites[2]) {
    const struct native_frame callee = *frame;
    uint32_t offset = offset_in_jvm(callee.pc - !callee.context);
    sites[1] = NULL;
    if (!offset || (callee.context && !may_guess) || !unwind_step_by_fp(frame, stack)) {
        library_location function;
        enum unwind_result result = unwind_step(frame, stack, &function);
        sites[0] = site_of_function(function);
        return result;
    }
    if (!callee.context) {
        sites[0] = site_in_jvm(KIND_IN_JVM, 0, offset);
        return UNWIND_STEPPED;
    }
    bool is_under_fp = registers_load(callee.sp) == callee.fp;
    uintptr_t return_address = registers_load(callee.sp + (is_under_fp ? WORD_BYTES : 0));
    sites[0] = site_in_jvm(KIND_IN_JVM, offset, 0);
    sites[1] = site_in_jvm(is_under_fp ? KIND_RETURN_UNDER_FP : KIND_RETURN_ON_TOP, offset,
                           offset_in_jvm(return_address - 1));
    return UNWIND_STEPPED;
}

static struct unwind_rule rule_in_jvm(uint32_t offset, bool is_interrupted) {
    return unwind_find_rule(jvm_code_start + offset, is_interrupted);
}

static struct site *function_in_jvm(uint32_t offset, bool is_interrupted) {
    struct unwind_rule rule = rule_in_jvm(offset, is_interrupted);
    return site_of_function(library_location_of(rule.library_id, rule.function_offset));
}

/* The frame pointer of a function without a frame is its caller's, whom the walk then passed by. */
static struct site *find_passed_caller(union packed packed) {
    struct unwind_rule rule = rule_in_jvm(packed.interrupted, true);
    int32_t frame_bytes = packed.kind == KIND_RETURN_UNDER_FP ? 2 * WORD_BYTES : WORD_BYTES;
    bool is_plain = rule.kind == RULE_PLAIN;
    if ((is_plain && rule.cfa_register == REGISTER_FP) || rule.kind == RULE_CFA_IN_MEMORY)
        return NULL;
    /* HotSpot's assembly, such as SpinPause, has neither tables nor frames. */
    bool is_word_right = rule.kind == RULE_ABSENT || (is_plain && rule.cfa_offset == frame_bytes);
    return is_word_right && packed.call ? function_in_jvm(packed.call, false) : site_of_function(0);
}

struct site *native_site_settle(struct site *site) {
    union packed packed = {.site = site};
    if (packed.kind == KIND_FUNCTION)
        return site;
    if (packed.kind != KIND_IN_JVM)
        return find_passed_caller(packed);
    return packed.call ? function_in_jvm(packed.call, false)
                       : function_in_jvm(packed.interrupted, true);
}

library_location native_site_function(const struct site *settled) {
    return (union packed){.site = (struct site *)settled}.function;
}
