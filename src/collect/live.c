#include "collect/live.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "sample/follow.h"

/* Every young collection visits every weak reference, so more memory buys no more than this. */
#define MAX_OBJECTS (1 << 16)

bool live_init(struct live *live, size_t bytes) {
    size_t each = sizeof(struct live_object) + sizeof(struct live_peak_part);
    live->capacity = (uint32_t)MIN(bytes / each, MAX_OBJECTS);
    live->objects = memory_allocate(live->capacity * sizeof *live->objects);
    live->history = memory_allocate(sizeof *live->history);
    live->random = clock_nanos(CLOCK_REALTIME);
    live->first_collection = collections.started;
    live->last.news.finished = live->first_collection;
    return live->objects && live->history;
}

void live_deinit(struct live *live) {
    memory_free(live->objects);
    memory_free(live->history);
    buffer_deinit(&live->peak);
}

void live_add(struct live *live, uint32_t sample, const struct record *record,
              const struct weight *weight) {
    const struct followed *followed = &record->followed;
    if (UNLIKELY(live->count == live->capacity))
        return;
    live->objects[live->count++] = (struct live_object){
        .reference = followed->reference,
        .sample = sample,
        .birth_collection = followed->birth_collection,
        .birth_ticks = followed->birth_ticks,
        .size = (float)record->size,
        .bytes = (float)(weight->bytes * followed->stands_for),
        .slot = followed->slot,
    };
}

void live_sweep(struct live *live) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < live->count; i++)
        if (live->objects[i].reference)
            live->objects[count++] = live->objects[i];
    follow_note_swept(live->count - count);
    live->count = count;
}

static double expected_survivors(const struct live *live, double least_bytes) {
    double count = 0;
    for (uint32_t i = 0; i < live->count; i++)
        count += MIN(1, live->objects[i].bytes / least_bytes);
    return count;
}

static double lightest_bytes(const struct live *live) {
    double bytes = INFINITY;
    for (uint32_t i = 0; i < live->count; i++)
        bytes = MIN(bytes, live->objects[i].bytes);
    return bytes;
}

/* An object lighter than a threshold stays with a chance in proportion, and then weighs as much as
 * the threshold. No other way to a given count adds less variance, and an object that has been
 * through it once is safe until the threshold rises, however much garbage passes by. */
bool live_thin(struct live *live, uint32_t count_before_check) {
    if (count_before_check < live->capacity / 4 && live->least_bytes > 0) {
        live->least_bytes = live->least_bytes > 1 ? live->least_bytes / 2 : 0;
        follow_set_least_bytes(live->least_bytes);
    }
    if (live->count <= live->capacity / 8 * 5)
        return false;
    double least_bytes = MAX(lightest_bytes(live), 1);
    while (expected_survivors(live, least_bytes) > live->capacity / 2.0)
        least_bytes *= 1.25;
    for (uint32_t i = 0; i < live->count; i++) {
        struct live_object *object = &live->objects[i];
        if (object->bytes < least_bytes)
            object->bytes =
                random_unit(&live->random) * least_bytes <= object->bytes ? (float)least_bytes : 0;
    }
    live->least_bytes = least_bytes;
    live->thinnings++;
    follow_set_least_bytes(least_bytes);
    return true;
}

void live_score_samples(const struct live *live, float least_score, float *scores) {
    for (uint32_t i = 0; i < live->count; i++) {
        const struct live_object *object = &live->objects[i];
        scores[object->sample] +=
            least_score + (object->is_kept ? (float)(object->bytes / live->kept_bytes) : 0);
    }
    const struct live_peak_part *parts = live->peak.data;
    for (size_t i = 0; i < BUFFER_COUNT(&live->peak, *parts); i++)
        scores[parts[i].sample] += (float)(parts[i].bytes / live->peak_bytes);
}

void live_renumber_samples(struct live *live, const uint32_t *new_samples) {
    for (uint32_t i = 0; i < live->count; i++)
        live->objects[i].sample = new_samples[live->objects[i].sample];
    struct live_peak_part *parts = live->peak.data;
    for (size_t i = 0; i < BUFFER_COUNT(&live->peak, *parts); i++)
        parts[i].sample = new_samples[parts[i].sample];
    memset(live->site_memos, 0, sizeof live->site_memos);
}
