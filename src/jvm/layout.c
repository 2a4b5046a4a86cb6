#include "jvm/layout.h"

#include "jvm/peek.h"
#include "jvm/vmstructs.h"

HOT_DATA struct layout layout;

/* Keeps the first thing that was not found, so that a loader reads as a plain list. */
struct loader {
    struct error *error;
    bool failed;
};

static void miss(struct loader *loader, const char *type, const char *field) {
    if (!loader->failed)
        error_set(loader->error, "the JVM does not describe %s::%s", type, field);
    loader->failed = true;
}

static int32_t need(struct loader *loader, const char *type, const char *field) {
    int32_t offset = vmstructs_offset(type, field);
    if (offset == VMSTRUCTS_ABSENT)
        miss(loader, type, field);
    return offset;
}

/* For a field that was renamed or moved to another class. */
static int32_t need_either(struct loader *loader, const char *old_type, const char *old_field,
                           const char *type, const char *field) {
    int32_t offset = vmstructs_offset(old_type, old_field);
    return offset != VMSTRUCTS_ABSENT ? offset : need(loader, type, field);
}

/* For a field that is only needed where `alternative` is absent. */
static int32_t need_without(struct loader *loader, int32_t alternative, const char *type,
                            const char *field) {
    return alternative == VMSTRUCTS_ABSENT ? need(loader, type, field) : VMSTRUCTS_ABSENT;
}

static int32_t need_size(struct loader *loader, const char *type) {
    int32_t size = vmstructs_size(type);
    if (size == VMSTRUCTS_ABSENT)
        miss(loader, type, "sizeof");
    return size;
}

static uintptr_t need_static(struct loader *loader, const char *type, const char *field) {
    uintptr_t address = vmstructs_static(type, field);
    if (!address)
        miss(loader, type, field);
    return address;
}

bool layout_load_threads(struct error *error) {
    struct loader loader = {.error = error};
    int32_t tlab = need(&loader, "Thread", "_tlab");
    layout.thread.tlab_start = tlab + need(&loader, "ThreadLocalAllocBuffer", "_start");
    layout.thread.tlab_top = tlab + need(&loader, "ThreadLocalAllocBuffer", "_top");
    layout.thread.tlab_end = tlab + need(&loader, "ThreadLocalAllocBuffer", "_end");
    layout.thread.tlab_desired_words =
        tlab + need(&loader, "ThreadLocalAllocBuffer", "_desired_size");
    layout.thread.allocated_bytes = need(&loader, "Thread", "_allocated_bytes");
    /* Not described, so only a guess until its probe has passed. */
    layout.thread.gap = layout.thread.allocated_bytes + WORD_BYTES;
    layout.thread.stack_base = need(&loader, "JavaThread", "_stack_base");
    layout.thread.anchor = need(&loader, "JavaThread", "_anchor");
    layout.thread.os_thread =
        need_either(&loader, "JavaThread", "_osthread", "Thread", "_osthread");
    layout.thread.tid_in_os_thread = need(&loader, "OSThread", "_thread_id");

    uintptr_t heap = need_static(&loader, "Universe", "_collectedHeap");
    int32_t collections = need(&loader, "CollectedHeap", "_total_collections");
    if (!loader.failed)
        layout.code.collection_count = peek_word(heap) + collections;
    return !loader.failed;
}

bool layout_load_activity(struct error *error) {
    struct loader loader = {.error = error};
    layout.activity.state = need(&loader, "JavaThread", "_thread_state");
    layout.activity.compiler_environment = need(&loader, "CompilerThread", "_env");
    layout.activity.task = need(&loader, "ciEnv", "_task");
    layout.activity.task_method = need(&loader, "CompileTask", "_method");
    layout.activity.task_tier = need(&loader, "CompileTask", "_comp_level");
    layout.activity.task_id = need(&loader, "CompileTask", "_compile_id");
    uintptr_t heap = need_static(&loader, "Universe", "_collectedHeap");
    int32_t is_collecting = need_either(&loader, "CollectedHeap", "_is_gc_active", "CollectedHeap",
                                        "_is_stw_gc_active");
    if (!loader.failed)
        layout.activity.is_collecting = peek_word(heap) + is_collecting;
    return !loader.failed;
}

