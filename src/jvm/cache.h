/* A bounded table and arena that all samplers share without locks. Finding and adding are safe in a
 * signal handler; creating and destroying are for the collector.
 *
 * Nothing in a cache ever changes or leaves. An entry that has gone stale, because its code or
 * class was unloaded, simply stops matching: its key holds what proves it current. When a cache
 * fills, with live entries or stale ones, the collector puts an empty one in its place and destroys
 * the old one once no sampler or ring refers to it (see sample/lanes.h). So a cache owns no data of
 * the profile, and losing it costs only the time to read the names again.
 *
 * Two samplers may add the same thing at once. Both entries are right, and the profile merges them
 * by name. */
#pragma once

#include <stdatomic.h>

#include "base/hash.h"

/* Claimed by setting the value, published by setting the key. Neither is ever 0. */
struct cache_slot {
    _Atomic uint64_t key, value;
};

struct cache {
    struct cache_slot *slots;
    char *arena;
    uint32_t slot_mask;
    uint32_t arena_bytes;
    uint32_t generation; /* differs from that of the caches before it */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t used_slots;
    _Atomic uint64_t used_bytes;
    void *block;
    bool is_warm;
};

/* An offset into the arena, in words, fits this many bits. */
#define CACHE_OFFSET_BITS 24

MUST_USE struct cache *cache_create(size_t bytes);
void cache_destroy(struct cache *cache);

/* For the collector, often. Once the cache is in real use, it brings all its pages into memory, as
 * huge ones if it can: a fault costs a sampler more than a whole sample does. */
void cache_warm(struct cache *cache);

/* True well before additions start to fail. */
bool cache_is_filling(const struct cache *cache);

/* Zeroed and aligned to 8 bytes, or NULL when the cache is full. */
void *cache_allocate(struct cache *cache, size_t bytes);

/* The search for a key starts at `hash` and ends at a free slot. False when the cache is full. */
bool cache_insert(struct cache *cache, uint32_t hash, uint64_t key, uint64_t value);

ALWAYS_INLINE struct cache_slot *cache_slot(const struct cache *cache, uint32_t hash) {
    return &cache->slots[hash & cache->slot_mask];
}

/* Objects under a 64-bit hash of what they stand for. The top bit of such keys is set, which leaves
 * the other half of the keys to users of cache_insert. */
#define CACHE_HASHED_KEY ((uint64_t)1 << 63)

ALWAYS_INLINE void *cache_find(const struct cache *cache, uint64_t hash) {
    for (uint32_t i = (uint32_t)hash;; i++) {
        struct cache_slot *slot = cache_slot(cache, i);
        uint64_t key = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (key == (hash | CACHE_HASHED_KEY))
            return (void *)atomic_load_explicit(&slot->value, memory_order_relaxed);
        if (key == 0)
            return NULL;
    }
}

/* Returns the object, or NULL if it is NULL or the cache is full. */
void *cache_keep(struct cache *cache, uint64_t hash, void *object);
