/* The way from samplers to the collector. Lanes are never freed; between recordings the collector
 * holds them all, and they have no storage.
 *
 * A sampler takes any free lane for the time of one sample. That gives it room for a stack, the
 * previous stack to build on, and the sole right to append to a ring, all for one atomic operation
 * and in memory that does not grow with the number of threads. It never waits for a lane's holder.
 * A thread keeps to the lane it had last, so that the previous stack tends to be its own.
 *
 * Holding a lane is also what keeps a cache alive. To retire one, the collector publishes its
 * successor, waits until it has seen every lane released, and drains the rings once more. */
#pragma once

#include "base/error.h"
#include "base/ring.h"
#include "jvm/trail.h"
#include "os/bell.h"
#include "sample/record.h"
#include "sample/scopes.h"

#define MAX_LANES 64
#define MAX_CONTEXT_BYTES (THREAD_NAME_BYTES + SCOPE_LABELS_BYTES)

struct lane {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t turn; /* odd while held */
    uint32_t cache_generation;
    uint64_t name_serial, scopes_identity; /* of the last context sent */
    struct trail trail;
    struct ring ring;
};

struct lanes {
    _Atomic bool is_drained; /* false when nobody will make room */
    _Atomic uint32_t count;
    uint32_t max_steps;
    _Atomic(struct cache *) cache;
    /* Calls the collector before its time. */
    _Alignas(CACHE_LINE_BYTES) struct bell bell;
    struct lane all[MAX_LANES];
};

extern struct lanes lanes;

/* For the collector. Opening takes about `bytes`, cache aside. */
MUST_USE bool lanes_open(uint32_t depth, size_t bytes, struct cache *cache, struct error *error);
/* Lets no more samples in. False if a sampler has kept its lane for a second, as one that a
 * debugger has suspended can; then neither the storage nor a cache may be freed. */
bool lanes_close(void);
/* After they have been closed and drained. */
void lanes_free_storage(void);

/* Safe in a signal handler. */

/* NULL when all are held. `preferred` is the caller's to keep between calls. */
struct lane *lane_acquire(uint32_t *preferred);

struct lane_name {
    const char *text;
    uint64_t serial; /* if not 0, the same as last time saves sending the text */
};

/* Keeps a serial apart from those of threads' own names. */
#define LANE_NAME_IS_HASHED ((uint64_t)1 << 63)

/* Sends the finished trail with the rest of `header`, under `name` or else the thread's own.
 * Returns false when the ring is full. */
bool lane_send(struct lane *lane, const struct record *header, const struct thread_record *thread,
               struct lane_name name);

static inline void lane_release(struct lane *lane) {
    uint32_t turn = atomic_load_explicit(&lane->turn, memory_order_relaxed);
    atomic_store_explicit(&lane->turn, turn + 1, memory_order_release);
}

/* For the collector: whether every sampler that was at work when the wait began has finished. */
struct lanes_wait {
    uint32_t turns[MAX_LANES];
};

void lanes_wait_begin(struct lanes_wait *wait);
bool lanes_wait_is_over(const struct lanes_wait *wait);
