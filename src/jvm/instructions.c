#include "jvm/instructions.h"

#include <string.h>

#include "jvm/code.h"
#include "os/registers.h"

enum {
    PUSH_FP = 0x55,
    POP_FP = 0x5d,
    RETURN = 0xc3
};

#define LOAD_REGISTER_BYTES 10

static bool is_at(uintptr_t address, const char *bytes) {
    return memcmp((const void *)address, bytes, strlen(bytes)) == 0;
}

static bool is_stack_allocation(uintptr_t address) {
    return is_at(address, "\x48\x81\xec") || is_at(address, "\x48\x83\xec");
}

/* 0 for another instruction. */
static uintptr_t jump_target(uintptr_t address) {
    return is_at(address, "\xe9") ? address + DIRECT_CALL_BYTES + peek_i32(address + 1) : 0;
}

/* A method passes an exception on by dropping its frame and jumping to a stub. */
static bool is_about_to_rethrow(uintptr_t pc) {
    uintptr_t target = peek_u8(pc - 1) == POP_FP ? jump_target(pc) : 0;
    return target && code_find_block(target) != code_find_block(pc);
}

/* Between dropping its frame and returning, a method polls for a safepoint, and a native wrapper
 * looks for an exception. Only the interrupted instruction's start is known, so we read forward. */
static bool is_about_to_return(uintptr_t pc) {
    static const struct {
        const char *start;
        uint8_t size;
    } polls[] = {
        {"\x49\x3b\xa7", 7}, {"\x49\x3b\x67", 4}, /* cmp rsp, [r15 + n] */
        {"\x0f\x87", 6},     {"\x0f\x85", 6},     /* ja, jne */
        {"\x4d\x8b\x97", 7}, {"\x4d\x8b\x57", 4}, /* mov r10, [r15 + n] */
        {"\x41\x85\x02", 3}, {"\x85\x05", 6},     /* test [page], eax */
        {"\x49\x81\x7f", 8}, {"\x49\x83\x7f", 5}, /* cmp [r15 + n], 0 */
    };
    if (is_about_to_rethrow(pc))
        return true;
    for (int steps = 0; steps < 3 && *(const uint8_t *)pc != RETURN; steps++) {
        size_t i = 0;
        while (i < ARRAY_LENGTH(polls) && !is_at(pc, polls[i].start))
            i++;
        if (i == ARRAY_LENGTH(polls))
            return false;
        pc += polls[i].size;
    }
    return *(const uint8_t *)pc == RETURN;
}

/* A prologue is "push rbp; sub rsp, n", perhaps with "mov rbp, rsp" between, or else
 * "sub rsp, n; mov [rsp + m], rbp". Checks and stack probes come before, a barrier after. */
static enum frame_extent prologue_extent(uintptr_t pc, uintptr_t prologue_end) {
    enum {
        MAX_PROLOGUE_BYTES = 160,
        MOVE_BYTES = 3
    };
    for (uintptr_t at = pc; at < MIN(prologue_end, pc + MAX_PROLOGUE_BYTES); at++) {
        if (!is_stack_allocation(at))
            continue;
        uintptr_t push = at - 1 - (is_at(at - MOVE_BYTES, "\x48\x8b\xec") ? MOVE_BYTES : 0);
        return *(const uint8_t *)push == PUSH_FP && pc > push ? EXTENT_SAVED_FP
                                                              : EXTENT_RETURN_ADDRESS;
    }
    return EXTENT_ALLOCATED;
}

HOT enum frame_extent instructions_frame_extent(uintptr_t pc, uintptr_t prologue_end) {
    if (pc < prologue_end)
        return prologue_extent(pc, prologue_end);
    if (is_about_to_return(pc))
        return EXTENT_RETURN_ADDRESS;
    return *(const uint8_t *)pc == POP_FP && is_about_to_return(pc + 1) ? EXTENT_SAVED_FP
                                                                        : EXTENT_WHOLE;
}

/* "mov rbx, method; jmp adapter". */
uintptr_t instructions_trampoline_target(uintptr_t start) {
    return is_at(start, "\x48\xbb") ? jump_target(start + LOAD_REGISTER_BYTES) : 0;
}

bool instructions_in_trampoline(uintptr_t pc, uintptr_t top_of_stack) {
    uintptr_t start = is_at(pc, "\xe9") ? pc - LOAD_REGISTER_BYTES : pc;
    return instructions_trampoline_target(start) && code_find_block(top_of_stack) &&
           instructions_call_target(top_of_stack) == start;
}

/* That is from "mov r13, rsp" or "lea r13, [rsp + 8]" to the closing "jmp rcx". */
bool instructions_adapter_has_caller_sp(uintptr_t pc, uintptr_t end) {
    enum {
        MAX_SHUFFLE_BYTES = 512
    };
    for (uintptr_t at = pc; at < MIN(end - 1, pc + MAX_SHUFFLE_BYTES); at++) {
        if (is_at(at, "\xff\xe1"))
            return true;
        if (is_at(at, "\x4c\x8b\xec") || is_at(at, "\x4c\x8d\x6c\x24"))
            return false;
    }
    return false;
}

/* "sub rsp, n" or "and rsp, n" make room, and "push rax" or "mov [rsp], rax" put it back. */
bool instructions_adapter_holds_return(uintptr_t pc) {
    return is_stack_allocation(pc) || is_at(pc, "\x48\x83\xe4") || is_at(pc, "\x50") ||
           is_at(pc, "\x48\x89\x04\x24");
}

/* Between "pop rax" and "mov r13, rsp". */
bool instructions_adapter_has_just_popped(uintptr_t pc) {
    return is_at(pc - 1, "\x58\x4c\x8b\xec");
}

/* That half ends in "jmp r11". */
bool instructions_adapter_enters_compiled(uintptr_t adapter, uintptr_t pc) {
    for (uintptr_t at = adapter; at < pc; at++)
        if (is_at(at, "\x41\xff\xe3"))
            return false;
    return true;
}

HOT uintptr_t instructions_call_target(uintptr_t return_address) {
    enum {
        CALL_R10_BYTES = 3
    };
    uintptr_t call = return_address - CALL_R10_BYTES;
    if (is_at(call, "\x41\xff\xd2") && is_at(call - LOAD_REGISTER_BYTES, "\x49\xba"))
        return registers_load(call - WORD_BYTES);
    return registers_code_call_target((const uint8_t *)(return_address - DIRECT_CALL_BYTES));
}

/* Such a call goes to a trampoline that starts with "mov rbx, method". */
uintptr_t instructions_interpreted_callee(uintptr_t return_address) {
    uintptr_t target = instructions_call_target(return_address);
    if (!target || !code_find_block(target) || !is_at(target, "\x48\xbb"))
        return 0;
    return registers_load(target + 2);
}
