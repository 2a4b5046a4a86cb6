#include "collect/tally.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "os/clock.h"
#include "profile/schema.h"

#define NO_ACTIVITY ACTIVITY_COUNT
/* Aiming lower would give up heavy stacks and save little. */
#define LEAST_FOLDED_BYTES (100 * KIB)
/* An indexed symbol takes 8 bytes, so they get a quarter of the cap at most. */
#define CAP_BYTES_PER_SYMBOL 32

bool tally_init(struct tally *tally, struct totals_contents contents, uint32_t depth,
                size_t memory_bytes, size_t live_bytes) {
    tally->room.cap_bytes = memory_bytes;
    tally->locator = (struct locator){.profile = &tally->totals.profile, .epoch = 1};
    tally->locator.symbols.max_indexed = memory_bytes / CAP_BYTES_PER_SYMBOL;
    tally->depth = depth;
    tally->random = clock_nanos(CLOCK_REALTIME);
    tally->lanes = memory_allocate(
        lanes.count * (sizeof *tally->lanes + lanes.max_steps * sizeof(struct tally_step)));
    if (!tally->lanes)
        return false;
    struct tally_step *steps = (void *)(tally->lanes + lanes.count);
    for (uint32_t i = 0; i < lanes.count; i++)
        tally->lanes[i].steps = steps + (size_t)i * lanes.max_steps;
    return totals_init(&tally->totals, contents) &&
           live_init(&tally->live, contents.live ? live_bytes : 0);
}

void tally_deinit(struct tally *tally) {
    profile_deinit(&tally->totals.profile);
    live_deinit(&tally->live);
    marks_deinit(&tally->marks);
    locator_deinit(&tally->locator);
    folder_deinit(&tally->folder);
    memory_free(tally->lanes);
}

static bool shrink(struct tally *tally, size_t target_bytes) {
    if (!folder_shrink(&tally->folder, &tally->totals.profile, &tally->live, &tally->marks,
                       target_bytes))
        return false;
    tally->locator.epoch++;
    for (uint32_t i = 0; i < lanes.count; i++) {
        tally->lanes[i].placed_count = 0;
        memset(tally->lanes[i].labels, 0, sizeof tally->lanes[i].labels);
    }
    return true;
}

static size_t tree_bytes(const struct tally *tally) {
    return profile_held_bytes(&tally->totals.profile) + tally->marks.held_bytes;
}

static bool fold(struct tally *tally, size_t target_bytes) {
    bool is_folded = shrink(tally, MAX(target_bytes, LEAST_FOLDED_BYTES));
    tally->totals.counts.folds += is_folded;
    return is_folded;
}

/* A ring of small records can add a great many frames, so this is checked after each record. */
static void fold_if_full(struct tally *tally, size_t wanted_bytes) {
    /* If the system has no memory left, trying again for every record would not make any. */
    if (UNLIKELY(tree_bytes(tally) + wanted_bytes > tally->profile_bytes) &&
        !fold(tally, tally->profile_bytes / 2))
        tally->profile_bytes = 2 * tree_bytes(tally);
}

bool tally_has_room(const struct tally *tally, bool is_growing) {
    return room_holds(&tally->room, tree_bytes(tally), is_growing);
}

bool tally_halve(struct tally *tally) {
    return fold(tally, tree_bytes(tally) / 2);
}

static uint32_t add_labels(struct profile *profile, const struct tally_lane *lane,
                           enum activity activity, const char *vm_operation) {
    struct profile_label labels[3 + SCOPE_MAX_LABELS];
    size_t count = 0;
    labels[count++] =
        profile_make_label(profile, LABEL_THREAD, lane->context[0] ? lane->context : VALUE_UNNAMED);
    if (activity != NO_ACTIVITY)
        labels[count++] = profile_make_label(profile, LABEL_ACTIVITY, activity_name(activity));
    if (vm_operation[0])
        labels[count++] = profile_make_label(profile, LABEL_VM_OPERATION, vm_operation);
    const char *end = lane->context + lane->context_bytes;
    for (const char *key = strchr(lane->context, '\0') + 1; key < end;) {
        const char *value = strchr(key, '\0') + 1;
        labels[count++] = profile_make_label(profile, key, value);
        key = strchr(value, '\0') + 1;
    }
    return profile_add_labels(profile, labels, count);
}

