#include "collect/fold.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "profile/copier.h"
#include "profile/pool.h"
#include "profile/schema.h"

static const char *const weight_columns[] = {COLUMN_ALLOC_SPACE, COLUMN_EXACT_ALLOC_SPACE,
                                             COLUMN_CPU, COLUMN_EXACT_CPU};
#define WEIGHTS ARRAY_LENGTH(weight_columns)
/* A weight's share is of this total at least. Between close folds there may be a single CPU sample,
 * and as all of the recent time, each of its frames would outrank a heavy site. */
static const double least_totals[WEIGHTS] = {0, 0, NANOS_PER_SECOND, NANOS_PER_SECOND};

#define MAX_LABELS 32
/* Of a sample that is still needed, whatever it weighs. */
#define LEAST_SCORE 1e-30F

/* The first attempt keeps one of each for this many bytes of its target. */
#define BYTES_PER_NODE 96
#define BYTES_PER_TAIL 192
#define BYTES_PER_LABEL 6144
/* Stack nodes are halved this many times before anything else is given up. */
#define CALLER_HALVINGS 3
/* But in a small tree, rare sites go before the callers of the heaviest. */
#define LEAST_CALLER_BYTES ((size_t)256 * BYTES_PER_NODE)

/* A score for each id of some kind, and the lowest that is kept. */
struct ranking {
    float *scores;
    uint32_t count;
    float threshold;
};

struct fold {
    const struct profile *source;
    const struct marks *marks;
    float *sample_scores;  /* 0 for one that can go */
    struct ranking stacks; /* with all that they call */
    struct ranking tails;  /* locations, as part of a sample's tail */
    struct ranking labels; /* strings, as a key or a value */
    struct ranking pools;
    struct interner pool_names;
    uint32_t *pool_of_string;
    uint32_t *new_stacks; /* for each old one: itself if kept, else its nearest kept caller */
    uint32_t *new_samples;
    uint32_t thread_key;
    int cpu_column;
};

static bool ranking_init(struct ranking *ranking, uint32_t count) {
    *ranking = (struct ranking){memory_allocate(count * sizeof(float)), count, 0};
    return ranking->scores != NULL;
}

/* Sets the threshold so that at most `limit` are kept. The bits of a positive float are in the
 * order of its value, so its top bits make a logarithmic histogram. */
static void ranking_keep(struct ranking *ranking, size_t limit) {
    enum {
        DROPPED_BITS = 20,
        BUCKETS = 1 << (31 - DROPPED_BITS)
    };
    union score {
        float value;
        uint32_t bits;
    };
    uint32_t histogram[BUCKETS] = {0};
    for (uint32_t id = 1; id < ranking->count; id++)
        histogram[(union score){ranking->scores[id]}.bits >> DROPPED_BITS]++;
    uint32_t lowest = (union score){INFINITY}.bits >> DROPPED_BITS;
    for (size_t kept = 0; lowest > 1 && (kept += histogram[lowest - 1]) <= limit;)
        lowest--;
    ranking->threshold = (union score){.bits = lowest << DROPPED_BITS}.value;
}

static bool is_kept(const struct ranking *ranking, uint32_t id) {
    return id == 0 || ranking->scores[id] >= ranking->threshold;
}

static void read_weights(const struct profile *profile, const struct marks *marks,
                         const int *columns, uint32_t sample, float *weights) {
    for (size_t i = 0; i < WEIGHTS; i++)
        weights[i] = columns[i] < 0 ? 0 : (float)marks_reach(marks, profile, sample, columns[i]);
}

static bool has_value(const struct fold *fold, uint32_t sample) {
    for (uint32_t column = 0; column < fold->source->column_count; column++)
        if (marks_reach(fold->marks, fold->source, sample, column))
            return true;
    return false;
}

static void find_weight_columns(const struct profile *profile, int *columns) {
    for (size_t i = 0; i < WEIGHTS; i++)
        columns[i] = profile_find_column(profile, weight_columns[i]);
}

