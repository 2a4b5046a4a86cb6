#include "jvm/metadata.h"

#include "jvm/vmstructs.h"

static struct jvm_text symbol_text(uintptr_t symbol) {
    size_t size = peek_u16(symbol + layout.symbol.length);
    return (struct jvm_text){(const char *)(symbol + layout.symbol.body),
                             MIN(size, NAME_MAX_BYTES)};
}

struct jvm_text klass_name(uintptr_t klass) {
    return symbol_text(peek_word(klass + layout.klass.name));
}

struct method_names method_read_names(uintptr_t method) {
    uintptr_t body = method_body(method);
    uintptr_t pool = peek_word(body + layout.const_method.constants);
    uintptr_t holder = peek_word(pool + layout.pool.holder);
    struct method_names names = {
        .holder = klass_name(holder),
        .name = symbol_text(pool_symbol(pool, body + layout.const_method.name)),
        .signature = symbol_text(pool_symbol(pool, body + layout.const_method.signature)),
        .file = {"", 0},
    };
    uintptr_t file_index = pool + layout.pool.source_file;
    if (layout.pool.source_file == VMSTRUCTS_ABSENT) {
        /* The index is in the class, and means nothing in a redefined method's older pool. */
        file_index = holder + layout.klass.source_file;
        pool = peek_word(holder + layout.klass.constants);
    }
    if (peek_u16(file_index) != 0)
        names.file = symbol_text(pool_symbol(pool, file_index));
    return names;
}

/* Up to five bytes, each worth 64 times the one before; a byte below 192 is the last. */
HOT uint32_t metadata_read_integer(uintptr_t *cursor) {
    enum {
        FIRST_CONTINUING_BYTE = 192,
        BITS_PER_BYTE = 6,
        MAX_BYTES = 5
    };
    uint32_t value = 0;
    for (int i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = peek_u8((*cursor)++);
        value += (byte - layout.excluded_bytes) << (i * BITS_PER_BYTE);
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return value;
}

static uint32_t read_signed_integer(uintptr_t *cursor) {
    uint32_t zigzag = metadata_read_integer(cursor);
    return (zigzag >> 1) ^ -(zigzag & 1);
}

/* The table holds steps of bytecode index and line: both in one byte, or two integers after 0xff.
 */
HOT int32_t method_line(uintptr_t method, int32_t bci) {
    enum {
        HAS_LINE_TABLE = 1,
        LONG_STEP = 0xff,
        LINE_BITS = 3
    };
    uintptr_t body = method_body(method);
    if (bci < 0 || !(peek_u8(body + layout.const_method.flags) & HAS_LINE_TABLE))
        return 0;
    uintptr_t cursor = method_bytecodes(method) + method_code_size(method);
    uintptr_t end = body + (uintptr_t)peek_u32(body + layout.const_method.words) * WORD_BYTES;
    struct line_search search = {.bci = bci};
    uint32_t start_bci = 0;
    uint32_t line = 0;
    for (uint8_t step; cursor < end && (step = peek_u8(cursor++)) != 0;) {
        start_bci += step == LONG_STEP ? read_signed_integer(&cursor) : step >> LINE_BITS;
        line += step == LONG_STEP ? read_signed_integer(&cursor) : step & ((1U << LINE_BITS) - 1);
        if (!line_search_offer(&search, (int32_t)start_bci, (int32_t)line))
            break;
    }
    return search.line;
}