static uint32_t find_labels(struct tally *tally, struct tally_lane *lane, enum activity activity) {
    if (UNLIKELY(!lane->labels[activity]))
        lane->labels[activity] = add_labels(&tally->totals.profile, lane, activity, "");
    return lane->labels[activity];
}

/* Keeps the `depth` innermost frames. */
static COLD uint32_t place_deep_stack(struct tally *tally, const struct tally_step *steps,
                                      uint32_t count) {
    uint32_t dropped = steps[count - 1].depth - tally->depth;
    uint32_t stack = totals_add_mark(&tally->totals, FRAME_TRUNCATED);
    for (uint32_t i = 0; i < count; i++) {
        struct site *site = steps[i].site;
        if (!site || steps[i].depth <= dropped)
            continue;
        uint32_t kept = steps[i].depth - dropped;
        uint32_t location = kept < site_frame_count(site)
                                ? locate_frames(&tally->locator, site, kept)
                                : locate_site(&tally->locator, site);
        stack = profile_add_stack(&tally->totals.profile, stack, location);
    }
    return stack;
}

static uint32_t find_root(struct tally *tally, const struct record *record, uint32_t depth) {
    if (UNLIKELY(record->kind == RECORD_CPU && record->subject))
        return locate_compilation(&tally->locator, record->subject, record->tier);
    if (UNLIKELY(record->flags & RECORD_UNWALKABLE))
        return totals_add_mark(&tally->totals, FRAME_UNWALKABLE);
    if (UNLIKELY(record->flags & RECORD_TRUNCATED))
        return totals_add_mark(&tally->totals, FRAME_TRUNCATED);
    if (UNLIKELY(record->flags & RECORD_INCOMPLETE))
        return totals_add_mark(&tally->totals, FRAME_INCOMPLETE);
    return LIKELY(depth) ? 0 : totals_add_mark(&tally->totals, FRAME_NO_JAVA_FRAME);
}

static uint32_t place_stack(struct tally *tally, struct tally_lane *lane,
                            const struct record *record) {
    struct tally_step *steps = lane->steps;
    uint32_t count = record->shared_count;
    uint32_t depth = count ? steps[count - 1].depth : 0;
    lane->placed_count = MIN(lane->placed_count, count);
    for (uint32_t i = 0; i < record->added_count; i++) {
        struct site *site = record->added[i];
        if (site_is_native(site))
            site = native_site_settle(site);
        depth += site_frame_count(site);
        steps[count++] = (struct tally_step){.site = site, .depth = depth};
    }
    if (UNLIKELY(depth > tally->depth))
        return place_deep_stack(tally, steps, count);

    uint32_t root = find_root(tally, record, depth);
    uint32_t placed = root == lane->root ? lane->placed_count : 0;
    uint32_t stack = placed ? steps[placed - 1].stack : root;
    for (uint32_t i = placed; i < count; i++) {
        if (steps[i].site)
            stack = profile_add_stack(&tally->totals.profile, stack,
                                      locate_site(&tally->locator, steps[i].site));
        steps[i].stack = stack;
    }
    lane->root = root;
    lane->placed_count = count;
    return stack;
}

static const struct weight *weigh(struct tally *tally, const struct record *record) {
    if (record->size != tally->last_weighed.size ||
        record->interval_bytes != tally->last_weighed.interval_bytes) {
        tally->last_weighed.size = record->size;
        tally->last_weighed.interval_bytes = record->interval_bytes;
        tally->last_weighed.weight = weight_of_sample(record->size, record->interval_bytes);
    }
    return &tally->last_weighed.weight;
}

static void take_allocation(struct tally *tally, struct tally_lane *lane,
                            const struct record *record, uint32_t stack) {
    struct profile *profile = &tally->totals.profile;
    stack = profile_add_stack(profile, stack, locate_site(&tally->locator, record->subject));
    uint32_t sample = profile_add_sample(profile, stack, find_labels(tally, lane, NO_ACTIVITY));
    int64_t *values = profile_values(profile, sample);
    const int *columns = tally->totals.columns;

    /* Values are whole. Rounding at random keeps a million samples of 1.3 objects unbiased. */
    const struct weight *weight = weigh(tally, record);
    double dither = random_dither(&tally->random);
    values[columns[TOTAL_ALLOC_OBJECTS]] += (int64_t)(weight->objects + dither);
    values[columns[TOTAL_ALLOC_SPACE]] += (int64_t)(weight->bytes + dither);
    values[columns[TOTAL_ALLOC_VARIANCE]] +=
        (int64_t)(weight->variance / VARIANCE_UNIT_SQUARE_BYTES + dither);
    values[columns[TOTAL_ALLOC_SAMPLES]]++;
    tally->totals.allocated_bytes += weight->bytes;
    if (record->followed.reference)
        live_add(&tally->live, sample, record, weight);
}

