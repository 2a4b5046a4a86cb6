/* Shrinks a profile that has reached its share of the memory cap, keeping every total. For whoever
 * holds the tally. A zeroed folder is ready, and owns what it remembers.
 *
 * The heaviest stacks stay whole. Any other keeps the callers that it shares with those, then has
 * one "[folded]" frame, and then its site, with the class of an allocation, unless these are rare
 * too: callers are given up first. Rare threads fold into their pool, and rare pools and label
 * values into "[other]". Weight is counted both over the whole run and over the last few folds, so
 * a site that is heavy today is not crowded out by last month. */
#pragma once

#include "collect/live.h"

#define FOLD_NOTHING SIZE_MAX

struct folder {
    /* The part of each sample's weights that is no longer recent. */
    struct buffer earlier;
};

void folder_deinit(struct folder *folder);

/* Replaces the profile, and so all its ids, by one that holds about `target_bytes` at most, its
 * marks included. What is live in it weighs too, and gets the new ids. Changes nothing when there
 * is no memory for that. With FOLD_NOTHING it only drops what no period and no object needs. */
bool folder_shrink(struct folder *folder, struct profile *profile, struct live *live,
                   struct marks *marks, size_t target_bytes);
