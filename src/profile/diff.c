#include "profile/diff.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "profile/diff_basis.h"
#include "profile/frame_kind.h"
#include "profile/keyed.h"

/* Lets the empty stack be drawn. */
#define NAME_OF_NO_FRAME "[unknown]"

/* A method, as called by one of the callers that explain it. */
struct call {
    uint32_t method, caller;
    double growth;
};

struct builder {
    struct diff *diff;
    struct profile tree; /* numbers the nodes: a stack for each, with its name for a location */
    struct interner method_keys, call_keys;
    struct buffer calls;
    struct buffer kinds; /* uint8_t for each name: its frame's kind */
    bool failed;
};

static void *find_item(struct builder *builder, struct interner *keys, uint32_t first,
                       uint32_t second, struct buffer *items, size_t item_bytes) {
    const uint32_t key[] = {first, second};
    void *item = builder->failed ? NULL : keyed_item(keys, key, sizeof key, items, item_bytes);
    builder->failed = !item;
    return item;
}

static uint32_t add_name(struct builder *builder, const struct profile *profile,
                         uint32_t function) {
    const char *name = profile_string(profile, profile_function(profile, function).name);
    if (!*name)
        name = NAME_OF_NO_FRAME;
    uint8_t *kind = builder->failed ? NULL
                                    : keyed_item(&builder->diff->names, name, strlen(name),
                                                 &builder->kinds, sizeof *kind);
    builder->failed = !kind;
    if (!kind)
        return 0;
    *kind = frame_kind_of(profile, function);
    return (uint32_t)(kind - BUFFER_ITEMS(&builder->kinds, uint8_t)) + 1;
}

static enum frame_kind kind_of_name(const struct builder *builder, uint32_t name) {
    return name ? BUFFER_ITEMS(&builder->kinds, uint8_t)[name - 1] : KIND_OTHER_MARK;
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t name) {
    struct buffer *nodes = &builder->diff->nodes;
    uint32_t id = profile_add_stack(&builder->tree, parent, name);
    if (id == BUFFER_COUNT(nodes, struct diff_node))
        buffer_append(nodes, &(struct diff_node){.parent = parent, .name = name},
                      sizeof(struct diff_node));
    builder->failed |= !id || nodes->failed;
    return builder->failed ? 0 : id;
}

/* Weight that no sample stands for varies from run to run as the samples that missed it do. */
static struct amount amount_of(const struct diff_side *side, const struct estimate *estimate) {
    return (struct amount){(double)estimate->value / side->divisor,
                           estimate->variance / (side->divisor * side->divisor) +
                               fabs((double)estimate->unsampled) / side->divisor * side->step};
}

/* One side's stacks as nodes, added when they are first needed. */
struct placer {
    struct builder *builder;
    const struct profile *profile;
    uint32_t *names, *nodes; /* for each function and each stack; 0 until then */
    struct buffer unplaced;  /* uint32_t stacks, callees first */
};

static uint32_t place_frame(struct placer *placer, uint32_t parent, uint32_t function) {
    if (!placer->names[function])
        placer->names[function] = add_name(placer->builder, placer->profile, function);
    return add_node(placer->builder, parent, placer->names[function]);
}

static uint32_t place_stack(struct placer *placer, uint32_t stack) {
    const struct profile *profile = placer->profile;
    placer->unplaced.size = 0;
    for (; stack && !placer->nodes[stack]; stack = profile_stack(profile, stack)->parent)
        buffer_append(&placer->unplaced, &stack, sizeof stack);
    uint32_t node = placer->nodes[stack];
    for (size_t left = BUFFER_COUNT(&placer->unplaced, stack); left-- > 0;) {
        stack = BUFFER_ITEMS(&placer->unplaced, uint32_t)[left];
        size_t count;
        const struct profile_line *lines =
            profile_lines(profile, profile_stack(profile, stack)->location, &count);
        while (count-- > 0)
            node = place_frame(placer, node, lines[count].function);
        placer->nodes[stack] = node;
    }
    return node ? node : place_frame(placer, 0, 0);
}

