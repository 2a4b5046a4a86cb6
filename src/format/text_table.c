/* The tables of the text report: a name on the left, and figures on the right. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "format/text.h"
#include "format/writers.h"

#define ROW_INDENT 2
#define DETAIL_INDENT 6
#define FILE_NAME_WIDTH 32
#define MIN_GROUPS 4 /* as many as there are tiers */

struct table_column {
    enum figure figure;
    const char *heading;
    size_t width;
};

struct table {
    struct text_report *report;
    const struct view *view;
    const struct summary *summary;
    const struct summary_row *rows;
    size_t row_count;
    struct table_column columns[FIGURE_COUNT];
    size_t column_count;
    size_t name_end;
    bool has_heading;
};

static void add_column(struct table *table, bool is_shown, enum figure figure, const char *heading,
                       size_t width) {
    if (!is_shown)
        return;
    table->columns[table->column_count++] = (struct table_column){figure, heading, width};
    table->name_end -= width;
}

static enum figure choose_share(const struct table *table, bool has_exact) {
    if (table->view->table == SUMMARY_ACTIVITIES && table->summary->process_nanos)
        return FIGURE_PROCESS_SHARE;
    if (table->view->table == SUMMARY_LABELS)
        return FIGURE_BEST_SHARE;
    return has_exact ? FIGURE_EXACT_SHARE : FIGURE_SHARE;
}

static void choose_columns(struct table *table) {
    const struct measure *measure = &table->summary->measure;
    bool exact = false, scopes = false, activity = false;
    for (const struct summary_row *row = table->rows; row < table->rows + table->row_count; row++) {
        exact |= row->estimate.exact && table_has_counters(table->view->table);
        scopes |= row->estimate.scopes != 0;
        activity |= row->heaviest[SPLIT_BY_ACTIVITY].key.name != 0;
    }
    const char *heading = measure->is_cpu ? "time" : "value";
    if (strcmp(measure->unit, "bytes") == 0)
        heading = "bytes";
    add_column(table, activity && table->view->table != SUMMARY_ACTIVITIES, FIGURE_ACTIVITY,
               "mostly", 9);
    add_column(table, true, choose_share(table, exact), "share", 7);
    add_column(table, exact, FIGURE_EXACT, "exact", 10);
    add_column(table, measure->value >= 0, exact ? FIGURE_SAMPLED : FIGURE_VALUE,
               exact ? "sampled" : heading, 10);
    add_column(table, measure->has_margin, FIGURE_MARGIN, "error", 7);
    add_column(table, scopes, FIGURE_SCOPES, "scopes", 9);
    add_column(table, scopes, FIGURE_EXACT_PER_SCOPE, "per scope", 12);
    add_column(table, !scopes && measure->is_flow, exact ? FIGURE_EXACT_RATE : FIGURE_RATE,
               measure->is_cpu ? "cores" : "rate", measure->is_cpu ? 8 : 12);
    add_column(table, !scopes && measure->objects >= 0, FIGURE_OBJECTS, "objects", 9);
}

static struct table table_of(struct text_report *report, const struct view *view) {
    struct table table = {report, view, report->summary, .name_end = PAGE_WIDTH};
    table.rows = summary_rows(table.summary, view->table, &table.row_count);
    choose_columns(&table);
    return table;
}

/* Ends a line with the row's figures, or with the headings when there is no row. */
static void put_figures(const struct table *table, const struct summary_row *row) {
    struct page *page = &table->report->page;
    size_t end = table->name_end;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        end += column->width;
        page_put_right(
            page, row ? text_figure(table->summary, row, column->figure).text : column->heading,
            end);
    }
    page_end_line(page);
    sink_drain(table->report->sink);
}

static void put_heading(struct table *table) {
    struct text_report *report = table->report;
    page_end_line(&report->page);
    page_put(&report->page, table->view->title);
    if (report->digest->summary_count > 1 && !table->view->is_of_cpu_alone) {
        page_put(&report->page, " by ");
        page_put(&report->page, table->summary->measure.topic);
    }
    put_figures(table, NULL);
    table->has_heading = true;
    report->table_count += table->view->name != NULL;
}

static void put_line(struct table *table, size_t indent, const char *name,
                     const struct summary_row *row) {
    if (!table->has_heading)
        put_heading(table);
    page_pad(&table->report->page, indent);
    page_put_name(&table->report->page, *name ? name : UNKNOWN_NAME, table->view->is_of_code,
                  table->name_end - indent);
    put_figures(table, row);
}

void text_put_source(struct page *page, const char *words, const char *name, const char *path,
                     int32_t line_number) {
    const char *file = basename(path);
    char line[sizeof ":-2147483648"] = "";
    if (*file && line_number > 0)
        snprintf(line, sizeof line, ":%" PRId32, line_number);

    page_pad(page, DETAIL_INDENT);
    page_put(page, words);
    size_t file_width = MIN(strlen(file), FILE_NAME_WIDTH);
    size_t source_width = *file ? strlen(" at ") + file_width + strlen(line) : 0;
    page_put_name(page, name, true, PAGE_WIDTH - page->column - source_width);
    if (*file) {
        page_put(page, *name ? " at " : "at ");
        page_put_name(page, file, false, PAGE_WIDTH - page->column - strlen(line));
        page_put(page, line);
    }
    page_end_line(page);
}

