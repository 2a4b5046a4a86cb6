/* The live heap in the text report. */
#include <string.h>

#include "format/text.h"
#include "format/writers.h"
#include "profile/facts.h"
#include "profile/filter.h"
#include "profile/schema.h"

#define ROW_INDENT 2
#define FIGURE_WIDTH 12
#define MAX_FIGURES 5
#define SUMMARY_ROWS 5

struct site_table {
    const char *title;
    const char *headings[MAX_FIGURES];
    size_t figure_count;
};

static const struct numeral absent = {"-"};

static struct numeral bytes_figure(double bytes) {
    return numeral_scaled(bytes, "bytes", NUMERAL_DIGITS);
}

static struct numeral seconds_figure(double seconds) {
    return numeral_scaled(seconds * NANOS_PER_SECOND, "nanoseconds", NUMERAL_DIGITS);
}

static struct numeral millis_figure(int64_t millis) {
    return seconds_figure((double)millis / 1000);
}

/* A slow leak would read as a few bytes a second. */
static struct numeral growth_figure(const struct growth *growth) {
    bool is_slow = growth->bytes_per_second < 10 * KIB;
    return numeral_between("", bytes_figure(growth->bytes_per_second * (is_slow ? 3600 : 1)),
                           is_slow ? "/h" : "/s");
}

static void put_estimate(struct page *page, const struct profile *profile, const char *column) {
    struct measure measure = measure_of_column(profile, profile_find_column(profile, column));
    struct estimate total = {0};
    for (uint32_t id = 0; id < profile_sample_count(profile); id++) {
        struct estimate added = estimate_of_sample(&measure, profile_values(profile, id));
        estimate_add(&total, &added);
    }
    buffer_append_string(&page->paragraph, bytes_figure((double)total.value).text);
    if (total.value && estimate_has_margin(&measure, &total))
        buffer_printf(
            &page->paragraph, " %s",
            numeral_margin(fraction_of(margin_of_variance(total.variance), total.value)).text);
}

static void put_heap(struct page *page, const struct profile *profile,
                     const struct live_report *live) {
    int64_t collections = profile_fact_number(profile, FACT_LIVE_COLLECTIONS, -1);
    if (collections == 0)
        buffer_append_string(&page->paragraph, "not known: no collection has finished");
    else
        put_estimate(page, profile, COLUMN_INUSE_SPACE);
    if (collections > 0)
        buffer_printf(&page->paragraph, " after collection %s, at %s",
                      numeral_count(collections).text,
                      millis_figure(profile_fact_number(profile, FACT_LIVE_MILLIS, 0)).text);
    if (live->heap_used_bytes >= 0)
        buffer_printf(&page->paragraph, "; the JVM counted %s in use",
                      bytes_figure((double)live->heap_used_bytes).text);
    page_put_paragraph(page, "Live heap");

    if (live->predating_bytes >= 0)
        buffer_printf(&page->paragraph, "up to %s of the heap predates the recording",
                      bytes_figure((double)live->predating_bytes).text);
    page_put_paragraph(page, "");
    int64_t peak_millis = profile_fact_number(profile, FACT_PEAK_MILLIS, -1);
    /* The peak's objects have no age, so --survived leaves none of them. */
    bool has_peak = profile_find_column(profile, COLUMN_PEAK_SPACE) >= 0 &&
                    !strstr(profile_fact_or_empty(profile, FACT_FILTER), "--" LABEL_SURVIVED " ");
    if (peak_millis >= 0 && has_peak) {
        put_estimate(page, profile, COLUMN_PEAK_SPACE);
        buffer_printf(&page->paragraph, " at its peak, at %s", millis_figure(peak_millis).text);
    }
    page_put_paragraph(page, "");
}

static void put_process(struct page *page, const struct live_report *live) {
    static const struct {
        enum timeline_series series;
        const char *meaning;
    } levels[] = {
        {TIMELINE_RESIDENT_BYTES, "resident"},
        {TIMELINE_HEAP_COMMITTED_BYTES, "heap committed"},
        {TIMELINE_DIRECT_BYTES, "direct buffers"},
        {TIMELINE_METASPACE_BYTES, "metaspace"},
    };
    static const char *const places[] = {[OFF_HEAP_DIRECT] = "direct buffers",
                                         [OFF_HEAP_METASPACE] = "metaspace",
                                         [OFF_HEAP_NATIVE] = "native memory"};
    for (size_t i = 0; i < ARRAY_LENGTH(levels); i++) {
        int64_t bytes = live_report_level(live, levels[i].series);
        if (bytes > 0)
            buffer_printf(page_next_part(page), "%s %s", bytes_figure((double)bytes).text,
                          levels[i].meaning);
    }
    page_put_paragraph(page, "Memory");
    for (size_t i = 0; i < OFF_HEAP_COUNT; i++) {
        if (live->off_heap[i].bytes_per_second > 0)
            buffer_printf(&page->paragraph, "growth off the heap: %s in %s",
                          growth_figure(&live->off_heap[i]).text, places[i]);
        page_put_paragraph(page, "");
    }
}

void text_put_live_header(struct text_report *report) {
    const struct digest *digest = report->digest;
    struct page *page = &report->page;
    const char *failure = profile_fact(digest->profile, FACT_OUT_OF_MEMORY);
    if (failure)
        buffer_printf(&page->paragraph, "OutOfMemoryError: %s", failure);
    page_put_paragraph(page, "Failure");
    if (!digest->live)
        return;
    put_heap(page, digest->profile, digest->live);
    put_process(page, digest->live);
}

