/* Stacks that differ only in lines, labels or inlining read the same here, and are added up. A tree
 * of names would take more memory than the profile, so the profile's own tree is walked by many
 * cursors at once: all those that have spelled the same path take their next step together. Memory
 * follows the branches beside one path. */
#include "format/collapsed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/source.h"
#include "format/unicode.h"
#include "format/writers.h"

/* A frame that is yet to be visited. */
struct cursor {
    size_t path_bytes; /* of its callers */
    uint32_t name;
    uint32_t stack;
    uint32_t line; /* in the stack's location, where 0 is the innermost */
};

struct collapser {
    const struct profile *profile;
    struct buffer path;
    struct buffer pending; /* cursors; those that spell the same path are neighbours */
    struct buffer callees; /* cursors, of the frame that is being visited */
};

static void append_frame(struct buffer *path, const char *name) {
    if (path->size)
        buffer_append(path, ";", 1);
    size_t start = path->size;
    /* A reader takes a line that starts with '#' for a comment, and drops blanks and the mark. */
    if (start == 0 && (*name == '#' || *name == ' ')) {
        buffer_printf(path, "\\x%02x", *name++);
    } else if (start == 0 && strncmp(name, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        buffer_append_string(path, "\\ufeff");
        name += strlen(BYTE_ORDER_MARK);
    }
    unicode_append_harmless(path, *name || path->size > start ? name : UNKNOWN_NAME);
    for (size_t i = start; i < path->size; i++)
        if (BUFFER_ITEMS(path, char)[i] == ';')
            BUFFER_ITEMS(path, char)[i] = ':';
}

/* Adds the stack's outermost frame that is inside the line `outside`. */
static void add_callee(struct collapser *collapser, uint32_t stack, uint32_t outside) {
    const struct profile *profile = collapser->profile;
    size_t count;
    const struct profile_line *lines =
        profile_lines(profile, profile_stack(profile, stack)->location, &count);
    struct cursor cursor = {.path_bytes = collapser->path.size, .stack = stack};
    if (count) {
        cursor.line = (uint32_t)MIN(count, outside) - 1;
        cursor.name = profile_function(profile, lines[cursor.line].function).name;
    }
    buffer_append(&collapser->callees, &cursor, sizeof cursor);
}

/* This and the next recurse through a trie, which is no deeper than its hash has bits. */
static void add_siblings(struct collapser *collapser, uint32_t id) {
    for (; id; id = profile_stack(collapser->profile, id)->siblings[1]) {
        add_callee(collapser, id, UINT32_MAX);
        add_siblings(collapser, profile_stack(collapser->profile, id)->siblings[0]);
    }
}

static int64_t add_samples(const struct profile *profile, uint32_t id, int64_t sum) {
    for (; id; id = profile_sample(profile, id)->siblings[1]) {
        sum = add_saturating(sum, profile_values(profile, id)[profile->default_column]);
        sum = add_samples(profile, profile_sample(profile, id)->siblings[0], sum);
    }
    return sum;
}

static int compare_cursors(const void *left, const void *right) {
    const struct cursor *a = left;
    const struct cursor *b = right;
    return (a->name < b->name) - (a->name > b->name);
}

static void queue_callees(struct collapser *collapser) {
    struct buffer *callees = &collapser->callees;
    if (callees->size > sizeof(struct cursor))
        qsort(callees->data, BUFFER_COUNT(callees, struct cursor), sizeof(struct cursor),
              compare_cursors);
    buffer_append(&collapser->pending, callees->data, callees->size);
    callees->size = 0;
}

/* Moves the path to the next frame, and returns the weight that ends there. */
static int64_t visit_next(struct collapser *collapser) {
    const struct profile *profile = collapser->profile;
    const struct cursor *pending = collapser->pending.data;
    size_t count = BUFFER_COUNT(&collapser->pending, *pending);
    struct cursor first = pending[count - 1];
    collapser->path.size = first.path_bytes;
    append_frame(&collapser->path, profile_string(profile, first.name));
    int64_t sum = 0;
    for (; count && pending[count - 1].path_bytes == first.path_bytes &&
           pending[count - 1].name == first.name;
         count--) {
        struct cursor cursor = pending[count - 1];
        if (cursor.line > 0) {
            add_callee(collapser, cursor.stack, cursor.line);
            continue;
        }
        const struct profile_stack *stack = profile_stack(profile, cursor.stack);
        sum = add_samples(profile, stack->samples, sum);
        if (cursor.stack)
            add_siblings(collapser, stack->children);
        else /* No link can name sample 0. */
            sum = add_saturating(sum, profile_values(profile, 0)[profile->default_column]);
    }
    collapser->pending.size = count * sizeof *pending;
    queue_callees(collapser);
    return sum;
}

void collapsed_write(const struct profile *profile, struct sink *sink) {
    struct collapser collapser = {.profile = profile};
    add_callee(&collapser, 0, 0); /* The empty stack reads as one unknown frame. */
    add_siblings(&collapser, profile_stack(profile, 0)->children);
    queue_callees(&collapser);
    while (profile->column_count && collapser.pending.size && !collapser.path.failed) {
        int64_t sum = visit_next(&collapser);
        if (sum == 0)
            continue;
        buffer_append(&sink->pending, collapser.path.data, collapser.path.size);
        buffer_printf(&sink->pending, " %" PRId64 "\n", sum);
        sink_drain(sink);
    }
    struct buffer *buffers[] = {&collapser.path, &collapser.pending, &collapser.callees};
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++) {
        sink->pending.failed |= buffers[i]->failed;
        buffer_deinit(buffers[i]);
    }
}

void collapsed_write_diff(const struct diff *diff, const struct format_options *options,
                          struct sink *sink) {
    (void)options;
    size_t count;
    const struct diff_node *nodes = diff_nodes(diff, &count);
    double scale = diff->sides[DIFF_NEW].divisor;
    struct buffer names = {0}, path = {0};
    for (size_t i = 1; i < count; i++) {
        if (nodes[i].self[DIFF_OLD] == 0 && nodes[i].self[DIFF_NEW] == 0)
            continue;
        names.size = path.size = 0;
        for (size_t id = i; id; id = nodes[id].parent)
            buffer_append(&names, &nodes[id].name, sizeof(uint32_t));
        for (size_t left = BUFFER_COUNT(&names, uint32_t); left-- > 0;)
            append_frame(&path, diff_name(diff, BUFFER_ITEMS(&names, uint32_t)[left]));
        buffer_printf(&sink->pending, "%s %.0f %.0f\n", buffer_string(&path),
                      nodes[i].self[DIFF_OLD] * scale, nodes[i].self[DIFF_NEW] * scale);
        sink_drain(sink);
    }
    sink->pending.failed |= names.failed || path.failed;
    buffer_deinit(&names);
    buffer_deinit(&path);
}
