#include "sample/follow.h"

#include <math.h>

#include "base/random.h"
#include "jvm/collections.h"

#define SLOTS 1024
#define CREDIT_ONE 0x1p32
#define LEAST_CHANCE 1e-6
#define MAX_HOLD_NANOS NANOS_PER_SECOND

/* Shares of the heap. A site pins about five budgets before its first verdict. ZGC gets less, as it
 * stalls threads where G1 only starts to mark. */
#define G1_BUDGET_SHARE (1.0 / 32)
#define Z_BUDGET_SHARE (1.0 / 64)
#define BUDGETS_FOR_ALL_SITES 8

struct slot {
    _Atomic int64_t doubtful_bytes;
    _Atomic uint32_t credit; /* the chances so far; each time it wraps, an object is followed */
};

static struct {
    _Atomic uint32_t capacity; /* 0 while nothing is followed */
    _Atomic double least_bytes;
    _Atomic int64_t held_until_nanos;
    double heap_bytes, budget_bytes;
} settings HOT_DATA;

static _Alignas(CACHE_LINE_BYTES) _Atomic uint32_t reference_count;
static _Atomic uint64_t lingering_bytes, lost_count;
static struct slot slots[SLOTS];
static THREAD_LOCAL uint64_t random_state;

static uint32_t crowded_count(uint32_t capacity) {
    return capacity / 4 * 3;
}

void follow_start(uint32_t capacity, uint64_t max_heap_bytes) {
    uint64_t random = clock_nanos(CLOCK_REALTIME);
    for (size_t i = 0; i < SLOTS; i++) {
        slots[i].doubtful_bytes = 0;
        slots[i].credit = (uint32_t)random_next(&random);
    }
    reference_count = 0;
    lingering_bytes = 0;
    lost_count = 0;
    settings.least_bytes = 0;
    settings.heap_bytes = (double)max_heap_bytes;
    settings.budget_bytes =
        settings.heap_bytes * (collections.is_concurrent ? Z_BUDGET_SHARE : G1_BUDGET_SHARE);
    settings.capacity = capacity;
}

void follow_stop(void) {
    settings.capacity = 0;
}

bool follow_is_crowded(void) {
    return settings.capacity && reference_count > crowded_count(settings.capacity);
}

uint64_t follow_lost_count(void) {
    return lost_count;
}

void follow_set_least_bytes(double bytes) {
    settings.least_bytes = bytes;
}

void follow_add_doubt(uint16_t slot, int64_t bytes) {
    _Atomic int64_t *doubtful = &slots[slot].doubtful_bytes;
    if (atomic_fetch_add(doubtful, bytes) + bytes < 0)
        *doubtful = 0;
}

void follow_halve_doubts(void) {
    for (size_t i = 0; i < SLOTS; i++)
        slots[i].doubtful_bytes -= slots[i].doubtful_bytes / 2;
}

void follow_set_lingering_bytes(uint64_t bytes) {
    lingering_bytes = bytes;
}

void follow_hold_threads(bool holds) {
    settings.held_until_nanos = holds ? clock_nanos(CLOCK_MONOTONIC) + MAX_HOLD_NANOS : 0;
}

void follow_wait_if_held(void) {
    while (UNLIKELY(settings.held_until_nanos) &&
           clock_nanos(CLOCK_MONOTONIC) < settings.held_until_nanos)
        clock_sleep(NANOS_PER_MILLI);
}

/* The last quarter of the table is there for when its keeper is late. The chance halves 24 times
 * on the way through it, so it is never used up. */
static COLD double draw_for_room(const struct record *record, uint32_t capacity, uint32_t count) {
    double bytes = (double)MAX(record->size, record->interval_bytes);
    double chance = MIN(1, bytes / MAX(settings.least_bytes, 1));
    if (count > crowded_count(capacity)) {
        chance *= exp2(-96.0 * (count - crowded_count(capacity)) / capacity);
        bell_ring(&collections.bell);
    }
    if (!random_state)
        random_state = hash_word(clock_nanos(CLOCK_REALTIME), (uintptr_t)&random_state);
    return random_unit(&random_state) <= chance ? chance : 0;
}

static uint64_t hash_frame(uint64_t hash, const struct site_frame *frame) {
    return hash_word(hash, hash_bytes(frame->function->text, frame->function->name_bytes) +
                               (uint32_t)frame->line);
}

/* By names, which outlast compiling and the cache. Never 0. */
static uint16_t find_slot(const struct trail *trail, const struct site *class) {
    uint64_t hash = hash_frame(0, &class->frames[0]);
    const struct site *site = NULL; /* a stub's step has none */
    for (uint32_t i = trail->count; !site && i > 0; i--)
        site = trail->steps[i - 1].site;
    if (site && site->frame_count)
        hash = hash_frame(hash, &site->frames[0]);
    return (uint16_t)(1 + hash % (SLOTS - 1));
}

/* The chance falls as the doubt grows, and faster once that is more than the heap could hold. */
static double draw_for_lingering(struct slot *slot, uint64_t size) {
    double doubtful = (double)atomic_fetch_add(&slot->doubtful_bytes, (int64_t)size);
    double chance = 1;
    if (doubtful > settings.budget_bytes)
        chance = settings.budget_bytes / doubtful * MIN(1, settings.heap_bytes / doubtful);
    double excess = (double)lingering_bytes / (BUDGETS_FOR_ALL_SITES * settings.budget_bytes);
    if (excess > 1)
        chance /= pow(excess, 8);
    if (chance < 1) {
        uint32_t step = (uint32_t)(MAX(chance, LEAST_CHANCE) * CREDIT_ONE);
        if (atomic_fetch_add(&slot->credit, step) <= UINT32_MAX - step)
            return 0;
        chance = step / CREDIT_ONE;
    }
    lingering_bytes += size;
    return chance;
}

HOT void follow_object(JNIEnv *jni, jobject object, const struct trail *trail,
                       struct record *record) {
    struct followed *followed = &record->followed;
    *followed = (struct followed){0};
    uint32_t capacity = atomic_load_explicit(&settings.capacity, memory_order_acquire);
    if (!capacity)
        return;
    double chance = 1;
    uint32_t count = atomic_load_explicit(&reference_count, memory_order_relaxed);
    if (UNLIKELY(settings.least_bytes > 0 || count > crowded_count(capacity)))
        chance = draw_for_room(record, capacity, count);
    if (record->size >= collections.lingering_from_bytes && chance > 0) {
        followed->slot = find_slot(trail, record->subject);
        chance *= draw_for_lingering(&slots[followed->slot], record->size);
    }
    if (chance == 0)
        return;
    if (LIKELY(atomic_fetch_add(&reference_count, 1) < capacity))
        followed->reference = (*jni)->NewWeakGlobalRef(jni, object);
    if (UNLIKELY(!followed->reference)) {
        (*jni)->ExceptionClear(jni);
        reference_count--;
        lost_count++;
        return;
    }
    followed->stands_for = (float)(1 / chance);
    followed->birth_collection = atomic_load_explicit(&collections.started, memory_order_relaxed);
    followed->birth_ticks = follow_ticks(clock_nanos(CLOCK_MONOTONIC_COARSE));
}

void follow_release(JNIEnv *jni, jweak reference) {
    if (!reference)
        return;
    (*jni)->DeleteWeakGlobalRef(jni, reference);
    reference_count--;
}

void follow_note_swept(uint32_t count) {
    reference_count -= count;
}
