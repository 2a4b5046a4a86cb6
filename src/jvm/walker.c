#include "jvm/walker.h"

#include <string.h>

#include "jvm/code.h"

/* What the cache knows about a return address. Its key is the address, as an offset into the code
 * cache, above the blob's witness. */
union return_entry {
    struct {
        uint64_t site_words : CACHE_OFFSET_BITS;
        uint64_t frame_words : 18;
        uint64_t segments_back : 20; /* from the address to its block */
        uint64_t role : 2;
    };
    uint64_t bits;
};

#define MAX_FRAME_WORDS (1 << 18)
#define MAX_SEGMENTS_BACK (1U << 20)

enum role {
    ROLE_METHOD,
    ROLE_STUB,
    ROLE_CONTINUATION_ENTRY
};

/* Not a walk_result: the frame was understood and has a caller. */
#define WALK_ON ((enum walk_result)(WALK_NO_ROOM + 1))

/* Tells a blob from others that have had its address. Stubs have no compile id, but a name. */
ALWAYS_INLINE uint32_t blob_witness(uintptr_t block, enum role role) {
    int32_t field = role == ROLE_STUB ? layout.blob.name : layout.nmethod.compile_id;
    return peek_u32(code_block_blob(block) + field);
}

ALWAYS_INLINE uintptr_t segment_of(uintptr_t address) {
    return address >> layout.code.segment_shift;
}

ALWAYS_INLINE uintptr_t entry_block(union return_entry entry, uintptr_t pc) {
    return (segment_of(pc) - entry.segments_back) << layout.code.segment_shift;
}

ALWAYS_INLINE uint32_t code_offset(uintptr_t pc) {
    return (uint32_t)(pc - layout.code.start);
}

ALWAYS_INLINE uint32_t hash_offset(uint32_t offset) {
    return (uint32_t)(offset * HASH_MULTIPLIER >> 32);
}

ALWAYS_INLINE bool find_entry(const struct cache *cache, uintptr_t pc, union return_entry *entry) {
    uint32_t offset = code_offset(pc);
    for (uint32_t i = hash_offset(offset);; i++) {
        struct cache_slot *slot = cache_slot(cache, i);
        uint64_t key = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (key >> 32 == offset && key != 0) {
            entry->bits = atomic_load_explicit(&slot->value, memory_order_relaxed);
            uintptr_t block = entry_block(*entry, pc);
            if (LIKELY(code_block_is_used(block) &&
                       code_block_segments(block) > entry->segments_back &&
                       blob_witness(block, entry->role) == (uint32_t)key))
                return true;
        }
        if (key == 0)
            return false;
    }
}

static bool is_continuation_entry(uintptr_t method) {
    static const char holder[] = "jdk/internal/vm/Continuation";
    static const char name[] = "enterSpecial";
    struct method_names names = method_read_names(method);
    return names.name.size == strlen(name) && !memcmp(names.name.bytes, name, strlen(name)) &&
           names.holder.size == strlen(holder) &&
           !memcmp(names.holder.bytes, holder, strlen(holder));
}

static enum walk_result add_entry(struct walk *walk, uintptr_t block, uintptr_t pc,
                                  union return_entry *entry) {
    struct cache *cache = walk->trail->cache;
    uintptr_t blob = code_block_blob(block);
    int32_t frame_words = blob_frame_words(blob);
    uintptr_t segments_back = segment_of(pc) - segment_of(block);
    if (frame_words <= 0 || frame_words >= MAX_FRAME_WORDS || segments_back >= MAX_SEGMENTS_BACK)
        return WALK_STUCK;
    *entry = (union return_entry){.frame_words = frame_words, .segments_back = segments_back};

    enum blob_kind kind = blob_kind(blob);
    if (kind == BLOB_STUB) {
        entry->role = ROLE_STUB;
    } else if (kind == BLOB_NATIVE_WRAPPER && is_continuation_entry(nmethod_method(blob))) {
        entry->role = ROLE_CONTINUATION_ENTRY;
    } else {
        struct site *site = kind == BLOB_NATIVE_WRAPPER
                                ? site_of_bytecode(cache, nmethod_method(blob), NATIVE_BCI)
                                : site_create_compiled(cache, blob, pc - 1);
        if (!site)
            return WALK_NO_ROOM;
        entry->site_words = ((char *)site - cache->arena) / WORD_BYTES;
        walk->decoded_inlining |= site->frame_count > 1;
    }
    uint64_t key = (uint64_t)code_offset(pc) << 32 | blob_witness(block, entry->role);
    return cache_insert(cache, hash_offset(code_offset(pc)), key, entry->bits) ? WALK_ON
                                                                               : WALK_NO_ROOM;
}