/* Leaves in each node's `change` its own amounts alone. */
static void add_side(struct builder *builder, int index) {
    struct diff *diff = builder->diff;
    const struct diff_side *side = &diff->sides[index];
    const struct profile *profile = side->profile;
    struct placer placer = {
        builder, profile, memory_allocate(interner_count(&profile->functions) * sizeof(uint32_t)),
        .nodes = memory_allocate(profile_stack_count(profile) * sizeof(uint32_t))};
    builder->failed |= !placer.names || !placer.nodes;
    for (uint32_t id = 0; !builder->failed && id < profile_sample_count(profile); id++) {
        const struct profile_sample *sample = profile_sample(profile, id);
        struct estimate estimate = estimate_of_sample(&side->measure, profile_values(profile, id));
        if (estimate.value == 0 || !diff_counts_labels(diff, profile, sample->labels))
            continue;
        uint32_t placed = place_stack(&placer, sample->stack);
        struct diff_node *node = &BUFFER_ITEMS(&diff->nodes, struct diff_node)[placed];
        amount_add(&node->change.amounts[index], amount_of(side, &estimate));
        node->self[index] = node->change.amounts[index].value;
    }
    builder->failed |= placer.unplaced.failed;
    memory_free(placer.names);
    memory_free(placer.nodes);
    buffer_deinit(&placer.unplaced);
}

static void add_to_method(struct builder *builder, const struct diff_node *leaf) {
    struct diff *diff = builder->diff;
    const struct diff_node *nodes = diff->nodes.data;
    const struct diff_node *node = leaf;
    if (diff->sides[DIFF_NEW].measure.leaf_is_class && node->parent &&
        kind_of_name(builder, node->name) & KINDS_OF_CODE)
        node = &nodes[node->parent];
    struct diff_method *method =
        find_item(builder, &builder->method_keys, node->name, 0, &diff->methods, sizeof *method);
    if (!method)
        return;
    method->name = node->name;
    for (int side = 0; side < DIFF_SIDES; side++)
        amount_add(&method->change.amounts[side], leaf->change.amounts[side]);

    unsigned kinds = frame_kinds_explaining(kind_of_name(builder, node->name));
    while (kinds && node != nodes && !(kind_of_name(builder, node->name) & kinds))
        node = &nodes[node->parent];
    uint32_t index = (uint32_t)(method - BUFFER_ITEMS(&diff->methods, struct diff_method));
    struct call *call = kinds && node != nodes
                            ? find_item(builder, &builder->call_keys, index, node->name,
                                        &builder->calls, sizeof *call)
                            : NULL;
    if (call)
        *call = (struct call){index, node->name, call->growth + diff_growth(&leaf->change)};
}

static void choose_callers(const struct builder *builder) {
    const struct call *calls = builder->calls.data;
    for (size_t i = 0; i < BUFFER_COUNT(&builder->calls, *calls); i++) {
        struct diff_method *method =
            &BUFFER_ITEMS(&builder->diff->methods, struct diff_method)[calls[i].method];
        if ((calls[i].growth - method->caller_growth) * diff_growth(&method->change) > 0) {
            method->caller = calls[i].caller;
            method->caller_growth = calls[i].growth;
        }
    }
}

/* Bonferroni's correction: both directions of every comparison share the chance of a false mark. */
static void judge(const struct diff *diff, struct diff_change *change, size_t comparisons) {
    const double steps[] = {diff->sides[DIFF_OLD].step, diff->sides[DIFF_NEW].step};
    change->exceeds_noise =
        diff->knows_noise &&
        noise_chance(change->amounts, steps) <= DIFF_FALSE_MARK_CHANCE / 2 / (double)comparisons;
}

static int compare_methods(const void *left, const void *right, void *diff) {
    const struct diff_method *a = left;
    const struct diff_method *b = right;
    if (a->change.exceeds_noise != b->change.exceeds_noise)
        return a->change.exceeds_noise ? -1 : 1;
    double larger = fabs(diff_growth(&a->change)) - fabs(diff_growth(&b->change));
    if (larger != 0)
        return larger > 0 ? -1 : 1;
    return strcmp(diff_name(diff, a->name), diff_name(diff, b->name));
}

static void add_methods(struct builder *builder) {
    struct diff *diff = builder->diff;
    const struct diff_node *nodes = diff->nodes.data;
    for (size_t i = 1; i < BUFFER_COUNT(&diff->nodes, *nodes); i++)
        if (nodes[i].self[DIFF_OLD] != 0 || nodes[i].self[DIFF_NEW] != 0)
            add_to_method(builder, &nodes[i]);
    choose_callers(builder);
    struct diff_method *methods = diff->methods.data;
    size_t count = BUFFER_COUNT(&diff->methods, *methods);
    for (size_t i = 0; i < count; i++)
        judge(diff, &methods[i].change, count);
    if (count)
        qsort_r(methods, count, sizeof *methods, compare_methods, diff);
}