/* Each weight twice: over the whole run, and of late. */
static void read_both_weights(const struct folder *folder, const struct fold *fold,
                              const int *columns, uint32_t sample, float *weights) {
    read_weights(fold->source, fold->marks, columns, sample, weights);
    bool is_old = sample < BUFFER_COUNT(&folder->earlier, float) / WEIGHTS;
    for (size_t i = 0; i < WEIGHTS; i++) {
        float earlier = is_old ? BUFFER_ITEMS(&folder->earlier, float)[sample * WEIGHTS + i] : 0;
        weights[WEIGHTS + i] = MAX(weights[i] - earlier, 0);
    }
}

static uint32_t find_pool(struct fold *fold, uint32_t thread) {
    struct pool_name pool = pool_of_thread(profile_string(fold->source, thread));
    return interner_add(&fold->pool_names, pool.text, strlen(pool.text));
}

static void score_labels(struct fold *fold, uint32_t id, float score) {
    size_t count;
    const struct profile_label *labels = profile_labels(fold->source, id, &count);
    for (size_t i = 0; i < count; i++) {
        fold->labels.scores[labels[i].key] += score;
        fold->labels.scores[labels[i].value] += score;
    }
}

static void score_pools(struct fold *fold) {
    const struct profile *source = fold->source;
    for (uint32_t id = 1; id < interner_count(&source->label_sets); id++) {
        uint32_t thread = profile_label_value(source, id, fold->thread_key);
        if (thread && !fold->pool_of_string[thread]) {
            fold->pool_of_string[thread] = find_pool(fold, thread);
            fold->pools.scores[fold->pool_of_string[thread]] += fold->labels.scores[thread];
        }
    }
}

/* An allocation's site is the frame under its class; that of CPU time is its leaf. */
static size_t tail_length(const struct fold *fold, uint32_t sample) {
    return fold->cpu_column >= 0 && marks_reach(fold->marks, fold->source, sample, fold->cpu_column)
               ? 1
               : 2;
}

static void score_samples(struct fold *fold, const struct folder *folder) {
    const struct profile *source = fold->source;
    int columns[WEIGHTS];
    find_weight_columns(source, columns);
    float weights[2 * WEIGHTS];
    double totals[2 * WEIGHTS] = {0};
    for (uint32_t id = 0; id < profile_sample_count(source); id++) {
        read_both_weights(folder, fold, columns, id, weights);
        for (size_t i = 0; i < ARRAY_LENGTH(weights); i++)
            totals[i] += weights[i];
    }
    for (uint32_t id = 0; id < profile_sample_count(source); id++) {
        read_both_weights(folder, fold, columns, id, weights);
        float score = fold->sample_scores[id] + (has_value(fold, id) ? LEAST_SCORE : 0);
        for (size_t i = 0; i < ARRAY_LENGTH(weights); i++)
            if (weights[i] > 0)
                score += (float)(weights[i] / MAX(totals[i], least_totals[i % WEIGHTS]));
        fold->sample_scores[id] = score;
        const struct profile_sample *sample = profile_sample(source, id);
        const struct profile_stack *leaf = profile_stack(source, sample->stack);
        fold->stacks.scores[sample->stack] += score;
        fold->tails.scores[leaf->location] += score;
        if (tail_length(fold, id) > 1)
            fold->tails.scores[profile_stack(source, leaf->parent)->location] += score;
        score_labels(fold, sample->labels, score);
    }
    for (uint32_t id = fold->stacks.count; id-- > 1;)
        fold->stacks.scores[profile_stack(source, id)->parent] += fold->stacks.scores[id];
}

static bool fold_init(struct fold *fold, const struct folder *folder, const struct profile *source,
                      const struct live *live, const struct marks *marks) {
    uint32_t string_count = interner_count(&source->strings);
    *fold = (struct fold){
        .source = source,
        .marks = marks,
        .sample_scores = memory_allocate(profile_sample_count(source) * sizeof(float)),
        .pool_of_string = memory_allocate(string_count * sizeof(uint32_t)),
        .new_stacks = memory_allocate(profile_stack_count(source) * sizeof(uint32_t)),
        .new_samples = memory_allocate(profile_sample_count(source) * sizeof(uint32_t)),
        .cpu_column = profile_find_column(source, COLUMN_CPU),
        .thread_key = interner_find(&source->strings, LABEL_THREAD, strlen(LABEL_THREAD)),
    };
    if (!fold->sample_scores || !fold->pool_of_string || !fold->new_stacks || !fold->new_samples ||
        !ranking_init(&fold->stacks, profile_stack_count(source)) ||
        !ranking_init(&fold->tails, interner_count(&source->locations)) ||
        !ranking_init(&fold->labels, string_count) || !ranking_init(&fold->pools, string_count))
        return false;
    live_score_samples(live, LEAST_SCORE, fold->sample_scores);
    score_samples(fold, folder);
    score_pools(fold);
    return true;
}

