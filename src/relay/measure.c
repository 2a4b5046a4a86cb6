#include "relay/measure.h"

#include "base/memory.h"
#include "control/relay_options.h"
#include "profile/labels.h"
#include "relay/graft.h"

static const struct {
    const char *type, *unit;
} columns[MEASURE_COUNT][VALUES_PER_MEASURE] = {
    [MEASURE_ALLOC] = {{COLUMN_ALLOC_OBJECTS, "count"}, {COLUMN_ALLOC_SPACE, "bytes"}},
    [MEASURE_CPU] = {{COLUMN_CPU_SAMPLES, "count"}, {COLUMN_CPU, "nanoseconds"}},
    [MEASURE_INUSE] = {{COLUMN_INUSE_OBJECTS, "count"}, {COLUMN_INUSE_SPACE, "bytes"}},
};

bool measure_add_columns(enum measure measure, struct profile *profile) {
    for (size_t i = 0; i < VALUES_PER_MEASURE; i++)
        if (profile_add_column(profile, columns[measure][i].type, columns[measure][i].unit) < 0)
            return false;
    return true;
}

bool measure_is_recorded(enum measure measure, const struct profile *period) {
    return profile_find_column(period, columns[measure][VALUE_COUNT].type) >= 0 &&
           profile_find_column(period, columns[measure][VALUE_WEIGHT].type) >= 0;
}

static bool is_listed(const char *key, const struct buffer *keys) {
    for (size_t i = 0; i < BUFFER_COUNT(keys, char *); i++)
        if (strcmp(key, BUFFER_ITEMS(keys, char *)[i]) == 0)
            return true;
    return false;
}

static uint32_t reduce_labels(struct copier *copier, uint32_t labels,
                              const struct buffer *scope_keys, struct counters *counters) {
    struct profile_label kept[RELAY_MAX_SCOPE_LABELS + 2];
    size_t count, kept_count = 0;
    const struct profile_label *all = profile_labels(copier->source, labels, &count);
    for (size_t i = 0; i < count && kept_count < ARRAY_LENGTH(kept); i++) {
        const char *key = profile_string(copier->source, all[i].key);
        const char *value = profile_string(copier->source, all[i].value);
        if (strcmp(key, LABEL_THREAD) == 0) {
            struct pool_name pool = counters_name_pool(counters, value, false);
            kept[kept_count++] = profile_make_label(copier->target, LABEL_POOL, pool.text);
        } else if (strcmp(key, LABEL_ACTIVITY) == 0 || is_listed(key, scope_keys)) {
            kept[kept_count++] = profile_make_label(copier->target, key, value);
        }
    }
    return profile_add_labels(copier->target, kept, kept_count);
}

bool measure_extract(enum measure measure, const struct profile *period,
                     const struct buffer *scope_keys, struct counters *counters,
                     struct profile *result) {
    if (!profile_init(result) || !measure_add_columns(measure, result))
        return false;
    if (!measure_is_recorded(measure, period))
        return true;
    int count_column = profile_find_column(period, columns[measure][VALUE_COUNT].type);
    int weight_column = profile_find_column(period, columns[measure][VALUE_WEIGHT].type);
    uint32_t *reduced = memory_allocate(interner_count(&period->label_sets) * sizeof *reduced);
    struct graft graft;
    bool is_ready = graft_init(&graft, period, result) && reduced;
    for (uint32_t id = 0; is_ready && id < profile_sample_count(period); id++) {
        const int64_t *values = profile_values(period, id);
        if (values[count_column] <= 0 && values[weight_column] <= 0)
            continue;
        const struct profile_sample *sample = profile_sample(period, id);
        if (!reduced[sample->labels])
            reduced[sample->labels] =
                reduce_labels(&graft.copier, sample->labels, scope_keys, counters);
        uint32_t copy =
            profile_add_sample(result, graft_stack(&graft, sample->stack), reduced[sample->labels]);
        profile_values(result, copy)[VALUE_COUNT] += MAX(values[count_column], 0);
        profile_values(result, copy)[VALUE_WEIGHT] += MAX(values[weight_column], 0);
    }
    memory_free(reduced);
    return graft_deinit(&graft) && is_ready;
}

int64_t measure_total_weight(const struct profile *profile) {
    int64_t total = 0;
    for (uint32_t id = 0; id < profile_sample_count(profile); id++)
        total += profile_values(profile, id)[VALUE_WEIGHT];
    return total;
}