ALWAYS_INLINE bool is_on_stack(const struct walk *walk, uintptr_t low, uintptr_t high) {
    return low >= walk->stack_low && low < high && high <= walk->stack_base;
}

/* Goes on in the Java frames below a call from native code, if there are any. */
static enum walk_result cross_native_frames(const struct walk *walk, uintptr_t anchor,
                                            struct frame *frame) {
    if (!is_on_stack(walk, anchor, anchor + sizeof(struct frame)))
        return WALK_STUCK;
    uintptr_t sp = peek_word(anchor + layout.anchor.sp);
    if (sp == 0)
        return WALK_COMPLETE;
    if (!is_on_stack(walk, frame->sp, sp))
        return WALK_STUCK;
    *frame = frame_of_anchor(anchor);
    return WALK_ON;
}

ALWAYS_INLINE enum walk_result step_by_entry(const struct walk *walk, union return_entry entry,
                                             struct frame *frame, struct step *step) {
    if (LIKELY(entry.role == ROLE_METHOD)) {
        step->site =
            (struct site *)(walk->trail->cache->arena + (size_t)entry.site_words * WORD_BYTES);
        step->block = entry_block(entry, frame->pc);
        step->segments = code_block_segments(step->block);
        step->compile_id = blob_witness(step->block, ROLE_METHOD);
    } else if (entry.role == ROLE_CONTINUATION_ENTRY) {
        return WALK_COMPLETE;
    }
    uintptr_t caller_sp = frame->sp + (size_t)entry.frame_words * WORD_BYTES;
    if (UNLIKELY(caller_sp > walk->stack_base))
        return WALK_STUCK;
    *frame = frame_at(caller_sp);
    return WALK_ON;
}

static HOT __attribute__((noinline)) enum walk_result
step_uncached(struct walk *walk, struct frame *frame, struct step *step) {
    uintptr_t block = code_find_block(frame->pc);
    if (!block)
        return WALK_STUCK;
    uintptr_t blob = code_block_blob(block);
    enum blob_kind kind = blob_kind(blob);
    if (kind == BLOB_RETURN_BARRIER)
        return WALK_SUSPENDED;
    if (kind == BLOB_UPCALL) {
        if (layout.blob.upcall_frame_data < 0 || layout.blob.upcall_anchor < 0)
            return WALK_STUCK;
        uintptr_t frame_data = frame->sp + peek_i32(blob + layout.blob.upcall_frame_data);
        return cross_native_frames(walk, frame_data + layout.blob.upcall_anchor, frame);
    }

    /* The JVM saves the real return address before it patches the frame, so this is sound even
     * when a safepoint deoptimises the frame under us. */
    bool is_deoptimised = kind == BLOB_COMPILED_METHOD && nmethod_is_deopt_handler(blob, frame->pc);
    if (is_deoptimised) {
        uintptr_t saved = frame->sp + peek_i32(blob + layout.nmethod.original_pc);
        if (!is_on_stack(walk, saved, saved + WORD_BYTES))
            return WALK_STUCK;
        frame->pc = peek_word(saved);
        if (code_find_block(frame->pc) != block)
            return WALK_STUCK;
    }
    union return_entry entry;
    if (!is_deoptimised || !find_entry(walk->trail->cache, frame->pc, &entry)) {
        enum walk_result result = add_entry(walk, block, frame->pc, &entry);
        if (result != WALK_ON)
            return result;
    }
    enum walk_result result = step_by_entry(walk, entry, frame, step);
    if (is_deoptimised)
        step->block = 0; /* Its return address says nothing about its site. */
    return result;
}

ALWAYS_INLINE bool has_fixed_slots(const struct walk *walk, const struct frame *frame) {
    return is_on_stack(walk, frame->fp + (intptr_t)FRAME_LOWEST_SLOT * WORD_BYTES,
                       frame->fp + (intptr_t)(FRAME_RETURN_ADDRESS + 1) * WORD_BYTES) &&
           frame->fp > frame->sp;
}

/* `known` is NULL, or an old step from since the last pause. No class has been unloaded in that
 * time, so the same addresses mean the same site, and the method's own memory can stay cold. */
ALWAYS_INLINE enum walk_result step_interpreted(const struct walk *walk, const struct step *known,
                                                struct frame *frame, struct step *step) {
    if (!has_fixed_slots(walk, frame))
        return WALK_STUCK;
    uintptr_t method = peek_slot(frame->fp, INTERPRETED_METHOD);
    uintptr_t bytecode = peek_slot(frame->fp, INTERPRETED_BYTECODE);
    step->bytecode_stamp = method << 16 ^ bytecode;
    int32_t bci;
    if (known && known->bytecode_stamp == step->bytecode_stamp)
        step->site = known->site;
    else if (method_find_bci(method, bytecode, &bci))
        step->site = site_of_bytecode(walk->trail->cache, method, bci);
    else
        return WALK_STUCK;
    if (!step->site)
        return WALK_NO_ROOM;
    uintptr_t fp = frame->fp;
    *frame = frame_interpreted_caller(fp);
    return is_on_stack(walk, fp, frame->sp) ? WALK_ON : WALK_STUCK;
}

