#include "collect/marks.h"

#include <string.h>

#include "base/memory.h"

static size_t cell_count(const struct mark *mark) {
    return BUFFER_COUNT(&mark->values, int64_t);
}

static int64_t *cells(const struct mark *mark) {
    return mark->values.data;
}

static int64_t cell_or_zero(const struct mark *mark, size_t cell) {
    return cell < cell_count(mark) ? cells(mark)[cell] : 0;
}

static void count_bytes(struct marks *marks) {
    marks->held_bytes = 0;
    for (const struct mark *mark = marks->newest; mark; mark = mark->next)
        marks->held_bytes += mark->values.capacity;
}

void marks_deinit(struct marks *marks) {
    while (marks->newest)
        marks_remove(marks, marks->newest);
}

struct mark *marks_add(struct marks *marks, const struct profile *profile) {
    struct mark *mark = memory_allocate(sizeof *mark);
    if (mark && profile)
        buffer_append(&mark->values, profile->values.data, profile->values.size);
    if (!mark || mark->values.failed) {
        memory_free(mark);
        return NULL;
    }
    mark->next = marks->newest;
    marks->newest = mark;
    count_bytes(marks);
    return mark;
}

void marks_remove(struct marks *marks, struct mark *mark) {
    struct mark **link = &marks->newest;
    while (*link != mark)
        link = &(*link)->next;
    *link = mark->next;
    buffer_deinit(&mark->values);
    buffer_deinit(&mark->accounts);
    memory_free(mark);
    count_bytes(marks);
}

static void subtract(int64_t *values, const struct mark *mark) {
    for (size_t cell = 0; cell < cell_count(mark); cell++)
        values[cell] -= cells(mark)[cell];
}

void marks_subtract(const struct mark *from, const struct mark *to, struct profile *copy) {
    int64_t *values = copy->values.data;
    for (size_t cell = 0; to && cell < BUFFER_COUNT(&copy->values, *values); cell++)
        values[cell] = cell_or_zero(to, cell);
    subtract(values, from);
}

static bool widen(struct mark *mark, size_t bytes) {
    size_t missing_bytes = bytes - MIN(bytes, mark->values.size);
    void *added = missing_bytes ? buffer_extend(&mark->values, missing_bytes) : NULL;
    if (added)
        memset(added, 0, missing_bytes);
    return mark->values.size >= bytes;
}

void marks_rebase(struct marks *marks, struct mark *zero, struct profile *profile) {
    bool has_room = true;
    for (struct mark *mark = marks->newest; mark && has_room; mark = mark->next)
        has_room = widen(mark, zero->values.size);
    if (has_room) {
        subtract(profile->values.data, zero);
        for (struct mark *mark = marks->newest; mark; mark = mark->next)
            if (mark != zero)
                subtract(cells(mark), zero);
        buffer_deinit(&zero->values);
    }
    count_bytes(marks);
}

int64_t marks_reach(const struct marks *marks, const struct profile *profile, uint32_t sample,
                    uint32_t column) {
    size_t cell = (size_t)sample * profile->column_count + column;
    int64_t lowest = 0;
    for (const struct mark *mark = marks->newest; mark; mark = mark->next)
        lowest = MIN(lowest, cell_or_zero(mark, cell));
    return profile_values(profile, sample)[column] - lowest;
}

size_t marks_count_filled(const struct marks *marks) {
    size_t count = 0;
    for (const struct mark *mark = marks->newest; mark; mark = mark->next)
        count += mark->values.size > 0;
    return count;
}

/* Rows only move towards the start, so this needs no memory and cannot fail. */
static void renumber(struct mark *mark, const uint32_t *new_samples, const struct profile *folded) {
    size_t width = folded->column_count;
    for (size_t sample = 0; sample * width < cell_count(mark); sample++) {
        for (size_t column = 0; column < width; column++) {
            int64_t value = cells(mark)[sample * width + column];
            cells(mark)[sample * width + column] = 0;
            cells(mark)[new_samples[sample] * width + column] += value;
        }
    }
    size_t size = MIN(mark->values.size, folded->values.size);
    void *shrunk = size ? memory_resize(mark->values.data, size + 1) : NULL;
    if (shrunk)
        mark->values = (struct buffer){.data = shrunk, .capacity = size + 1};
    mark->values.size = size;
}

void marks_renumber_samples(struct marks *marks, const uint32_t *new_samples,
                            const struct profile *folded) {
    for (struct mark *mark = marks->newest; mark; mark = mark->next)
        renumber(mark, new_samples, folded);
    count_bytes(marks);
}
