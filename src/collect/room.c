#include "collect/room.h"

#include "base/memory.h"

/* Enough for the totals, a few sites and the deepest stack. */
#define LEAST_TREE_BYTES (160 * KIB)
/* For what is resident but not counted: our code, static tables and stacks. A small cap has less.
 */
#define UNCOUNTED_BYTES (2 * MIB)
#define MAX_UNCOUNTED_PART 16

/* Measured on the worst cases of tests/test_always_on.py: the compressor, and for a report its
 * history, its rows for each site and label, and what it keeps for each stack. */
#define WRITER_BYTES (320 * KIB)
#define REPORT_BYTES (256 * KIB)
#define REPORT_BYTES_PER_SITE 1100
#define REPORT_BYTES_PER_LABEL_SET 700
#define REPORT_BYTES_PER_STACK 12

static size_t less(size_t bytes, size_t taken_bytes) {
    return bytes - MIN(bytes, taken_bytes);
}

void room_measure(struct room *room, size_t tree_bytes) {
    if (!room->snapshot_bytes && !room->cache_bytes)
        room->other_bytes = less(memory_held_bytes(), tree_bytes);
}

static size_t free_bytes(const struct room *room) {
    return less(room->cap_bytes - MIN(UNCOUNTED_BYTES, room->cap_bytes / MAX_UNCOUNTED_PART),
                room->other_bytes);
}

static size_t unpromised_bytes(const struct room *room) {
    return less(free_bytes(room), room->snapshot_bytes + room->cache_bytes);
}

size_t room_for_tree(const struct room *room) {
    return MAX(MIN(free_bytes(room) / 3, unpromised_bytes(room) / 2), LEAST_TREE_BYTES);
}

bool room_holds(const struct room *room, size_t tree_bytes, bool may_fold) {
    return tree_bytes <= MAX(unpromised_bytes(room) / (may_fold ? 2 : 1), LEAST_TREE_BYTES);
}

bool room_is_exceeded(const struct room *room, size_t tree_bytes) {
    return room->other_bytes + room->snapshot_bytes + tree_bytes > room->cap_bytes;
}

/* A leaf or its caller is a site. The busier of the two ranks stands for their combinations. */
static size_t count_sites(const struct profile *profile) {
    uint8_t *ranks = memory_allocate(interner_count(&profile->locations));
    if (!ranks)
        return interner_count(&profile->locations);
    size_t counts[2] = {0};
    for (uint32_t id = 0; id < profile_sample_count(profile); id++) {
        const struct profile_stack *stack =
            profile_stack(profile, profile_sample(profile, id)->stack);
        for (unsigned rank = 0; rank < ARRAY_LENGTH(counts); rank++) {
            counts[rank] += !(ranks[stack->location] >> rank & 1);
            ranks[stack->location] |= 1U << rank;
            stack = profile_stack(profile, stack->parent);
        }
    }
    memory_free(ranks);
    return MAX(counts[0], counts[1]);
}

size_t room_needed_by(const struct profile *snapshot, bool is_reworked) {
    /* The facts that are yet to be added make the strings grow. */
    size_t bytes = profile_held_bytes(snapshot) + snapshot->strings.runs.size / 4 + WRITER_BYTES;
    if (is_reworked)
        bytes += REPORT_BYTES + count_sites(snapshot) * REPORT_BYTES_PER_SITE +
                 (size_t)interner_count(&snapshot->label_sets) * REPORT_BYTES_PER_LABEL_SET +
                 (size_t)profile_stack_count(snapshot) * REPORT_BYTES_PER_STACK;
    return bytes;
}
