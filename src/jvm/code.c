#include "jvm/code.h"

#include <string.h>

#include "jvm/metadata.h"
#include "jvm/vmstructs.h"

/* Each byte of a heap's map says how many segments to go back toward the start of the block. */
static uintptr_t find_in_heap(const struct code_heap *heap, uintptr_t address) {
    enum {
        UNUSED_SEGMENT = 0xff
    };
    uintptr_t segment = (address - heap->start) >> layout.code.segment_shift;
    for (uint8_t hop; (hop = peek_u8(heap->segment_map + segment)) != 0; segment -= hop)
        if (hop == UNUSED_SEGMENT || hop > segment)
            return 0;
    uintptr_t block = heap->start + (segment << layout.code.segment_shift);
    return code_block_is_used(block) ? block : 0;
}

HOT uintptr_t code_find_block(uintptr_t address) {
    for (int i = 0; i < layout.heap_count; i++) {
        const struct code_heap *heap = &layout.heaps[i];
        if (address >= heap->start && address < heap->end)
            return address < peek_word(heap->committed_end) ? find_in_heap(heap, address) : 0;
    }
    return 0;
}

const char *blob_name(uintptr_t blob) {
    return (const char *)peek_word(blob + layout.blob.name);
}

HOT enum blob_kind blob_kind(uintptr_t blob) {
    const char *name = blob_name(blob);
    if (strcmp(name, "nmethod") == 0)
        return BLOB_COMPILED_METHOD;
    if (strcmp(name, "native nmethod") == 0)
        return BLOB_NATIVE_WRAPPER;
    if (strstr(name, "(continuation"))
        return BLOB_RETURN_BARRIER;
    return strncmp(name, "upcall_stub", strlen("upcall_stub")) == 0 ? BLOB_UPCALL : BLOB_STUB;
}

/* An address that older JVMs keep as a pointer, and newer ones as an offset from the blob. */
static uintptr_t pointer_or_offset(uintptr_t blob, int32_t pointer_field, int32_t offset_field) {
    if (pointer_field != VMSTRUCTS_ABSENT)
        return peek_word(blob + pointer_field);
    return offset_field != VMSTRUCTS_ABSENT ? blob + peek_i32(blob + offset_field) : 0;
}

uintptr_t blob_code(uintptr_t blob) {
    return pointer_or_offset(blob, layout.blob.code_begin, layout.blob.code_offset);
}

bool nmethod_is_deopt_handler(uintptr_t nmethod, uintptr_t return_address) {
    return return_address == pointer_or_offset(nmethod, layout.nmethod.deopt_begin,
                                               layout.nmethod.deopt_offset) ||
           return_address == pointer_or_offset(nmethod, layout.nmethod.deopt_mh_begin,
                                               layout.nmethod.deopt_mh_offset);
}

/* The table of places is ordered by offset into the code, and ends in one that names no scope. */
static uint32_t find_scope(uintptr_t table, uintptr_t table_end, int32_t code_offset) {
    size_t count = (table_end - table) / layout.pc_desc.bytes;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (peek_i32(table + middle * layout.pc_desc.bytes + layout.pc_desc.pc_offset) >
            code_offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low < count ? peek_u32(table + low * layout.pc_desc.bytes + layout.pc_desc.scope) : 0;
}

HOT void scope_reader_init(struct scope_reader *reader, uintptr_t nmethod, uintptr_t address) {
    uintptr_t data = nmethod;
    if (layout.nmethod.immutable_data == VMSTRUCTS_ABSENT) {
        reader->scopes = peek_word(nmethod + layout.nmethod.scopes_begin);
    } else {
        data = peek_word(nmethod + layout.nmethod.immutable_data);
        reader->scopes = data + peek_i32(nmethod + layout.nmethod.scopes_offset);
    }
    if (layout.nmethod.mutable_data == VMSTRUCTS_ABSENT)
        reader->metadata = nmethod + peek_i32(nmethod + layout.nmethod.metadata_offset);
    else
        reader->metadata = peek_word(nmethod + layout.nmethod.mutable_data) +
                           peek_i32(nmethod + layout.nmethod.relocation_size);
    reader->next = find_scope(data + peek_i32(nmethod + layout.nmethod.pcs_offset),
                              data + peek_i32(nmethod + layout.nmethod.pcs_end_offset),
                              (int32_t)(address - blob_code(nmethod)));
}

/* A scope starts with three integers: its caller's scope, its method's place in the metadata
 * counted from 1, and its bytecode index plus 1, where 0 is the method's entry. */
HOT bool scope_reader_next(struct scope_reader *reader, uintptr_t *method, int32_t *bci) {
    if (reader->next == 0)
        return false;
    uintptr_t cursor = reader->scopes + reader->next;
    reader->next = metadata_read_integer(&cursor);
    uint32_t index = metadata_read_integer(&cursor);
    if (index == 0)
        return false;
    *method = peek_slot(reader->metadata, index - 1);
    int32_t biased_bci = (int32_t)metadata_read_integer(&cursor);
    *bci = MAX(biased_bci, 1) - 1;
    return true;
}