static void fold_deinit(struct fold *fold) {
    void *blocks[] = {fold->stacks.scores, fold->tails.scores,   fold->labels.scores,
                      fold->pools.scores,  fold->pool_of_string, fold->new_stacks,
                      fold->new_samples,   fold->sample_scores};
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
        memory_free(blocks[i]);
    interner_deinit(&fold->pool_names);
}

static const char *fold_value(const struct fold *fold, struct profile_label label) {
    if (is_kept(&fold->labels, label.value))
        return profile_string(fold->source, label.value);
    uint32_t pool = label.key == fold->thread_key ? fold->pool_of_string[label.value] : 0;
    return pool && is_kept(&fold->pools, pool) ? interner_bytes(&fold->pool_names, pool)
                                               : VALUE_OTHER;
}

static uint32_t fold_labels(const struct fold *fold, struct copier *copier, uint32_t id) {
    if (!id || copier->label_sets[id])
        return copier->label_sets[id];
    struct profile_label folded[MAX_LABELS];
    size_t folded_count = 0;
    size_t count;
    const struct profile_label *labels = profile_labels(fold->source, id, &count);
    for (size_t i = 0; i < MIN(count, MAX_LABELS); i++) {
        const char *key = profile_string(fold->source, labels[i].key);
        bool has_few_values =
            strcmp(key, LABEL_ACTIVITY) == 0 || strcmp(key, LABEL_VM_OPERATION) == 0;
        if (has_few_values || labels[i].key == fold->thread_key ||
            is_kept(&fold->labels, labels[i].key))
            folded[folded_count++] =
                profile_make_label(copier->target, key,
                                   has_few_values ? profile_string(fold->source, labels[i].value)
                                                  : fold_value(fold, labels[i]));
    }
    return copier->label_sets[id] = profile_add_labels(copier->target, folded, folded_count);
}

/* Two "[folded]" frames in a row say no more than one. */
static uint32_t extend(struct profile *target, uint32_t stack, uint32_t location, uint32_t folded) {
    bool is_repeat = location == folded && profile_stack(target, stack)->location == folded;
    return is_repeat ? stack : profile_add_stack(target, stack, location);
}

static uint32_t fold_stack(const struct fold *fold, struct copier *copier, uint32_t sample,
                           uint32_t folded) {
    uint32_t id = profile_sample(fold->source, sample)->stack;
    uint32_t stack = fold->new_stacks[id];
    const struct profile_stack *leaf = profile_stack(fold->source, id);
    uint32_t last_three[] = {profile_stack(fold->source, leaf->parent)->parent, leaf->parent, id};
    for (size_t i = 0; i < ARRAY_LENGTH(last_three); i++) {
        if (is_kept(&fold->stacks, last_three[i]))
            continue;
        uint32_t location = profile_stack(fold->source, last_three[i])->location;
        bool stays = i + tail_length(fold, sample) >= ARRAY_LENGTH(last_three) &&
                     is_kept(&fold->tails, location);
        stack = extend(copier->target, stack, stays ? copier_location(copier, location) : folded,
                       folded);
    }
    return stack;
}

