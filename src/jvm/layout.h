/* Where things are in this JVM: offsets of fields, unless a comment says otherwise. Filled by the
 * probes in jvm/features.c before any sampling, and read-only from then on, so safe anywhere. */
#pragma once

#include "base/error.h"

#define LAYOUT_MAX_CODE_HEAPS 4

struct code_heap {
    uintptr_t start, end;
    uintptr_t committed_end; /* address of a pointer that grows */
    uintptr_t segment_map;   /* a byte for each segment */
};

struct layout {
    struct {
        int32_t jni_env, allocated_bytes, gap;
        int32_t tlab_start, tlab_top, tlab_end, tlab_desired_words;
        int32_t anchor, stack_base, os_thread, tid_in_os_thread;
    } thread;
    struct {
        int32_t state, compiler_environment, task, task_method, task_tier, task_id;
        unsigned thread_key;     /* for pthread_getspecific */
        uintptr_t plain_vtable;  /* of an application's threads */
        uintptr_t is_collecting; /* address */
    } activity;
    struct {
        int32_t sp, pc, fp;
        int32_t in_call_wrapper;
    } anchor;
    struct {
        /* Addresses. */
        uintptr_t start, end, interpreter_start, interpreter_end, call_stub_return;
        uintptr_t collection_count;
        /* A block of the code cache is this header, then a blob. */
        int32_t block_length, block_used, block_header_bytes;
        int32_t segment_shift;
    } code;
    struct {
        int32_t name, frame_words, prologue_bytes, code_begin, code_offset;
        int32_t upcall_frame_data, upcall_anchor;
    } blob;
    struct {
        int32_t compile_id, method, original_pc;
        /* These changed from pointers to offsets, or moved out of line; one of each is absent. */
        int32_t deopt_begin, deopt_offset, deopt_mh_begin, deopt_mh_offset;
        int32_t metadata_offset, mutable_data, relocation_size;
        int32_t scopes_begin, scopes_offset, immutable_data;
        int32_t pcs_offset, pcs_end_offset;
    } nmethod;
    struct {
        int32_t bytes, pc_offset, scope;
    } pc_desc;
    struct {
        int32_t const_method, access_flags;
    } method;
    struct {
        int32_t bytes, words, constants, flags, code_size, name, signature;
    } const_method;
    struct {
        int32_t bytes, holder, source_file;
    } pool;
    struct {
        int32_t name, source_file, constants;
        int32_t in_mirror;
    } klass;
    struct {
        int32_t length, body;
        uint64_t stable_bits; /* mask: the first word without its reference count */
    } symbol;
    /* Byte values that the JVM's compressed integers avoid: 0 up to JDK 19, then 1. */
    uint32_t excluded_bytes;
    int heap_count;
    struct code_heap heaps[LAYOUT_MAX_CODE_HEAPS];
};

extern struct layout layout;

/* Each fills a part; the error names the first field that is missing. */
MUST_USE bool layout_load_threads(struct error *error);
MUST_USE bool layout_load_activity(struct error *error);
MUST_USE bool layout_load_metadata(struct error *error);
MUST_USE bool layout_load_code(struct error *error);
