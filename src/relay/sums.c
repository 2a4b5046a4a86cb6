#include "relay/sums.h"

#include <math.h>

#include "base/hash.h"
#include "base/memory.h"
#include "profile/fingerprint.h"
#include "profile/keyed.h"
#include "relay/graft.h"

/* Shares of the room. */
#define OPEN_TO_ALL 0.5
#define OPEN_TO_SITES 0.75
/* The share of its period that a new stack needs at OPEN_TO_ALL. It needs all when full. */
#define LEAST_SHARE 0.001

bool sums_init(struct sums *sums, enum measure measure, size_t room_bytes) {
    *sums = (struct sums){.room_bytes = room_bytes};
    return profile_init(&sums->profile) && measure_add_columns(measure, &sums->profile);
}

void sums_deinit(struct sums *sums) {
    profile_deinit(&sums->profile);
    interner_deinit(&sums->keys);
    buffer_deinit(&sums->samples);
}

/* By size, as the spare capacity of a large buffer is never touched. */
static double share_used(const struct sums *sums) {
    const struct profile *profile = &sums->profile;
    const struct interner *interners[] = {&profile->strings, &profile->functions,
                                          &profile->locations, &profile->label_sets, &sums->keys};
    size_t bytes =
        profile->stacks.size + profile->samples.size + profile->values.size + sums->samples.size;
    for (size_t i = 0; i < ARRAY_LENGTH(interners); i++)
        bytes += interners[i]->runs.size + interners[i]->offsets.size +
                 interners[i]->slot_count * sizeof(uint64_t);
    return (double)bytes / (double)sums->room_bytes;
}

static bool has_room(const struct sums *sums, enum detail detail, double share) {
    double used = share_used(sums);
    if (detail == DETAIL_SITE)
        return used < OPEN_TO_SITES;
    return detail == DETAIL_NONE || used < OPEN_TO_ALL ||
           share >= pow(LEAST_SHARE, (1 - used) / (1 - OPEN_TO_ALL));
}

struct fingerprints {
    uint64_t *locations, *stacks;
};

static bool take_fingerprints(const struct profile *period, struct fingerprints *prints) {
    prints->locations = memory_allocate(interner_count(&period->locations) * sizeof(uint64_t));
    prints->stacks = memory_allocate(profile_stack_count(period) * sizeof(uint64_t));
    if (!prints->locations || !prints->stacks)
        return false;
    for (uint32_t id = 1; id < interner_count(&period->locations); id++)
        prints->locations[id] = fingerprint_location(period, id);
    for (uint32_t id = 1; id < profile_stack_count(period); id++) {
        const struct profile_stack *stack = profile_stack(period, id);
        prints->stacks[id] = hash_word(hash_word(prints->stacks[stack->parent], 1),
                                       prints->locations[stack->location]);
    }
    return true;
}

static uint64_t key_of(const struct profile *period, const struct fingerprints *prints, uint32_t id,
                       enum detail detail) {
    if (detail == DETAIL_NONE)
        return 0;
    const struct profile_sample *sample = profile_sample(period, id);
    uint64_t key = hash_word(fingerprint_labels(period, sample->labels), detail + 1);
    if (detail == DETAIL_WHOLE)
        return hash_word(key, prints->stacks[sample->stack]);
    const struct profile_stack *leaf = profile_stack(period, sample->stack);
    key = hash_word(key, prints->locations[profile_stack(period, leaf->parent)->location]);
    return hash_word(key, prints->locations[leaf->location]);
}

static bool add_sample(struct sums *sums, struct graft *graft, const struct fingerprints *prints,
                       uint32_t id, int64_t total_weight) {
    const struct profile *period = graft->copier.source;
    const int64_t *values = profile_values(period, id);
    double share = (double)values[VALUE_WEIGHT] / (double)MAX(total_weight, 1);
    enum detail detail = DETAIL_WHOLE;
    uint64_t key = key_of(period, prints, id, detail);
    while (!interner_find(&sums->keys, &key, sizeof key) && !has_room(sums, detail, share))
        key = key_of(period, prints, id, ++detail);
    uint32_t *sample = keyed_item(&sums->keys, &key, sizeof key, &sums->samples, sizeof *sample);
    if (!sample)
        return false;
    if (!*sample)
        *sample = graft_sample(graft, id, detail);
    for (size_t i = 0; i < VALUES_PER_MEASURE; i++)
        profile_values(&sums->profile, *sample)[i] += values[i];
    if (detail != DETAIL_WHOLE)
        sums->folded_weight += values[VALUE_WEIGHT];
    return true;
}

bool sums_add(struct sums *sums, const struct profile *period) {
    struct graft graft;
    struct fingerprints prints = {0};
    bool is_sound =
        graft_init(&graft, period, &sums->profile) && take_fingerprints(period, &prints);
    int64_t total_weight = measure_total_weight(period);
    for (uint32_t id = 0; is_sound && id < profile_sample_count(period); id++)
        if (profile_values(period, id)[VALUE_COUNT] || profile_values(period, id)[VALUE_WEIGHT])
            is_sound = add_sample(sums, &graft, &prints, id, total_weight);
    memory_free(prints.locations);
    memory_free(prints.stacks);
    return graft_deinit(&graft) && is_sound;
}