static void add_up_tree(struct diff *diff) {
    struct diff_node *nodes = diff->nodes.data;
    size_t count = BUFFER_COUNT(&diff->nodes, *nodes);
    for (size_t i = count; i-- > 0;) {
        judge(diff, &nodes[i].change, count);
        for (int side = 0; i > 0 && side < DIFF_SIDES; side++)
            amount_add(&nodes[nodes[i].parent].change.amounts[side], nodes[i].change.amounts[side]);
    }
}

static void set_total(struct diff *diff) {
    diff->is_exact = diff->sides[DIFF_OLD].sum.exact > 0 && diff->sides[DIFF_NEW].sum.exact > 0;
    for (int i = 0; i < DIFF_SIDES; i++) {
        const struct diff_side *side = &diff->sides[i];
        diff->total.amounts[i] = amount_of(
            side, diff->is_exact ? &(struct estimate){.value = side->sum.exact} : &side->sum);
    }
    if (diff->is_exact)
        diff->total.exceeds_noise = diff_growth(&diff->total) != 0;
    else
        judge(diff, &diff->total, 1);
}

bool diff_init(struct diff *diff, const struct diff_request *request, struct error *error) {
    *diff = (struct diff){0};
    for (int i = 0; i < DIFF_SIDES; i++)
        diff->sides[i] = (struct diff_side){request->names[i], .profile = request->profiles[i]};
    if (!diff_choose_basis(diff, request, error))
        return false;
    diff->knows_noise =
        diff->sides[DIFF_OLD].measure.has_margin && diff->sides[DIFF_NEW].measure.has_margin;
    set_total(diff);

    struct builder builder = {.diff = diff};
    buffer_append(&diff->nodes, &(struct diff_node){0}, sizeof(struct diff_node));
    builder.failed = !profile_init(&builder.tree) || diff->nodes.failed;
    for (int i = 0; i < DIFF_SIDES; i++)
        add_side(&builder, i);
    if (!builder.failed) {
        add_methods(&builder);
        add_up_tree(diff);
    }
    profile_deinit(&builder.tree);
    interner_deinit(&builder.method_keys);
    interner_deinit(&builder.call_keys);
    buffer_deinit(&builder.calls);
    buffer_deinit(&builder.kinds);
    return !builder.failed || error_out_of_memory(error);
}

void diff_deinit(struct diff *diff) {
    buffer_deinit(&diff->methods);
    buffer_deinit(&diff->nodes);
    interner_deinit(&diff->names);
}

bool diff_check(struct diff *diff, double max_growth, struct error *error) {
    const struct diff_side *sides = diff->sides;
    const char *column = sides[DIFF_NEW].measure.name;
    if (!diff->is_exact && !diff->knows_noise)
        return error_set(error,
                         "the column %s has no error bars, so growth cannot be told from noise; "
                         "'jtally diff' still compares it",
                         column);
    const struct amount *amounts = diff->total.amounts;
    /* A mistyped filter would otherwise pass for ever. */
    if (amounts[DIFF_OLD].value == 0 && amounts[DIFF_NEW].value == 0)
        return error_set(error, "neither file has any %s to compare", column);
    /* Another tool's total can be negative, and then grows towards zero. */
    double sign = amounts[DIFF_OLD].value < 0 ? -1 : 1;
    double factor = 1 + sign * max_growth;
    const struct amount rivals[] = {
        {amounts[DIFF_OLD].value * factor, amounts[DIFF_OLD].variance * factor * factor},
        amounts[DIFF_NEW]};
    const double steps[] = {sides[DIFF_OLD].step * fabs(factor), sides[DIFF_NEW].step};
    diff->max_growth = max_growth;
    /* The product above may be rounded down, and growth right at the limit is allowed. */
    if (rivals[DIFF_NEW].value <= rivals[DIFF_OLD].value * (1 + sign * 4 * DBL_EPSILON))
        diff->verdict = VERDICT_WITHIN_LIMIT;
    else if (diff->is_exact || noise_chance(rivals, steps) <= DIFF_FALSE_ALARM_CHANCE)
        diff->verdict = VERDICT_REGRESSED;
    else
        diff->verdict = VERDICT_WITHIN_NOISE;
    return true;
}
