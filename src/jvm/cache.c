#include "jvm/cache.h"

#include "base/memory.h"
#include "os/pages.h"

#define MAX_ARENA_BYTES (sizeof(uint64_t) << CACHE_OFFSET_BITS)
/* A larger table only spreads the entries over more pages and cache lines. */
#define MAX_SLOTS (1U << 18)

/* More than a JVM's start, and a small program, come to. */
#define WARM_FROM_SLOTS 1024
/* Leaves the allocator its header, so that the mapping is a whole number of huge pages. */
#define HEADROOM_BYTES CACHE_LINE_BYTES

struct cache *cache_create(size_t bytes) {
    static _Atomic uint32_t generations;
    bytes = MIN(bytes, MAX_ARENA_BYTES) - HEADROOM_BYTES;
    uint32_t slot_count = MAX_SLOTS;
    while (slot_count * sizeof(struct cache_slot) > bytes / 3)
        slot_count /= 2;
    char *block = memory_allocate(bytes);
    if (!block)
        return NULL;
    struct cache *cache = (struct cache *)ALIGN_UP((uintptr_t)block, CACHE_LINE_BYTES);
    cache->block = block;
    cache->generation = ++generations;
    cache->slots = (struct cache_slot *)(cache + 1);
    cache->slot_mask = slot_count - 1;
    cache->arena = (char *)(cache->slots + slot_count);
    cache->arena_bytes = (uint32_t)(block + bytes - cache->arena);
    cache->used_bytes = sizeof(uint64_t); /* so that offset 0 can mean none */
    return cache;
}

void cache_destroy(struct cache *cache) {
    if (cache)
        memory_free(cache->block);
}

void cache_warm(struct cache *cache) {
    if (cache->is_warm || cache->used_slots < WARM_FROM_SLOTS)
        return;
    cache->is_warm = true;
    pages_make_huge(cache, (size_t)(cache->arena - (char *)cache) + cache->arena_bytes);
}

bool cache_is_filling(const struct cache *cache) {
    return cache->used_slots > cache->slot_mask / 8 * 5 ||
           cache->used_bytes > (uint64_t)cache->arena_bytes / 4 * 3;
}

void *cache_allocate(struct cache *cache, size_t bytes) {
    bytes = ALIGN_UP(bytes, sizeof(uint64_t));
    uint64_t offset = atomic_fetch_add_explicit(&cache->used_bytes, bytes, memory_order_relaxed);
    return offset + bytes <= cache->arena_bytes ? cache->arena + offset : NULL;
}

HOT bool cache_insert(struct cache *cache, uint32_t hash, uint64_t key, uint64_t value) {
    /* Free slots must remain, for they are what ends a search. */
    uint32_t limit = cache->slot_mask / 8 * 7;
    if (cache->used_slots >= limit || cache->used_slots++ >= limit)
        return false;
    for (uint32_t i = hash;; i++) {
        struct cache_slot *slot = cache_slot(cache, i);
        uint64_t unclaimed = 0;
        if (!slot->value && atomic_compare_exchange_strong(&slot->value, &unclaimed, value)) {
            atomic_store_explicit(&slot->key, key, memory_order_release);
            return true;
        }
    }
}

HOT void *cache_keep(struct cache *cache, uint64_t hash, void *object) {
    if (!object || !cache_insert(cache, (uint32_t)hash, hash | CACHE_HASHED_KEY, (uintptr_t)object))
        return NULL;
    return object;
}