static void take_cpu(struct tally *tally, struct tally_lane *lane, const struct record *record,
                     uint32_t stack) {
    struct profile *profile = &tally->totals.profile;
    enum activity activity = record->activity;
    uint32_t labels;
    if (record->vm_operation) {
        const struct vm_operation *operation =
            locate_vm_operation(&tally->locator, record->vm_operation);
        activity = operation->is_collection ? ACTIVITY_GC : activity;
        labels = add_labels(profile, lane, activity, operation->name);
    } else {
        labels = find_labels(tally, lane, activity);
    }
    int64_t *values = profile_values(profile, profile_add_sample(profile, stack, labels));
    values[tally->totals.columns[TOTAL_CPU_SAMPLES]]++;
    values[tally->totals.columns[TOTAL_CPU]] += record->nanos;
    tally->totals.sampled_nanos[record->home] += record->nanos;
    tally->totals.activity_nanos[activity] += record->nanos;
}

struct drain {
    struct tally *tally;
    struct tally_lane *lane;
};

static void take_record(void *context, const void *bytes) {
    struct tally *tally = ((struct drain *)context)->tally;
    struct tally_lane *lane = ((struct drain *)context)->lane;
    const struct record *record = bytes;
    tally->taken[record->kind]++;
    if (record->context_bytes) {
        lane->context_bytes = record->context_bytes;
        memcpy(lane->context, record_context(record), record->context_bytes);
        memset(lane->labels, 0, sizeof lane->labels);
    }
    uint32_t sample_count = profile_sample_count(&tally->totals.profile);
    uint32_t stack = place_stack(tally, lane, record);
    if (record->kind == RECORD_ALLOCATION)
        take_allocation(tally, lane, record, stack);
    else
        take_cpu(tally, lane, record, stack);
    if (profile_sample_count(&tally->totals.profile) != sample_count)
        fold_if_full(tally, 0);

    struct totals_counts *counts = &tally->totals.counts;
    if (UNLIKELY(record->flags)) {
        counts->fallbacks += !!(record->flags & RECORD_FELL_BACK);
        counts->verified += !!(record->flags & RECORD_VERIFIED);
        counts->differences += !!(record->flags & RECORD_DIFFERED);
    }
}

static void note_ring_ends(struct tally *tally) {
    for (uint32_t i = 0; i < lanes.count; i++)
        tally->lanes[i].ring_end = ring_end(&lanes.all[i].ring);
}

static void drain_rings(struct tally *tally) {
    room_measure(&tally->room, tree_bytes(tally));
    tally->profile_bytes = room_for_tree(&tally->room);
    for (uint32_t i = 0; i < lanes.count; i++)
        ring_drain(&lanes.all[i].ring, tally->lanes[i].ring_end, take_record,
                   &(struct drain){tally, &tally->lanes[i]});
}

void tally_drain(struct tally *tally) {
    note_ring_ends(tally);
    drain_rings(tally);
    totals_reap_threads(&tally->totals);
    fold_if_full(tally, 0);
}

/* A thread that ends meanwhile is in the reading, so none is reaped. */
void tally_drain_to_reading(struct tally *tally, bool takes, struct reading *reading) {
    reading_take(reading, tally->totals.contents.cpu, takes);
    note_ring_ends(tally);
    drain_rings(tally);
}

struct mark *tally_mark(struct tally *tally) {
    fold_if_full(tally, tally->totals.profile.values.size);
    struct mark *mark = marks_add(&tally->marks, &tally->totals.profile);
    if (!mark || totals_mark_accounts(&tally->totals, &tally->marks))
        return mark;
    marks_remove(&tally->marks, mark);
    return NULL;
}

void tally_forget_before(struct tally *tally, struct mark *mark) {
    marks_rebase(&tally->marks, mark, &tally->totals.profile);
    shrink(tally, FOLD_NOTHING);
    fold_if_full(tally, 0);
}