static void put_detail(const struct table *table, const char *words, uint32_t name,
                       const struct summary_key *source) {
    text_put_source(&table->report->page, words, summary_name(table->summary, name),
                    summary_name(table->summary, source->file), source->line);
}

static void put_part(const struct table *table, const struct summary_row *row,
                     enum summary_split split, const char *link) {
    const struct summary_part *part = &row->heaviest[split];
    if (!part->key.name)
        return;
    double share = fmin(fraction_of((double)part->value, row->estimate.value), 1);
    page_pad(&table->report->page, DETAIL_INDENT);
    page_put(&table->report->page, numeral_percent(share, false).text);
    put_detail(table, link, part->key.name, &part->key);
}

static void put_details(const struct table *table, const struct summary_row *row) {
    if (table->view->table == SUMMARY_SITES && (row->key.class_name || row->key.file))
        put_detail(table, row->key.class_name ? "new " : "", row->key.class_name, &row->key);
    put_part(table, row, SPLIT_BY_CALLER, " via ");
    if (table->view->table == SUMMARY_ACTIVITIES)
        put_part(table, row, SPLIT_BY_ACTIVITY, " on threads that are mostly in ");
}

static void put_rest(struct table *table, size_t indent, size_t count,
                     const struct summary_row *rest) {
    if (count)
        put_line(table, indent,
                 numeral_between("and ", numeral_count((int64_t)count), " more").text, rest);
}

/* `order` has the indices of the rows to show, or is NULL for all. */
static void put_rows(struct table *table, const uint32_t *order, size_t count, size_t indent) {
    struct summary_row rest = {0};
    size_t shown = 0, left_out = 0;
    for (size_t i = 0; i < count; i++) {
        const struct summary_row *row = &table->rows[order ? order[i] : i];
        if (shown < table->report->row_limit) {
            put_line(table, indent, summary_name(table->summary, row->key.name), row);
            put_details(table, row);
            shown++;
        } else {
            estimate_add(&rest.estimate, &row->estimate);
            left_out++;
        }
    }
    put_rest(table, indent, left_out, &rest);
}

static int compare_by_group(const void *left, const void *right, void *context) {
    const struct summary_row *rows = ((const struct table *)context)->rows;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (rows[a].key.group != rows[b].key.group)
        return rows[a].key.group < rows[b].key.group ? -1 : 1;
    return (a > b) - (a < b);
}

/* The rows' indices, with those of each group together; NULL when there is no memory. */
static uint32_t *order_by_group(struct table *table) {
    uint32_t *order = memory_allocate(table->row_count * sizeof *order);
    for (uint32_t i = 0; order && i < table->row_count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, table->row_count, sizeof *order, compare_by_group, table);
    return order;
}

static size_t count_rows_before(const struct table *table, const uint32_t *order, uint64_t group) {
    size_t low = 0;
    for (size_t high = table->row_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->rows[order[middle]].key.group < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void put_group(struct table *table, const uint32_t *order, uint64_t group) {
    size_t start = count_rows_before(table, order, group);
    put_rows(table, order + start, count_rows_before(table, order, group + 1) - start,
             ROW_INDENT + ROW_INDENT);
}

void text_put_table(struct text_report *report, const struct view *view) {
    struct table table = table_of(report, view);
    if (!view->groups) {
        put_rows(&table, NULL, table.row_count, ROW_INDENT);
        return;
    }
    uint32_t *order = order_by_group(&table);
    if (!order) {
        report->sink->pending.failed = true;
        return;
    }
    size_t count, shown = 0, left_out = 0;
    const struct summary_row *groups = summary_rows(table.summary, view->groups, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = summary_name(table.summary, groups[i].key.name);
        if (!view_shows_group(view, &report->digest->options, name))
            continue;
        if (shown++ < MAX(report->row_limit, MIN_GROUPS)) {
            put_line(&table, ROW_INDENT, name, &groups[i]);
            put_group(&table, order, groups[i].key.name);
        } else {
            left_out++;
        }
    }
    memory_free(order);
    /* Groups may overlap, so those left out have no sum. */
    put_rest(&table, ROW_INDENT, left_out, &(struct summary_row){0});
}

/* No limit cuts a row from a sum that the reader is to check. */
void text_put_activities(struct text_report *report, const struct view *view) {
    struct table table = table_of(report, view);
    report->row_limit = view->code_rows;
    put_rows(&table, NULL, table.row_count, ROW_INDENT);
    if (table.row_count && table.summary->process_nanos)
        put_line(&table, ROW_INDENT, "the process",
                 &(struct summary_row){.estimate.value = table.summary->process_nanos});
}
