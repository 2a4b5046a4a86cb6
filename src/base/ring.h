/* A bounded queue of records from one producer to one consumer, without locks. The producer may be
 * a signal handler. The ring does not own its storage.
 *
 * A record is contiguous and aligned to 8 bytes, after a word that holds its size. One that would
 * cross the end starts over at the beginning, and a size of 0 tells the consumer so. Positions only
 * grow. The producer keeps its own idea of the consumer's position, and looks at the real one only
 * when the ring seems to be filling, so the two rarely share a cache line. */
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"

struct ring {
    _Alignas(CACHE_LINE_BYTES) char *storage;
    size_t capacity;
    _Atomic size_t published;
    size_t reserved;
    size_t consumed_as_seen;
    _Alignas(CACHE_LINE_BYTES) _Atomic size_t consumed;
};

/* The capacity is a power of two, and at least twice the largest record. */
static inline void ring_init(struct ring *ring, void *storage, size_t capacity) {
    *ring = (struct ring){.storage = storage, .capacity = capacity};
}

static inline size_t *ring_word(const struct ring *ring, size_t position) {
    return (size_t *)(ring->storage + (position & (ring->capacity - 1)));
}

/* Producer: whether more than `limit` bytes would be in use if it had written up to `end`. */
static inline bool ring_exceeds(struct ring *ring, size_t end, size_t limit) {
    if (LIKELY(end - ring->consumed_as_seen <= limit))
        return false;
    ring->consumed_as_seen = atomic_load_explicit(&ring->consumed, memory_order_acquire);
    return end - ring->consumed_as_seen > limit;
}

/* Producer: room for a record, or NULL when the ring is full. */
static inline void *ring_reserve(struct ring *ring, size_t bytes) {
    size_t start = atomic_load_explicit(&ring->published, memory_order_relaxed);
    size_t size = sizeof(size_t) + ALIGN_UP(bytes, sizeof(size_t));
    size_t until_end = ring->capacity - (start & (ring->capacity - 1));
    size_t skipped = size > until_end ? until_end : 0;
    if (ring_exceeds(ring, start + skipped + size, ring->capacity))
        return NULL;
    *ring_word(ring, start) = 0;
    size_t *header = ring_word(ring, start + skipped);
    *header = size;
    ring->reserved = start + skipped + size;
    return header + 1;
}

/* Producer: hands over the reserved record. Returns whether the ring is over half full. */
static inline bool ring_publish(struct ring *ring) {
    atomic_store_explicit(&ring->published, ring->reserved, memory_order_release);
    return ring_exceeds(ring, ring->reserved, ring->capacity / 2);
}

/* Consumer: the position after the records published so far. */
static inline size_t ring_end(struct ring *ring) {
    return atomic_load_explicit(&ring->published, memory_order_acquire);
}

/* Consumer: passes each record before `end` to `take`, then frees their room. */
ALWAYS_INLINE void ring_drain(struct ring *ring, size_t end,
                              void (*take)(void *context, const void *record), void *context) {
    const struct ring view = {.storage = ring->storage, .capacity = ring->capacity};
    size_t position = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
    while (position != end) {
        const size_t *header = ring_word(&view, position);
        if (*header == 0) {
            position = ALIGN_UP(position, view.capacity);
            continue;
        }
        take(context, header + 1);
        position += *header;
    }
    atomic_store_explicit(&ring->consumed, position, memory_order_release);
}
