#include "profile/walk.h"

ALWAYS_INLINE void push(struct buffer *list, uint32_t id, uint32_t depth) {
    struct walk_step *added = buffer_extend(list, sizeof *added);
    if (added)
        *added = (struct walk_step){id, depth};
}

ALWAYS_INLINE void push_link(struct buffer *list, uint32_t link, uint32_t depth) {
    if (link)
        push(list, link, depth);
}

ALWAYS_INLINE struct walk_step pop(struct buffer *list) {
    list->size -= sizeof(struct walk_step);
    return BUFFER_ITEMS(list, struct walk_step)[BUFFER_COUNT(list, struct walk_step)];
}

void walk_init(struct walk *walk, const struct profile *profile) {
    *walk = (struct walk){.profile = profile};
    push_link(&walk->pending_stacks, profile_stack(profile, 0)->children, 1);
    push_link(&walk->pending_samples, profile_stack(profile, 0)->samples, 0);
    push(&walk->pending_samples, 0, 0); /* No link can name sample 0. */
}

bool walk_deinit(struct walk *walk) {
    bool complete =
        !walk->path_lengths.failed && !walk->pending_stacks.failed && !walk->pending_samples.failed;
    buffer_deinit(&walk->path_lengths);
    buffer_deinit(&walk->pending_stacks);
    buffer_deinit(&walk->pending_samples);
    return complete;
}

static struct walk_step find_next_stack(struct walk *walk) {
    struct walk_step step = pop(&walk->pending_stacks);
    const struct profile_stack *stack = profile_stack(walk->profile, step.id);
    for (size_t i = 0; i < ARRAY_LENGTH(stack->siblings); i++) {
        profile_prefetch_stack(walk->profile, stack->siblings[i]);
        push_link(&walk->pending_stacks, stack->siblings[i], step.depth);
    }
    push_link(&walk->pending_stacks, stack->children, step.depth + 1);
    profile_prefetch_sample(walk->profile, stack->samples);
    return step;
}

bool walk_next_stack(struct walk *walk) {
    while (walk->found_count - walk->visited_count < WALK_LEAD && walk->pending_stacks.size)
        walk->found[walk->found_count++ % WALK_LEAD] = find_next_stack(walk);
    walk->path_lengths.size = walk->depth * sizeof(size_t);
    size_t *left_length = buffer_extend(&walk->path_lengths, sizeof *left_length);
    if (!left_length || walk->visited_count == walk->found_count)
        return false;
    *left_length = walk->path_length;
    struct walk_step step = walk->found[walk->visited_count++ % WALK_LEAD];
    walk->stack = step.id;
    walk->depth = step.depth;
    walk->path_length = BUFFER_ITEMS(&walk->path_lengths, size_t)[step.depth - 1];
    walk->pending_samples.size = 0;
    push_link(&walk->pending_samples, profile_stack(walk->profile, step.id)->samples, 0);
    return true;
}

bool walk_next_sample(struct walk *walk, uint32_t *sample) {
    if (walk->pending_samples.size == 0)
        return false;
    *sample = pop(&walk->pending_samples).id;
    const struct profile_sample *found = profile_sample(walk->profile, *sample);
    for (size_t i = 0; i < ARRAY_LENGTH(found->siblings); i++)
        push_link(&walk->pending_samples, found->siblings[i], 0);
    return true;
}
