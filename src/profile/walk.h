/* Visits a profile's stacks depth first, and the samples of each. One thread at a time, no signal
 * handler. The profile is borrowed and must not change meanwhile.
 *
 * A writer keeps one running path: at each stack it cuts the path back to the parent's length and
 * adds one location, so its work follows the size of the tree and not the sum of all depths. */
#pragma once

#include "profile/profile.h"

/* How many stacks are found ahead of the caller, while their samples come from memory. */
#define WALK_LEAD 32

struct walk_step {
    uint32_t id, depth;
};

struct walk {
    uint32_t stack;
    /* The caller's measure of the path, such as its bytes. Moving to a stack restores the value
     * that the caller left here at that stack's parent. */
    size_t path_length;

    const struct profile *profile;
    uint32_t depth;
    struct buffer path_lengths;    /* size_t, by depth */
    struct buffer pending_stacks;  /* struct walk_step */
    struct buffer pending_samples; /* the same, without depths */
    struct walk_step found[WALK_LEAD];
    size_t found_count, visited_count;
};

/* Starts at the empty stack, whose samples come first. */
void walk_init(struct walk *walk, const struct profile *profile);
/* False if the walk ended early for lack of memory. */
MUST_USE bool walk_deinit(struct walk *walk);

bool walk_next_stack(struct walk *walk);
/* The next sample of the current stack. */
bool walk_next_sample(struct walk *walk, uint32_t *sample);
