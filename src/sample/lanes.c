#include "sample/lanes.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/clock.h"

#define MIN_LANES 4

struct lanes lanes;

static char *storage_block;
static uint64_t closed_lanes; /* a bit for each that the collector holds */

static size_t record_bytes(size_t site_count, size_t context_bytes) {
    return sizeof(struct record) + site_count * sizeof(struct site *) + context_bytes;
}

static bool take_turn(struct lane *lane) {
    uint32_t turn = atomic_load_explicit(&lane->turn, memory_order_relaxed);
    return turn % 2 == 0 && atomic_compare_exchange_strong(&lane->turn, &turn, turn + 1);
}

bool lanes_close(void) {
    for (int waits = 0; waits < 1000; waits++) {
        for (size_t i = 0; i < MAX_LANES; i++)
            if (!(closed_lanes >> i & 1) && take_turn(&lanes.all[i]))
                closed_lanes |= (uint64_t)1 << i;
        if (closed_lanes == UINT64_MAX)
            return true;
        clock_sleep(NANOS_PER_MILLI);
    }
    return false;
}

void lanes_free_storage(void) {
    memory_free(storage_block);
    storage_block = NULL;
}

bool lanes_open(uint32_t depth, size_t bytes, struct cache *cache, struct error *error) {
    if (!lanes_close())
        return error_set(error, "a thread is still suspended in the previous recording");
    lanes_free_storage();
    /* Stubs and calls from native code take steps too, but are not frames. */
    uint32_t max_steps = depth + depth / 8 + 16;
    size_t ring_bytes = bytes >= 2 * MIB ? 128 * KIB : 32 * KIB;
    while (ring_bytes < 3 * record_bytes(max_steps, MAX_CONTEXT_BYTES))
        ring_bytes *= 2;
    size_t storage_bytes = ALIGN_UP(ring_bytes + max_steps * sizeof(struct step), CACHE_LINE_BYTES);

    /* More than the processors, as a holder can be preempted or interrupted. */
    size_t wanted = 2 * (size_t)sysconf(_SC_NPROCESSORS_ONLN) + MIN_LANES;
    size_t count = MAX(MIN(MIN(wanted, MAX_LANES), bytes / storage_bytes), MIN_LANES);
    storage_block = memory_allocate(CACHE_LINE_BYTES + count * storage_bytes);
    if (!storage_block)
        return error_out_of_memory(error);
    lanes.count = (uint32_t)count;
    lanes.max_steps = max_steps;
    lanes.cache = cache;
    lanes.is_drained = true;
    char *storage = (char *)ALIGN_UP((uintptr_t)storage_block, CACHE_LINE_BYTES);
    for (size_t i = 0; i < count; i++, storage += storage_bytes) {
        struct lane *lane = &lanes.all[i];
        ring_init(&lane->ring, storage, ring_bytes);
        lane->trail =
            (struct trail){.steps = (void *)(storage + ring_bytes), .capacity = max_steps};
        lane->name_serial = 0;
        closed_lanes &= ~((uint64_t)1 << i);
        lane_release(lane);
    }
    return true;
}

static bool try_lane(struct lane *lane) {
    if (!take_turn(lane))
        return false;
    struct cache *cache = lanes.cache;
    if (UNLIKELY(cache->generation != lane->cache_generation)) {
        lane->cache_generation = cache->generation;
        lane->trail.cache = cache;
        trail_forget(&lane->trail);
    }
    return true;
}

HOT struct lane *lane_acquire(uint32_t *preferred) {
    uint32_t index = *preferred;
    uint32_t count = atomic_load_explicit(&lanes.count, memory_order_relaxed);
    for (uint32_t left = count; left > 0; left--, index++) {
        if (UNLIKELY(index >= count))
            index %= count;
        if (LIKELY(try_lane(&lanes.all[index]))) {
            *preferred = index;
            return &lanes.all[index];
        }
    }
    return NULL;
}

HOT bool lane_send(struct lane *lane, const struct record *header,
                   const struct thread_record *thread, struct lane_name name) {
    char context[MAX_CONTEXT_BYTES];
    size_t context_bytes = 0;
    uint64_t name_serial = name.text ? name.serial : thread->name_serial;
    uint64_t identity = thread ? scopes_identity(thread_strand(thread)) : 0;
    if (!name_serial || name_serial != lane->name_serial || identity != lane->scopes_identity) {
        if (name.text)
            memcpy(context, name.text, strlen(name.text) + 1);
        else
            name_serial = thread_copy_name(thread, context);
        context_bytes = strlen(context) + 1;
        if (identity)
            context_bytes += scopes_copy_labels(thread_strand(thread), context + context_bytes);
    }
    const struct trail *trail = &lane->trail;
    uint32_t added_count = trail->count - trail->shared;
    struct record *sent = ring_reserve(&lane->ring, record_bytes(added_count, context_bytes));
    if (!sent)
        return false;
    *sent = *header;
    sent->shared_count = (uint16_t)trail->shared;
    sent->added_count = (uint16_t)added_count;
    sent->context_bytes = (uint16_t)context_bytes;
    const struct step *added = trail->steps + trail->shared;
    for (uint32_t i = 0; i < added_count; i++)
        sent->added[i] = added[i].site;
    if (context_bytes)
        memcpy(sent->added + added_count, context, context_bytes);
    lane->name_serial = name_serial;
    lane->scopes_identity = identity;
    if (ring_publish(&lane->ring) || (added_count && cache_is_filling(trail->cache)))
        bell_ring(&lanes.bell);
    return true;
}

void lanes_wait_begin(struct lanes_wait *wait) {
    for (uint32_t i = 0; i < lanes.count; i++)
        wait->turns[i] = lanes.all[i].turn;
}

bool lanes_wait_is_over(const struct lanes_wait *wait) {
    for (uint32_t i = 0; i < lanes.count; i++)
        if (wait->turns[i] % 2 && wait->turns[i] == lanes.all[i].turn)
            return false;
    return true;
}
