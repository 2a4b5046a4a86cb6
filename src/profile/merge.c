#include "profile/merge.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "profile/copier.h"
#include "profile/estimate.h"
#include "profile/facts.h"
#include "profile/filter.h"
#include "profile/merge_plan.h"
#include "profile/schema.h"

/* Of several files together, so that the result stays within what the reader accepts. */
#define MAX_NOTES 1000
#define MAX_FACTS 8000

/* In `columns`, the target's index for each of the source's; -1 for one that does not count. */
static bool has_weight(const struct profile *source, const int *columns, uint32_t sample) {
    for (uint32_t i = 0; i < source->column_count; i++)
        if (columns[i] >= 0 && profile_values(source, sample)[i])
            return true;
    return false;
}

/* Fills `stacks` with the target's id for each stack that leads to some weight. */
static void add_stacks(struct copier *copier, const int *columns, uint32_t *stacks) {
    const struct profile *source = copier->source;
    for (uint32_t id = 0; id < profile_sample_count(source); id++)
        stacks[profile_sample(source, id)->stack] |= has_weight(source, columns, id);
    for (uint32_t id = profile_stack_count(source); id-- > 1;)
        stacks[profile_stack(source, id)->parent] |= stacks[id];
    stacks[0] = 0;
    for (uint32_t id = 1; id < profile_stack_count(source); id++) {
        const struct profile_stack *stack = profile_stack(source, id);
        if (stacks[id])
            stacks[id] = profile_add_stack(copier->target, stacks[stack->parent],
                                           copier_location(copier, stack->location));
    }
}

static bool add_samples(const struct profile *source, const int *columns, struct profile *target) {
    struct copier copier;
    uint32_t *stacks = memory_allocate(profile_stack_count(source) * sizeof *stacks);
    bool ready = copier_init(&copier, source, target) && stacks;
    if (ready)
        add_stacks(&copier, columns, stacks);
    for (uint32_t id = 0; ready && id < profile_sample_count(source); id++) {
        if (!has_weight(source, columns, id))
            continue;
        const struct profile_sample *sample = profile_sample(source, id);
        uint32_t labels = copier_labels(&copier, sample->labels);
        int64_t *sums =
            profile_values(target, profile_add_sample(target, stacks[sample->stack], labels));
        for (uint32_t i = 0; i < source->column_count; i++)
            if (columns[i] >= 0)
                sums[columns[i]] = add_saturating(sums[columns[i]], profile_values(source, id)[i]);
    }
    copier_deinit(&copier);
    memory_free(stacks);
    return ready;
}

static bool add_columns(const struct merge_share *share, struct profile *target, int *columns,
                        struct error *error) {
    const struct profile *source = share->input.profile;
    for (uint32_t i = 0; i < source->column_count; i++) {
        const char *type = profile_string(source, source->columns[i].type);
        const char *unit = profile_string(source, source->columns[i].unit);
        columns[i] = profile_add_column(target, type, unit);
        if (columns[i] < 0)
            return error_set(error, "the files have more than %d columns between them",
                             PROFILE_MAX_COLUMNS);
        const char *known_unit = profile_string(target, target->columns[columns[i]].unit);
        if (strcmp(unit, known_unit) != 0)
            return error_set(error, "its column %s is in %s, but an earlier file's is in %s", type,
                             unit, known_unit);
        if (!merge_share_gives(share, type))
            columns[i] = -1;
    }
    return true;
}

static void add_period(const struct profile *source, struct profile *target) {
    target->period = MAX(target->period, source->period);
    if (source->start_unix_nanos &&
        (!target->start_unix_nanos || source->start_unix_nanos < target->start_unix_nanos))
        target->start_unix_nanos = source->start_unix_nanos;
    target->duration_nanos = add_saturating(target->duration_nanos, source->duration_nanos);
    for (size_t i = 0; i < BUFFER_COUNT(&source->notes, uint32_t); i++)
        profile_add_note(target, "%s",
                         profile_string(source, BUFFER_ITEMS(&source->notes, uint32_t)[i]));
}

static bool add_share(const struct merge_share *share, struct profile *target,
                      struct error *error) {
    const struct profile *source = share->input.profile;
    bool is_first = target->column_count == 0;
    int columns[PROFILE_MAX_COLUMNS] = {0};
    if (!add_columns(share, target, columns, error))
        return false;
    if (is_first) {
        target->default_column = source->default_column;
        target->period_type = (struct profile_column){
            profile_add_string(target, profile_string(source, source->period_type.type)),
            profile_add_string(target, profile_string(source, source->period_type.unit))};
    }
    if (share->gives_period)
        add_period(source, target);
    else
        profile_add_note(target, "%s is not counted: it overlaps another file of the same run",
                         share->input.name);
    return add_samples(source, columns, target) || error_out_of_memory(error);
}

static bool list_fact(const struct merge_share *shares, size_t count, const char *key,
                      struct profile *merged) {
    struct buffer listed = {0};
    struct interner known = {0};
    for (size_t i = 0; i < count; i++) {
        const char *list = profile_fact_or_empty(shares[i].input.profile, key);
        for (const char *item = list; *item; item = list) {
            size_t length = fact_list_take(&list);
            uint32_t new_id = interner_count(&known);
            if (interner_add(&known, item, length) == new_id)
                buffer_printf(&listed, "%s%.*s", listed.size ? FACT_LIST_SEPARATOR : "",
                              (int)length, item);
        }
    }
    profile_set_fact(merged, key, "%s", buffer_string(&listed));
    bool complete = !listed.failed && !known.failed;
    interner_deinit(&known);
    buffer_deinit(&listed);
    return complete;
}

