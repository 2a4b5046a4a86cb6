#include "relay/fit.h"

#include <math.h>
#include <stdlib.h>

#include "relay/graft.h"

/* Upper bounds on what things take in pprof's encoding, within the limits. */
#define FRAME_BYTES 3
#define LABEL_BYTES 10
#define VALUE_BYTES 9
#define SAMPLE_BYTES 12
#define FUNCTION_BYTES 18
#define LOCATION_RUN_FACTOR 2

/* Whole stacks get this share of each limit, and sites nearly all the rest. */
#define WHOLE_SHARE 0.8
#define SITE_SHARE 0.99

struct ranked {
    double share; /* its largest of any column */
    uint32_t sample;
};

static int compare_heavier_first(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share ? 1 : -1) : (a->sample > b->sample ? 1 : -1);
}

static void rank_samples(const struct profile *profile, struct buffer *ranks) {
    double totals[PROFILE_MAX_COLUMNS] = {0};
    for (uint32_t id = 0; id < profile_sample_count(profile); id++)
        for (uint32_t i = 0; i < profile->column_count; i++)
            totals[i] += (double)profile_values(profile, id)[i];
    for (uint32_t id = 0; id < profile_sample_count(profile); id++) {
        struct ranked rank = {0, id};
        for (uint32_t i = 0; i < profile->column_count; i++)
            rank.share =
                fmax(rank.share, (double)profile_values(profile, id)[i] / fmax(totals[i], 1));
        if (rank.share > 0)
            buffer_append(ranks, &rank, sizeof rank);
    }
    if (ranks->size)
        qsort(ranks->data, BUFFER_COUNT(ranks, struct ranked), sizeof(struct ranked),
              compare_heavier_first);
}

static size_t sample_bytes(const struct profile *profile, uint32_t id) {
    const struct profile_sample *sample = profile_sample(profile, id);
    size_t label_count;
    profile_labels(profile, sample->labels, &label_count);
    size_t bytes = SAMPLE_BYTES + label_count * LABEL_BYTES + profile->column_count * VALUE_BYTES;
    for (uint32_t stack = sample->stack; stack; stack = profile_stack(profile, stack)->parent)
        bytes += FRAME_BYTES;
    return bytes;
}

static double share_used(const struct profile *fitted, size_t samples_bytes) {
    size_t bytes = samples_bytes + fitted->strings.runs.size +
                   interner_count(&fitted->functions) * FUNCTION_BYTES +
                   fitted->locations.runs.size * LOCATION_RUN_FACTOR;
    return fmax((double)bytes / FIT_MAX_BYTES,
                (double)profile_sample_count(fitted) / FIT_MAX_SAMPLES);
}

static bool copy_header(struct copier *copier) {
    const struct profile *source = copier->source;
    struct profile *target = copier->target;
    for (uint32_t i = 0; i < source->column_count; i++)
        if (profile_add_column(target, profile_string(source, source->columns[i].type),
                               profile_string(source, source->columns[i].unit)) < 0)
            return false;
    target->default_column = source->default_column;
    target->period_type.type = copier_string(copier, source->period_type.type);
    target->period_type.unit = copier_string(copier, source->period_type.unit);
    target->period = source->period;
    target->start_unix_nanos = source->start_unix_nanos;
    target->duration_nanos = source->duration_nanos;
    return true;
}

bool fit_profile(const struct profile *profile, struct profile *fitted, bool *is_folded) {
    if (!profile_init(fitted))
        return false;
    struct buffer ranks = {0};
    rank_samples(profile, &ranks);
    struct graft graft;
    bool is_ready =
        graft_init(&graft, profile, fitted) && copy_header(&graft.copier) && !ranks.failed;
    size_t samples_bytes = 0;
    enum detail detail = DETAIL_WHOLE;
    for (size_t rank = 0; is_ready && rank < BUFFER_COUNT(&ranks, struct ranked); rank++) {
        double used = share_used(fitted, samples_bytes);
        detail = used < WHOLE_SHARE ? DETAIL_WHOLE : used < SITE_SHARE ? DETAIL_SITE : DETAIL_NONE;
        uint32_t id = BUFFER_ITEMS(&ranks, struct ranked)[rank].sample;
        uint32_t count_before = profile_sample_count(fitted);
        uint32_t copy = graft_sample(&graft, id, detail);
        if (copy == count_before)
            samples_bytes += sample_bytes(fitted, copy);
        for (uint32_t i = 0; i < profile->column_count; i++)
            profile_values(fitted, copy)[i] += profile_values(profile, id)[i];
    }
    *is_folded = detail != DETAIL_WHOLE;
    buffer_deinit(&ranks);
    return graft_deinit(&graft) && is_ready;
}