bool layout_load_metadata(struct error *error) {
    struct loader loader = {.error = error};
    layout.method.const_method = need(&loader, "Method", "_constMethod");
    layout.method.access_flags = need(&loader, "Method", "_access_flags");

    layout.const_method.bytes = need_size(&loader, "ConstMethod");
    layout.const_method.words = need(&loader, "ConstMethod", "_constMethod_size");
    layout.const_method.constants = need(&loader, "ConstMethod", "_constants");
    layout.const_method.flags =
        need_either(&loader, "ConstMethod", "_flags", "ConstMethod", "_flags._flags");
    layout.const_method.code_size = need(&loader, "ConstMethod", "_code_size");
    layout.const_method.name = need(&loader, "ConstMethod", "_name_index");
    layout.const_method.signature = need(&loader, "ConstMethod", "_signature_index");

    layout.pool.bytes = need_size(&loader, "ConstantPool");
    layout.pool.holder = need(&loader, "ConstantPool", "_pool_holder");
    layout.klass.name = need(&loader, "Klass", "_name");
    layout.klass.constants = need(&loader, "InstanceKlass", "_constants");
    layout.klass.source_file = vmstructs_offset("InstanceKlass", "_source_file_name_index");
    layout.pool.source_file =
        need_without(&loader, layout.klass.source_file, "ConstantPool", "_source_file_name_index");

    layout.symbol.length = need(&loader, "Symbol", "_length");
    layout.symbol.body = need(&loader, "Symbol", "_body");
    int32_t references =
        need_either(&loader, "Symbol", "_refcount", "Symbol", "_hash_and_refcount");
    uintptr_t klass_offset = need_static(&loader, "java_lang_Class", "_klass_offset");
    if (loader.failed)
        return false;
    layout.symbol.stable_bits = ~((uint64_t)UINT16_MAX << (references * 8));
    layout.klass.in_mirror = peek_i32(klass_offset);
    return true;
}

static void load_blobs(struct loader *loader) {
    layout.blob.name = need(loader, "CodeBlob", "_name");
    layout.blob.frame_words = need(loader, "CodeBlob", "_frame_size");
    layout.blob.prologue_bytes = need(loader, "CodeBlob", "_frame_complete_offset");
    layout.blob.code_begin = vmstructs_offset("CodeBlob", "_code_begin");
    layout.blob.code_offset =
        need_without(loader, layout.blob.code_begin, "CodeBlob", "_code_offset");
    layout.blob.upcall_frame_data = vmstructs_offset("UpcallStub", "_frame_data_offset");
    layout.blob.upcall_anchor = vmstructs_offset("UpcallStub::FrameData", "jfa");

    layout.nmethod.compile_id = need(loader, "nmethod", "_compile_id");
    layout.nmethod.method = need_either(loader, "CompiledMethod", "_method", "nmethod", "_method");
    layout.nmethod.original_pc = need(loader, "nmethod", "_orig_pc_offset");
    layout.nmethod.deopt_begin = vmstructs_offset("CompiledMethod", "_deopt_handler_begin");
    layout.nmethod.deopt_offset =
        need_without(loader, layout.nmethod.deopt_begin, "nmethod", "_deopt_handler_offset");
    layout.nmethod.deopt_mh_begin = vmstructs_offset("CompiledMethod", "_deopt_mh_handler_begin");
    layout.nmethod.deopt_mh_offset = vmstructs_offset("nmethod", "_deopt_mh_handler_offset");

    int32_t in_line = layout.nmethod.metadata_offset =
        vmstructs_offset("nmethod", "_metadata_offset");
    layout.nmethod.mutable_data = need_without(loader, in_line, "CodeBlob", "_mutable_data");
    layout.nmethod.relocation_size = need_without(loader, in_line, "CodeBlob", "_relocation_size");

    in_line = layout.nmethod.scopes_begin =
        vmstructs_offset("CompiledMethod", "_scopes_data_begin");
    layout.nmethod.scopes_offset = need_without(loader, in_line, "nmethod", "_scopes_data_offset");
    layout.nmethod.immutable_data = need_without(loader, in_line, "nmethod", "_immutable_data");
    layout.nmethod.pcs_offset = need(loader, "nmethod", "_scopes_pcs_offset");
    layout.nmethod.pcs_end_offset = in_line == VMSTRUCTS_ABSENT
                                        ? layout.nmethod.scopes_offset
                                        : need(loader, "nmethod", "_dependencies_offset");

    layout.pc_desc.bytes = need_size(loader, "PcDesc");
    layout.pc_desc.pc_offset = need(loader, "PcDesc", "_pc_offset");
    layout.pc_desc.scope = need(loader, "PcDesc", "_scope_decode_offset");
}

