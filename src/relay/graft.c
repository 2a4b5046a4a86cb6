#include "relay/graft.h"

#include "base/memory.h"
#include "profile/schema.h"

bool graft_init(struct graft *graft, const struct profile *source, struct profile *target) {
    *graft =
        (struct graft){.stacks = memory_allocate(profile_stack_count(source) * sizeof(uint32_t))};
    return copier_init(&graft->copier, source, target) && graft->stacks;
}

bool graft_deinit(struct graft *graft) {
    bool is_sound = !graft->path.failed && !profile_failed(graft->copier.target);
    copier_deinit(&graft->copier);
    memory_free(graft->stacks);
    buffer_deinit(&graft->path);
    return is_sound;
}

static uint32_t add_leaf_of(struct graft *graft, uint32_t parent, uint32_t stack) {
    struct copier *copier = &graft->copier;
    uint32_t location = profile_stack(copier->source, stack)->location;
    return stack ? profile_add_stack(copier->target, parent, copier_location(copier, location))
                 : parent;
}

uint32_t graft_stack(struct graft *graft, uint32_t stack) {
    graft->path.size = 0;
    for (; stack && !graft->stacks[stack];
         stack = profile_stack(graft->copier.source, stack)->parent)
        buffer_append(&graft->path, &stack, sizeof stack);
    uint32_t copy = graft->stacks[stack];
    for (size_t i = BUFFER_COUNT(&graft->path, uint32_t); i-- > 0;) {
        stack = BUFFER_ITEMS(&graft->path, uint32_t)[i];
        copy = graft->stacks[stack] = add_leaf_of(graft, copy, stack);
    }
    return copy;
}

uint32_t graft_sample(struct graft *graft, uint32_t sample, enum detail detail) {
    const struct profile *source = graft->copier.source;
    struct profile *target = graft->copier.target;
    const struct profile_sample *original = profile_sample(source, sample);
    uint32_t stack =
        detail == DETAIL_WHOLE
            ? graft_stack(graft, original->stack)
            : profile_add_stack(target, 0, profile_add_named_location(target, FRAME_FOLDED));
    if (detail == DETAIL_SITE) {
        stack = add_leaf_of(graft, stack, profile_stack(source, original->stack)->parent);
        stack = add_leaf_of(graft, stack, original->stack);
    }
    return profile_add_sample(
        target, stack, detail == DETAIL_NONE ? 0 : copier_labels(&graft->copier, original->labels));
}