/* Describes the frame in `step` and moves on to its caller. */
ALWAYS_INLINE enum walk_result step_frame(struct walk *walk, const struct step *known,
                                          struct frame *frame, struct step *step) {
    *step = (struct step){.pc = frame->pc, .sp = frame->sp};
    if (code_is_interpreter(frame->pc))
        return step_interpreted(walk, known, frame, step);
    if (frame->pc == layout.code.call_stub_return) {
        if (!has_fixed_slots(walk, frame))
            return WALK_STUCK;
        uintptr_t wrapper = peek_slot(frame->fp, CALL_STUB_WRAPPER);
        return cross_native_frames(walk, wrapper + layout.anchor.in_call_wrapper, frame);
    }
    if (UNLIKELY(!code_contains(frame->pc)))
        return WALK_STUCK;
    union return_entry entry;
    if (LIKELY(find_entry(walk->trail->cache, frame->pc, &entry)))
        return step_by_entry(walk, entry, frame, step);
    /* Copies, so that the caller's stay in registers. */
    struct frame slow_frame = *frame;
    struct step slow_step = *step;
    enum walk_result result = step_uncached(walk, &slow_frame, &slow_step);
    *frame = slow_frame;
    *step = slow_step;
    return result;
}

/* Checks the old stack from `old`, whose frame is `frame`, to the root. Returns NULL if it all
 * still stands, and otherwise the first step that does not.
 *
 * A compiled frame's place is known beforehand, so here no load waits for another: the processor
 * has many frames in flight, where a walk has one. */
static HOT __attribute__((noinline)) const struct step *
find_change(struct walk *walk, const struct step *old, struct frame frame, bool has_paused) {
    const struct step *root = walk->trail->steps;
    const uintptr_t used_field = layout.code.block_used;
    const uintptr_t length_field = layout.code.block_length;
    const uintptr_t id_field = code_block_blob(0) + layout.nmethod.compile_id;
    for (;; old--) {
        if (frame.pc != old->pc || frame.sp != old->sp)
            return old;
        /* The root is never a compiled method, so this ends. */
        while (old->block) {
            if (UNLIKELY(peek_u8(old->block + used_field) != 1 ||
                         peek_u32(old->block + length_field) != old->segments ||
                         peek_u32(old->block + id_field) != old->compile_id))
                return old;
            old--;
            if (UNLIKELY(peek_slot(old->sp, -1) != old->pc))
                return old;
            if (!old->block)
                frame = frame_at(old->sp);
        }
        struct step step;
        enum walk_result result = frame.pc == old->pc
                                      ? step_frame(walk, has_paused ? NULL : old, &frame, &step)
                                      : WALK_STUCK;
        if (result != (old == root ? WALK_COMPLETE : WALK_ON) || step.site != old->site ||
            step.bytecode_stamp != old->bytecode_stamp)
            return old;
        if (old == root)
            return NULL;
    }
}

HOT enum walk_result walk_java_frames(struct walk *walk, struct frame frame) {
    struct trail *trail = walk->trail;
    if (!is_on_stack(walk, frame.sp, walk->stack_base))
        return WALK_STUCK;
    /* The old steps below this index may yet be met. */
    uint32_t ahead = trail->stack_base == walk->stack_base ? trail->count : 0;
    bool has_paused = trail->proved_pause_count != trail->pause_count;
    for (;;) {
        if (trail_is_full(trail))
            return WALK_TOO_DEEP;
        ahead = MIN(ahead, trail->top);
        while (ahead > 0 && trail->steps[ahead - 1].sp < frame.sp)
            ahead--;
        if (ahead > 0 && trail->steps[ahead - 1].sp == frame.sp &&
            trail->steps[ahead - 1].pc == frame.pc) {
            const struct step *changed =
                find_change(walk, &trail->steps[ahead - 1], frame, has_paused);
            if (!changed) {
                trail->kept = ahead;
                walk->reached_java_root = true;
                return WALK_COMPLETE;
            }
            ahead = (uint32_t)(changed - trail->steps);
        }
        struct step step;
        enum walk_result result = step_frame(walk, NULL, &frame, &step);
        if (result == WALK_ON || result == WALK_COMPLETE || step.site)
            trail_push(trail, step);
        walk->reached_java_root = result == WALK_COMPLETE;
        if (result != WALK_ON)
            return result;
    }
}
