#include "format/text.h"

#include <string.h>

#include "format/writers.h"
#include "profile/facts.h"
#include "profile/schema.h"

size_t text_row_limit(const struct format_options *options, size_t rows) {
    if (options->row_limit)
        return options->row_limit;
    return options->row_cap ? MIN(rows, options->row_cap) : rows;
}

/* 0 when the table is left out. */
static size_t choose_row_limit(const struct view *view, const struct measure *measure,
                               const struct format_options *options) {
    size_t rows = measure->leaf_is_class ? view->object_rows : view->code_rows;
    if (options->view && view->name)
        rows = TEXT_VIEW_ROWS;
    if (!view_is_chosen(view, options) || rows == 0)
        return 0;
    return view->name || !options->row_limit ? text_row_limit(options, rows) : rows;
}

static void put_tables(struct text_report *report) {
    const struct digest *digest = report->digest;
    for (const struct view *view = views; view < views + view_count; view++) {
        for (size_t i = 0; i < digest->summary_count; i++) {
            report->summary = &digest->summaries[i];
            report->row_limit = choose_row_limit(view, &report->summary->measure, &digest->options);
            if (report->row_limit)
                view->put_text(report, view);
        }
    }
}

/* Writes the paragraph as a note. The first has the label, and a blank line above it. */
static void put_note(struct page *page, bool *is_first) {
    if (*is_first)
        page_end_line(page);
    page_put_paragraph(page, *is_first ? "Notes" : "");
    *is_first = false;
}

static void put_notes(struct text_report *report) {
    static const struct {
        const char *key, *meaning;
        bool is_comparison;
    } counts[] = {
        {FACT_LOST_SAMPLES, "Samples that there was no room for", false},
        {FACT_FOLDS, "Times that stacks were folded to stay under the memory cap", false},
        {FACT_FAILED_WRITES, "Writes that failed, and whose data went into a later one", false},
        {FACT_FALLBACKS, "Stacks that fell back to the JVM's walker", false},
        {FACT_VERIFIED, "Stacks compared with the JVM's", true},
        {FACT_DIFFERENCES, "Stacks that differed from the JVM's", true},
    };
    const struct profile *profile = report->digest->profile;
    const struct format_options *options = &report->digest->options;
    struct page *page = &report->page;
    bool is_first = true;
    if (options->view && report->table_count == 0) {
        buffer_printf(&page->paragraph, "The recording has nothing to show by %s %s", options->view,
                      options->label_key ? options->label_key : "");
        put_note(page, &is_first);
    }
    bool shows_comparison = strcmp(profile_fact_or_empty(profile, FACT_STACKS), "verify") == 0 ||
                            profile_fact_number(profile, FACT_DIFFERENCES, 0) != 0;
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++) {
        int64_t count = profile_fact_number(profile, counts[i].key, 0);
        if (counts[i].is_comparison ? !shows_comparison : count == 0)
            continue;
        buffer_printf(&page->paragraph, "%s: %s", counts[i].meaning, numeral_count(count).text);
        put_note(page, &is_first);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&profile->notes, uint32_t); i++) {
        const char *note = profile_string(profile, BUFFER_ITEMS(&profile->notes, uint32_t)[i]);
        if (*note == '\0' || *note == '#')
            continue;
        buffer_append_string(&page->paragraph, note);
        put_note(page, &is_first);
    }
}

void text_write(const struct digest *digest, struct sink *sink) {
    struct text_report report = {.digest = digest, .page.out = &sink->pending, .sink = sink};
    text_put_header(&report);
    text_put_live_header(&report);
    put_tables(&report);
    text_put_live_tables(&report);
    put_notes(&report);
    page_deinit(&report.page);
}