static bool load_code_heaps(struct loader *loader) {
    layout.code.block_header_bytes = need_size(loader, "HeapBlock");
    layout.code.block_length = need(loader, "HeapBlock::Header", "_length");
    layout.code.block_used = need(loader, "HeapBlock::Header", "_used");
    uintptr_t heaps = need_static(loader, "CodeCache", "_heaps");
    int32_t length =
        need_either(loader, "GenericGrowableArray", "_len", "GrowableArrayBase", "_len");
    int32_t items = need(loader, "GrowableArray<int>", "_data");
    int32_t memory = need(loader, "CodeHeap", "_memory");
    int32_t segment_map = need(loader, "CodeHeap", "_segmap");
    int32_t segment_shift = need(loader, "CodeHeap", "_log2_segment_size");
    int32_t low = need(loader, "VirtualSpace", "_low");
    int32_t high = need(loader, "VirtualSpace", "_high");
    int32_t high_boundary = need(loader, "VirtualSpace", "_high_boundary");
    if (loader->failed)
        return false;

    layout.heap_count = peek_i32(peek_word(heaps) + length);
    if (layout.heap_count < 1 || layout.heap_count > LAYOUT_MAX_CODE_HEAPS)
        return error_set(loader->error, "the JVM has %d code heaps", layout.heap_count);
    layout.code.start = UINTPTR_MAX;
    for (int i = 0; i < layout.heap_count; i++) {
        uintptr_t heap = peek_slot(peek_word(peek_word(heaps) + items), i);
        layout.heaps[i] = (struct code_heap){
            .start = peek_word(heap + memory + low),
            .end = peek_word(heap + memory + high_boundary),
            .committed_end = heap + memory + high,
            .segment_map = peek_word(heap + segment_map + low),
        };
        layout.code.segment_shift = peek_i32(heap + segment_shift);
        layout.code.start = MIN(layout.code.start, layout.heaps[i].start);
        layout.code.end = MAX(layout.code.end, layout.heaps[i].end);
    }
    return layout.code.end - layout.code.start <= 2 * GIB ||
           error_set(loader->error, "the code cache spans more than 2 GiB");
}

bool layout_load_code(struct error *error) {
    struct loader loader = {.error = error};
    layout.anchor.sp = need(&loader, "JavaFrameAnchor", "_last_Java_sp");
    layout.anchor.pc = need(&loader, "JavaFrameAnchor", "_last_Java_pc");
    layout.anchor.fp = need(&loader, "JavaFrameAnchor", "_last_Java_fp");
    layout.anchor.in_call_wrapper = need(&loader, "JavaCallWrapper", "_anchor");
    uintptr_t call_stub = need_static(&loader, "StubRoutines", "_call_stub_return_address");
    uintptr_t interpreter = need_static(&loader, "AbstractInterpreter", "_code");
    int32_t buffer = need(&loader, "StubQueue", "_stub_buffer");
    int32_t limit = need(&loader, "StubQueue", "_buffer_limit");
    if (loader.failed)
        return false;
    load_blobs(&loader);
    if (!load_code_heaps(&loader))
        return false;
    layout.code.call_stub_return = peek_word(call_stub);
    layout.code.interpreter_start = peek_word(peek_word(interpreter) + buffer);
    layout.code.interpreter_end =
        layout.code.interpreter_start + peek_i32(peek_word(interpreter) + limit);
    return true;
}