static bool merge_fact(const struct merge_share *shares, size_t count, const char *key,
                       struct profile *merged) {
    if (strcmp(key, FACT_RUN) == 0 || strcmp(key, FACT_MAIN) == 0 || strcmp(key, FACT_FILTER) == 0)
        return list_fact(shares, count, key, merged);
    if (strncmp(key, FACT_COUNT_PREFIX, strlen(FACT_COUNT_PREFIX)) == 0) {
        int64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum = add_saturating(sum, profile_fact_number(shares[i].input.profile, key, 0));
        profile_set_fact(merged, key, "%" PRId64, sum);
        return true;
    }
    if (strncmp(key, FACT_MEMORY_PREFIX, strlen(FACT_MEMORY_PREFIX)) == 0) {
        int64_t highest = 0;
        for (size_t i = 0; i < count; i++)
            highest = MAX(highest, profile_fact_number(shares[i].input.profile, key, 0));
        profile_set_fact(merged, key, "%" PRId64, highest);
        return true;
    }
    const char *value = profile_fact_or_empty(shares[0].input.profile, key);
    for (size_t i = 1; i < count; i++)
        if (strcmp(profile_fact_or_empty(shares[i].input.profile, key), value) != 0)
            return true;
    profile_set_fact(merged, key, "%s", value);
    return true;
}

static bool is_about_live_heap(const char *key) {
    return strncmp(key, FACT_LIVE_PREFIX, strlen(FACT_LIVE_PREFIX)) == 0;
}

/* They are of one run, as its last file has them. */
static void merge_live_facts(const struct merge_share *shares, size_t count,
                             struct profile *merged) {
    const struct profile *last = NULL;
    for (size_t i = 0; i < count; i++) {
        if (shares[i].gives_inuse && last)
            return;
        last = shares[i].gives_inuse ? shares[i].input.profile : last;
    }
    for (size_t i = 0; last && i < BUFFER_COUNT(&last->facts, struct profile_label); i++) {
        struct profile_label fact = BUFFER_ITEMS(&last->facts, struct profile_label)[i];
        const char *key = profile_string(last, fact.key);
        if (is_about_live_heap(key))
            profile_set_fact(merged, key, "%s", profile_string(last, fact.value));
    }
}

static bool merge_other_facts(const struct merge_share *shares, size_t count,
                              struct profile *merged, struct error *error) {
    struct interner keys = {0};
    for (size_t i = 0; i < count; i++) {
        const struct profile *source = shares[i].input.profile;
        const struct profile_label *facts = source->facts.data;
        for (size_t j = 0; j < BUFFER_COUNT(&source->facts, *facts); j++) {
            const char *key = profile_string(source, facts[j].key);
            if (!is_about_live_heap(key))
                interner_add(&keys, key, strlen(key));
        }
    }
    bool ok =
        count == 1 || interner_count(&keys) - 1 <= MAX_FACTS ||
        error_set(error, "the files have more than the limit of %d facts between them", MAX_FACTS);
    for (uint32_t id = 1; ok && id < interner_count(&keys); id++)
        ok = (!keys.failed && merge_fact(shares, count, interner_bytes(&keys, id), merged)) ||
             error_out_of_memory(error);
    interner_deinit(&keys);
    return ok;
}

/* Drops from `shares` those whose period does not count. */
static bool merge_facts(struct merge_share *shares, size_t share_count, struct profile *merged,
                        struct error *error) {
    size_t count = 0;
    int64_t runs = 0;
    int64_t end_unix_nanos = 0;
    merge_live_facts(shares, share_count, merged);
    for (size_t i = 0; i < share_count; i++) {
        const struct profile *source = shares[i].input.profile;
        if (shares[i].gives_inuse) /* One file of each run does. */
            runs = add_saturating(runs, profile_fact_number(source, FACT_RUNS, 1));
        if (shares[i].gives_period) {
            end_unix_nanos = MAX(end_unix_nanos, merge_end_unix_nanos(source));
            shares[count++] = shares[i];
        }
    }
    if (!merge_other_facts(shares, count, merged, error))
        return false;
    if (runs > 1)
        profile_set_fact(merged, FACT_RUNS, "%" PRId64, runs);
    if (count > 1 && merged->start_unix_nanos)
        profile_set_fact(merged, FACT_UNTIL_UNIX_NANOS, "%" PRId64, end_unix_nanos);
    return true;
}

static void limit_notes(struct profile *merged) {
    if (BUFFER_COUNT(&merged->notes, uint32_t) <= MAX_NOTES)
        return;
    merged->notes.size = MAX_NOTES * sizeof(uint32_t);
    profile_add_note(merged, "The notes after the first %d are left out", MAX_NOTES);
}

bool profile_merge(const struct merge_input *inputs, size_t count, struct profile *merged,
                   struct error *error) {
    struct merge_share *shares =
        profile_init(merged) ? memory_allocate(count * sizeof *shares) : NULL;
    if (!shares)
        return error_out_of_memory(error);
    bool ok = merge_plan(inputs, count, shares, error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_share(&shares[i], merged, error) ||
             error_prefix(error, "cannot merge %s", inputs[i].name);
        if (count > 1)
            limit_notes(merged);
    }
    ok = ok && merge_facts(shares, count, merged, error) &&
         (!profile_failed(merged) || error_out_of_memory(error));
    memory_free(shares);
    return ok;
}
