/* Adds up the periods of one measure, in bounded memory. One thread at a time.
 *
 * Scrapers subtract one profile from the next, so no stack may ever shrink, or be given weight from
 * the past. Nothing is therefore evicted or folded after the fact. Instead, once half the room is
 * used, a new stack gets in whole only with a share of its period that rises as the room runs out.
 * The others are folded as they arrive, which keeps every total. */
#pragma once

#include "relay/measure.h"

struct sums {
    struct profile profile;
    struct interner keys;  /* uint64_t: a fingerprint of a sample as it is kept */
    struct buffer samples; /* uint32_t: the sample of each key */
    size_t room_bytes;
    int64_t folded_weight;
};

/* Deinit is due whatever init returns. */
MUST_USE bool sums_init(struct sums *sums, enum measure measure, size_t room_bytes);
void sums_deinit(struct sums *sums);

/* Takes what measure_extract gives. */
MUST_USE bool sums_add(struct sums *sums, const struct profile *period);