/* Gives up as soon as the result is over the limit. */
static bool rebuild(const struct fold *fold, struct copier *copier, size_t limit_bytes) {
    const struct profile *source = fold->source;
    struct profile *target = copier->target;
    for (uint32_t i = 0; i < source->column_count; i++)
        profile_add_column(target, profile_string(source, source->columns[i].type),
                           profile_string(source, source->columns[i].unit));
    uint32_t folded = profile_add_named_location(target, FRAME_FOLDED);
    for (uint32_t id = 1; id < profile_stack_count(source); id++) {
        const struct profile_stack *stack = profile_stack(source, id);
        uint32_t caller = fold->new_stacks[stack->parent];
        fold->new_stacks[id] =
            is_kept(&fold->stacks, id)
                ? profile_add_stack(target, caller, copier_location(copier, stack->location))
                : caller;
        if (id % 1024 == 0 && profile_held_bytes(target) > limit_bytes)
            return false;
    }
    size_t mark_count = marks_count_filled(fold->marks);
    for (uint32_t id = 0; id < profile_sample_count(source); id++) {
        if (fold->sample_scores[id] == 0)
            continue;
        if (profile_failed(target) ||
            profile_held_bytes(target) + mark_count * target->values.size > limit_bytes)
            return false;
        const struct profile_sample *sample = profile_sample(source, id);
        uint32_t stack = fold_stack(fold, copier, id, folded);
        uint32_t labels = fold_labels(fold, copier, sample->labels);
        fold->new_samples[id] = profile_add_sample(target, stack, labels);
        int64_t *sums = profile_values(target, fold->new_samples[id]);
        for (uint32_t i = 0; i < source->column_count; i++)
            sums[i] += profile_values(source, id)[i];
    }
    return !profile_failed(target);
}

static bool try_fold(struct fold *fold, size_t caller_bytes, size_t rest_bytes, size_t limit_bytes,
                     struct profile *folded) {
    ranking_keep(&fold->stacks, caller_bytes / BYTES_PER_NODE);
    ranking_keep(&fold->tails, rest_bytes / BYTES_PER_TAIL);
    ranking_keep(&fold->labels, rest_bytes / BYTES_PER_LABEL);
    ranking_keep(&fold->pools, rest_bytes / BYTES_PER_LABEL);
    struct copier copier = {0};
    bool fits = profile_init(folded) && copier_init(&copier, fold->source, folded) &&
                rebuild(fold, &copier, limit_bytes);
    copier_deinit(&copier);
    if (!fits)
        profile_deinit(folded);
    return fits;
}

/* Half of what was recent stays so. Folds can come in a burst, with nothing new between them. */
static void remember_weights(struct folder *folder, const struct fold *fold, uint32_t new_count) {
    int columns[WEIGHTS];
    find_weight_columns(fold->source, columns);
    struct buffer earlier = {0};
    float *sums = buffer_extend(&earlier, new_count * WEIGHTS * sizeof *sums);
    if (sums)
        memset(sums, 0, earlier.size);
    for (uint32_t id = 0; sums && id < profile_sample_count(fold->source); id++) {
        float weights[2 * WEIGHTS];
        read_both_weights(folder, fold, columns, id, weights);
        for (size_t i = 0; i < WEIGHTS; i++)
            sums[fold->new_samples[id] * WEIGHTS + i] += weights[i] - weights[WEIGHTS + i] / 2;
    }
    buffer_deinit(&folder->earlier);
    folder->earlier = earlier;
}

bool folder_shrink(struct folder *folder, struct profile *profile, struct live *live,
                   struct marks *marks, size_t target_bytes) {
    struct fold fold;
    struct profile folded;
    bool fits = false;
    bool is_scored = fold_init(&fold, folder, profile, live, marks);
    if (is_scored && target_bytes == FOLD_NOTHING) {
        fits = try_fold(&fold, SIZE_MAX, SIZE_MAX, SIZE_MAX, &folded);
    } else if (is_scored) {
        for (int halvings = 0; !fits && halvings < CALLER_HALVINGS; halvings++)
            fits = try_fold(&fold, target_bytes >> halvings, target_bytes, target_bytes, &folded);
        for (size_t bytes = target_bytes; !fits && bytes > 0; bytes = bytes * 2 / 3) {
            size_t caller_bytes = MAX(bytes >> CALLER_HALVINGS, MIN(bytes, LEAST_CALLER_BYTES));
            fits = try_fold(&fold, caller_bytes, bytes, target_bytes, &folded);
        }
    }
    if (fits) {
        remember_weights(folder, &fold, profile_sample_count(&folded));
        live_renumber_samples(live, fold.new_samples);
        marks_renumber_samples(marks, fold.new_samples, &folded);
    }
    fold_deinit(&fold);
    if (!fits)
        return false;
    profile_deinit(profile);
    *profile = folded;
    return true;
}

void folder_deinit(struct folder *folder) {
    buffer_deinit(&folder->earlier);
}
