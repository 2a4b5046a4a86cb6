/* Stacks that differ only in lines, labels or inlining read the same here, and are added up. A tree
 * of names would take more memory than the profile, so the profile's own tree is walked by many
 * cursors at once: all those that have spelled the same path take their next step together. Memory
 * follows the branches beside one path. */
#include "format/collapsed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "format/source.h"
#include "format/unicode.h"
#include "format/writers.h"
#include "profile/walk.h"

/* A frame that is yet to be visited. */
struct cursor {
    uint32_t depth;
    uint32_t name;
    uint32_t stack;
    uint32_t line; /* in the stack's location, where 0 is the innermost */
};

/* What a cursor found. It is spelled a little later, when its samples have come from memory. */
struct step {
    uint32_t depth;
    uint32_t name;
    uint32_t samples;
    bool has_sample_0;
    bool is_last; /* of those that spell the same path */
};

struct collapser {
    const struct profile *profile;
    struct buffer pending; /* cursors; those that spell the same path are neighbours */
    struct buffer callees; /* cursors, of the frame that is being visited */

    struct buffer path;
    struct buffer caller_bytes; /* size_t, by depth: how much of the path is above that frame */
    bool *is_plain;             /* by string: it is known to be spelled as it is */
    int64_t sum;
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
static void add_callee(struct collapser *collapser, uint32_t depth, uint32_t stack,
                       uint32_t outside) {
    const struct profile *profile = collapser->profile;
    size_t count;
    const struct profile_line *lines =
        profile_lines(profile, profile_stack(profile, stack)->location, &count);
    struct cursor cursor = {.depth = depth, .stack = stack};
    if (count) {
        cursor.line = (uint32_t)MIN(count, outside) - 1;
        cursor.name = profile_function(profile, lines[cursor.line].function).name;
    }
    buffer_append(&collapser->callees, &cursor, sizeof cursor);
}

/* This and the next recurse through a trie, which is no deeper than its hash has bits. */
static void add_siblings(struct collapser *collapser, uint32_t depth, uint32_t id) {
    while (id) {
        const uint32_t *siblings = profile_stack(collapser->profile, id)->siblings;
        profile_prefetch_stack(collapser->profile, siblings[0]);
        profile_prefetch_stack(collapser->profile, siblings[1]);
        add_callee(collapser, depth, id, UINT32_MAX);
        add_siblings(collapser, depth, siblings[0]);
        id = siblings[1];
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

/* Usually there is one callee, or one method at several lines. */
static bool has_several_names(const struct buffer *cursors) {
    const struct cursor *items = cursors->data;
    for (size_t i = 1; i < BUFFER_COUNT(cursors, *items); i++)
        if (items[i].name != items[0].name)
            return true;
    return false;
}

static void queue_callees(struct collapser *collapser) {
    struct buffer *callees = &collapser->callees;
    if (has_several_names(callees))
        qsort(callees->data, BUFFER_COUNT(callees, struct cursor), sizeof(struct cursor),
              compare_cursors);
    buffer_append(&collapser->pending, callees->data, callees->size);
    callees->size = 0;
}

static struct step visit_next(struct collapser *collapser) {
    const struct cursor *pending = collapser->pending.data;
    collapser->pending.size -= sizeof *pending;
    size_t left = BUFFER_COUNT(&collapser->pending, *pending);
    struct cursor cursor = pending[left];
    struct step step = {
        .depth = cursor.depth,
        .name = cursor.name,
        .has_sample_0 = !cursor.stack,
        .is_last = !left || pending[left - 1].depth != cursor.depth ||
                   pending[left - 1].name != cursor.name,
    };
    if (cursor.line > 0) {
        add_callee(collapser, cursor.depth + 1, cursor.stack, cursor.line);
    } else {
        const struct profile_stack *stack = profile_stack(collapser->profile, cursor.stack);
        step.samples = stack->samples;
        profile_prefetch_sample(collapser->profile, step.samples);
        if (cursor.stack)
            add_siblings(collapser, cursor.depth + 1, stack->children);
    }
    if (step.is_last)
        queue_callees(collapser);
    return step;
}

static void move_path(struct collapser *collapser, uint32_t depth, uint32_t name) {
    struct buffer *path = &collapser->path;
    size_t start = depth ? BUFFER_ITEMS(&collapser->caller_bytes, size_t)[depth - 1] : 0;
    const char *text = profile_string(collapser->profile, name);
    size_t bytes = interner_size(&collapser->profile->strings, name);
    path->size = start;
    if (depth && collapser->is_plain[name]) {
        buffer_append(path, ";", 1);
        buffer_append(path, text, bytes);
    } else {
        append_frame(path, text);
        collapser->is_plain[name] = depth && path->size == start + 1 + bytes && !strchr(text, ';');
    }
    collapser->caller_bytes.size = depth * sizeof(size_t);
    buffer_append(&collapser->caller_bytes, &path->size, sizeof(size_t));
}

static void spell(struct collapser *collapser, struct step step, struct sink *sink) {
    const struct profile *profile = collapser->profile;
    collapser->sum = add_samples(profile, step.samples, collapser->sum);
    if (step.has_sample_0) /* No link can name it. */
        collapser->sum =
            add_saturating(collapser->sum, profile_values(profile, 0)[profile->default_column]);
    if (!step.is_last)
        return;
    move_path(collapser, step.depth, step.name);
    if (collapser->sum == 0)
        return;
    buffer_append(&sink->pending, collapser->path.data, collapser->path.size);
    buffer_printf(&sink->pending, " %" PRId64 "\n", collapser->sum);
    sink_drain(sink);
    collapser->sum = 0;
}

static void put_stacks(struct collapser *collapser, struct sink *sink) {
    add_callee(collapser, 0, 0, 0); /* The empty stack reads as one unknown frame. */
    add_siblings(collapser, 0, profile_stack(collapser->profile, 0)->children);
    queue_callees(collapser);
    struct step steps[WALK_LEAD];
    for (size_t visited = 0, spelled = 0; !collapser->caller_bytes.failed; spelled++) {
        while (visited - spelled < WALK_LEAD && collapser->pending.size)
            steps[visited++ % WALK_LEAD] = visit_next(collapser);
        if (spelled == visited)
            break;
        spell(collapser, steps[spelled % WALK_LEAD], sink);
    }
}

void collapsed_write(const struct profile *profile, struct sink *sink) {
    struct collapser collapser = {.profile = profile,
                                  .is_plain = memory_allocate(interner_count(&profile->strings))};
    if (!collapser.is_plain)
        sink->pending.failed = true;
    else if (profile->column_count)
        put_stacks(&collapser, sink);
    memory_free(collapser.is_plain);
    struct buffer *buffers[] = {&collapser.pending, &collapser.callees, &collapser.path,
                                &collapser.caller_bytes};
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
