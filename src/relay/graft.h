/* Copies samples from one profile to another, whole or folded. One thread at a time; both profiles
 * are borrowed. Failures after init show in profile_failed() of the target. */
#pragma once

#include "profile/copier.h"

enum detail {
    DETAIL_WHOLE,
    DETAIL_SITE, /* the last two locations, under FRAME_FOLDED */
    DETAIL_NONE  /* FRAME_FOLDED alone, with no labels */
};

struct graft {
    struct copier copier;
    uint32_t *stacks; /* the target's for each of the source's; 0 until copied */
    struct buffer path;
};

/* Deinit is due whatever init returns. It returns false if the target has failed. */
MUST_USE bool graft_init(struct graft *graft, const struct profile *source, struct profile *target);
MUST_USE bool graft_deinit(struct graft *graft);

/* Each takes the source's id, and returns the target's. No values are copied. */
uint32_t graft_stack(struct graft *graft, uint32_t stack);
uint32_t graft_sample(struct graft *graft, uint32_t sample, enum detail detail);
