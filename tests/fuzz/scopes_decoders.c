/* The smaller decoders of the JVM's memory: names, machine code and counters. */
#include "scopes.h"

#include "jvm/code.h"
#include "jvm/instructions.h"
#include "jvm/names.h"
#include "jvm/perf_data.h"
#include "profile/utf8.h"

uintptr_t __wrap_vmstructs_static(const char *type, const char *field);

void run_names(struct input *input) {
    size_t size = MIN(input->size, NAME_MAX_BYTES);
    struct jvm_text name = {take_bytes(input, size), size};
    char *text = fuzz_allocate(size), *again = fuzz_allocate(size);
    size_t length = (size_t)(names_utf8(name, text) - text);
    REQUIRE(utf8_valid_bytes(text, length) == length);
    REQUIRE(names_utf8((struct jvm_text){text, length}, again) == again + length);
    REQUIRE(memcmp(text, again, length) == 0);
    if (utf8_valid_bytes(name.bytes, size) == size)
        REQUIRE(length == size && memcmp(text, name.bytes, size) == 0);

    text = fuzz_allocate(names_class_max_bytes(name));
    length = (size_t)(names_class(name, text) - text);
    REQUIRE(utf8_valid_bytes(text, length) == length && !memchr(text, '/', length));
}

/* The code is one block of a code cache, and no decoder may look further from it than this. */
enum {
    MARGIN_BYTES = 32,
    CODE_BYTES = 256,
};

void run_instructions(struct input *input) {
    uint8_t *block = fuzz_allocate(MARGIN_BYTES + CODE_BYTES + MARGIN_BYTES);
    uintptr_t start = (uintptr_t)block + MARGIN_BYTES, end = start + CODE_BYTES;
    static const uint8_t segment_map[] = {0, 1};
    layout = (struct layout){
        .code = {.start = (uintptr_t)block, .end = end, .segment_shift = 8},
        .heap_count = 1,
        .heaps = {{(uintptr_t)block, end, (uintptr_t)&end, (uintptr_t)segment_map}},
    };
    block[layout.code.block_used] = 1;
    uintptr_t pc = start + take_number(input, 1), other = start + take_number(input, 1);
    int32_t distance = (int32_t)take_number(input, sizeof distance);
    memcpy(block + MARGIN_BYTES, take_bytes(input, CODE_BYTES), CODE_BYTES);

    enum frame_extent extent = instructions_frame_extent(pc, other);
    REQUIRE(pc < other ? extent != EXTENT_WHOLE : extent != EXTENT_ALLOCATED);
    REQUIRE(pc < other || peek_u8(pc) != 0xc3 || extent == EXTENT_RETURN_ADDRESS);
    if (instructions_in_trampoline(pc, other))
        REQUIRE(instructions_trampoline_target(instructions_call_target(other)));
    if (instructions_interpreted_callee(other))
        REQUIRE(code_find_block(instructions_call_target(other)));
    REQUIRE(!instructions_adapter_has_caller_sp(pc, end) ||
            !instructions_adapter_has_just_popped(pc));
    REQUIRE(!instructions_adapter_holds_return(pc) || !instructions_adapter_has_just_popped(pc));
    REQUIRE(instructions_adapter_enters_compiled(start, pc) ||
            !instructions_adapter_enters_compiled(start, end));

    uint8_t *call = (uint8_t *)start;
    call[0] = 0xe8;
    memcpy(call + 1, &distance, sizeof distance);
    REQUIRE(instructions_call_target(start + DIRECT_CALL_BYTES) ==
            start + DIRECT_CALL_BYTES + distance);
}

static uintptr_t prologue;

uintptr_t __wrap_vmstructs_static(const char *type, const char *field) {
    (void)type, (void)field;
    return (uintptr_t)&prologue;
}

/* A counter is the first entry of that name that holds a long. */
void run_perf_data(struct input *input) {
    uint32_t header[8] = {[1] = 2 << 8, [6] = sizeof header};
    struct buffer memory = {0};
    buffer_append(&memory, header, sizeof header);
    const char *wanted = take_text(input);
    size_t wanted_offset = 0;
    for (; input->size; header[7]++) {
        bool is_long = take_number(input, 1) % 2;
        const char *name = take_text(input);
        uint32_t data_offset = 5 * sizeof(uint32_t) + strlen(name) + 1;
        const uint32_t entry[] = {data_offset + sizeof(int64_t), 5 * sizeof(uint32_t), 0,
                                  is_long ? 'J' : 'B', data_offset};
        if (!wanted_offset && is_long && is_same_text(name, wanted))
            wanted_offset = memory.size + data_offset;
        buffer_append(&memory, entry, sizeof entry);
        buffer_append(&memory, name, strlen(name) + 1);
        buffer_append(&memory, &(int64_t){0}, sizeof(int64_t));
    }
    memcpy(memory.data, header, sizeof header);
    prologue = (uintptr_t)memcpy(fuzz_allocate(memory.size), memory.data, memory.size);
    buffer_deinit(&memory);
    REQUIRE(perf_data_find(wanted) == (wanted_offset ? prologue + wanted_offset : 0));
}