static size_t figure_end(const struct site_table *table, size_t index) {
    return PAGE_WIDTH - (table->figure_count - 1 - index) * FIGURE_WIDTH;
}

static void put_heading(struct text_report *report, const struct site_table *table) {
    page_end_line(&report->page);
    page_put(&report->page, table->title);
    for (size_t i = 0; i < table->figure_count; i++)
        page_put_right(&report->page, table->headings[i], figure_end(table, i));
    page_end_line(&report->page);
    report->table_count++;
}

static void put_site(struct text_report *report, const struct site_table *table,
                     const struct site_name *name, const struct numeral *figures) {
    struct page *page = &report->page;
    page_pad(page, ROW_INDENT);
    page_put_name(page, *name->function ? name->function : UNKNOWN_NAME, true,
                  figure_end(table, 0) - FIGURE_WIDTH - ROW_INDENT);
    for (size_t i = 0; i < table->figure_count; i++)
        page_put_right(page, figures[i].text, figure_end(table, i));
    page_end_line(page);
    text_put_source(page, "new ", name->class_name, name->file, name->line);
    sink_drain(report->sink);
}

static void put_sentence(struct text_report *report, const char *label, const char *sentence) {
    page_end_line(&report->page);
    buffer_append_string(&report->page.paragraph, sentence);
    page_put_paragraph(&report->page, label);
    report->table_count++;
}

static void put_rest(struct text_report *report, size_t count, size_t limit) {
    if (count <= limit)
        return;
    page_pad(&report->page, ROW_INDENT);
    page_put(&report->page,
             numeral_between("and ", numeral_count((int64_t)(count - limit)), " more").text);
    page_end_line(&report->page);
}

static void put_leaks(struct text_report *report, size_t limit) {
    static const struct site_table table = {"Leaks", {"growth", "since", "kept now"}, 3};
    const struct live_report *live = report->digest->live;
    put_heading(report, &table);
    for (size_t i = 0; i < MIN(live->leak_count, limit); i++) {
        const struct leak *leak = &live->leaks[i];
        struct numeral figures[] = {growth_figure(&leak->growth),
                                    millis_figure(leak->growth.since_millis),
                                    bytes_figure((double)leak->site->last.bytes)};
        put_site(report, &table, &leak->site->last.name, figures);
    }
    put_rest(report, live->leak_count, limit);
}

static void put_largest(struct text_report *report, size_t limit) {
    static const struct site_table table = {"Kept", {"bytes", "mean age"}, 2};
    const struct live_report *live = report->digest->live;
    for (size_t i = 0; i < MIN(live->largest_count, limit); i++) {
        const struct lifetime_row *row = live->largest[i];
        struct numeral figures[] = {
            bytes_figure((double)row->inuse_space),
            seconds_figure(lifetime_mean(row->inuse_time, row->inuse_space))};
        if (i == 0)
            put_heading(report, &table);
        put_site(report, &table, &row->name, figures);
    }
}

static void put_lifetimes(struct text_report *report, size_t limit) {
    static const struct site_table table = {
        "Lifetimes", {"died", "young", "mean life", "collections", "kept"}, 5};
    const struct buffer *rows = &report->digest->live->lifetimes;
    size_t count = BUFFER_COUNT(rows, struct lifetime_row);
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct lifetime_row *row = &BUFFER_ITEMS(rows, struct lifetime_row)[i];
        struct numeral figures[] = {absent, absent, absent, absent, absent};
        if (row->dead_space > 0) {
            figures[0] = bytes_figure((double)row->dead_space);
            figures[1] =
                numeral_percent(fraction_of((double)row->dead_young_space, row->dead_space), false);
            figures[2] = seconds_figure(lifetime_mean(row->dead_time, row->dead_space));
            figures[3] = numeral_hundredths(lifetime_mean(row->dead_collections, row->dead_space));
        }
        if (row->inuse_space > 0)
            figures[4] = bytes_figure((double)row->inuse_space);
        if (i == 0)
            put_heading(report, &table);
        put_site(report, &table, &row->name, figures);
    }
    put_rest(report, count, limit);
}

static const char *why_no_leaks(const struct live_report *live) {
    if (live->history.point_count == 0)
        return "a trend needs the history of a single run";
    return live->can_show_trend ? "no site keeps growing"
                                : "too few collections to show a trend, which takes six: "
                                  "record for longer";
}

void text_put_live_tables(struct text_report *report) {
    const struct live_report *live = report->digest->live;
    const struct format_options *options = &report->digest->options;
    if (!live)
        return;
    size_t limit = text_row_limit(options, options->view ? TEXT_VIEW_ROWS : SUMMARY_ROWS);
    bool wants_leaks = view_is(options, VIEW_LEAKS);
    if (live->leak_count && (wants_leaks || !options->view))
        put_leaks(report, limit);
    else if (wants_leaks)
        put_sentence(report, "Leaks", why_no_leaks(live));
    /* A heap can fill faster than a trend shows. */
    if (!options->view || (wants_leaks && (live->ran_out || !live->can_show_trend)))
        put_largest(report, MIN(limit, options->row_limit ? limit : SUMMARY_ROWS));
    if (view_is(options, VIEW_LIFETIMES))
        put_lifetimes(report, limit);
}
