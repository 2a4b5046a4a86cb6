/* What a text report opens with: the run, and the totals of each measure. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "format/text.h"
#include "format/writers.h"
#include "profile/facts.h"
#include "profile/filter.h"
#include "profile/schema.h"

static void add_fact(struct page *page, const struct profile *profile, const char *before,
                     const char *key) {
    const char *value = profile_fact_or_empty(profile, key);
    if (*value)
        buffer_printf(page_next_part(page), "%s%s", before, value);
}

static struct numeral time_figure(int64_t nanos) {
    return numeral_scaled((double)nanos, "nanoseconds", NUMERAL_DIGITS);
}

static struct numeral total_figure(const struct summary *summary, enum figure figure) {
    return text_figure(summary, &(struct summary_row){.estimate = summary->total}, figure);
}

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static void put_period(struct page *page, const struct profile *profile) {
    int64_t runs = profile_fact_number(profile, FACT_RUNS, 1);
    if (runs > 1)
        buffer_printf(page_next_part(page), "%s runs", numeral_count(runs).text);
    if (profile->duration_nanos > 0)
        buffer_printf(page_next_part(page), "%s%s", time_figure(profile->duration_nanos).text,
                      runs > 1 ? " in all" : "");
    time_t start = profile->start_unix_nanos / NANOS_PER_SECOND;
    struct tm utc;
    if (start > 0 && gmtime_r(&start, &utc))
        buffer_printf(page_next_part(page), "from %d-%02d-%02d %02d:%02d:%02d UTC",
                      utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min,
                      utc.tm_sec);
    const char *end = profile_fact(profile, FACT_END);
    if (end && strcmp(end, END_HEAP_FILLING) == 0)
        buffer_append_string(page_next_part(page), "written as the heap filled");
    else if (end && strcmp(end, "exit") != 0)
        buffer_append_string(page_next_part(page), "written while the JVM ran on");
    page_put_paragraph(page, "Recorded");
}

static void put_run(struct page *page, const struct profile *profile) {
    add_fact(page, profile, "", FACT_MAIN);
    add_fact(page, profile, "pid ", FACT_PID);
    add_fact(page, profile, "on ", FACT_HOST);
    page_put_paragraph(page, "Program");

    add_fact(page, profile, "", FACT_JVM);
    add_fact(page, profile, "", FACT_GC);
    int64_t max_heap_bytes = profile_fact_number(profile, FACT_MAX_HEAP_BYTES, 0);
    if (max_heap_bytes > 0)
        buffer_printf(page_next_part(page), "heap up to %s",
                      numeral_scaled((double)max_heap_bytes, "bytes", NUMERAL_DIGITS).text);
    page_put_paragraph(page, "JVM");

    put_period(page, profile);
    add_fact(page, profile, "", FACT_FILTER);
    page_put_paragraph(page, "Filter");
}

static void put_sampling(struct page *page, const struct digest *digest) {
    const char *label = "Sampling";
    for (size_t i = 0; i < digest->summary_count; i++) {
        const struct measure *measure = &digest->summaries[i].measure;
        int64_t samples = digest->summaries[i].total.samples;
        if (measure->samples < 0)
            continue;
        buffer_printf(page_next_part(page), "%s%s sample%s", numeral_count(samples).text,
                      measure->is_cpu ? " CPU" : "", plural(samples));
        if (measure->interval > 0)
            buffer_printf(
                page_next_part(page), "one for every %s on average",
                numeral_scaled((double)measure->interval, measure->unit, NUMERAL_DIGITS).text);
        else if (measure->interval == 0)
            buffer_append_string(page_next_part(page), "one for every object");
        if (i == 0)
            add_fact(page, digest->profile, "stacks=", FACT_STACKS);
        page_put_paragraph(page, label);
        label = "";
    }
    const struct measure *first = &digest->summaries[0].measure;
    if (!first->has_margin && first->value >= 0) {
        buffer_printf(page_next_part(page), "%s (%s)", first->name, first->unit);
        page_put_paragraph(page, "Column");
    }
}

static void add_rate(struct page *page, const struct summary *summary, struct numeral rate) {
    if (summary->measure.is_flow)
        buffer_printf(page_next_part(page), "%s%s", rate.text,
                      summary->measure.is_cpu ? " cores" : "");
}

static void add_filtered_share(struct page *page, const struct summary *summary) {
    char key[128];
    snprintf(key, sizeof key, FACT_LEFT_OUT_PREFIX "%s", summary->measure.name);
    int64_t left_out = profile_fact_number(summary->profile, key, 0);
    int64_t kept = summary->total.value;
    if (left_out > 0)
        buffer_printf(
            &page->paragraph, "; %s of the recording",
            numeral_percent(fraction_of((double)kept, add_saturating(kept, left_out)), true).text);
}

static void put_totals(struct page *page, const struct summary *summary) {
    const struct measure *measure = &summary->measure;
    const struct estimate *total = &summary->total;
    if (total->value == 0) {
        buffer_append_string(&page->paragraph, "nothing was sampled");
    } else {
        buffer_append_string(&page->paragraph, total_figure(summary, FIGURE_VALUE).text);
        if (estimate_has_margin(measure, total))
            buffer_printf(&page->paragraph, " %s sampled",
                          total_figure(summary, FIGURE_MARGIN).text);
        add_rate(page, summary, total_figure(summary, FIGURE_RATE));
        if (total->objects)
            buffer_printf(page_next_part(page), "%s object%s",
                          total_figure(summary, FIGURE_OBJECTS).text, plural(total->objects));
        add_filtered_share(page, summary);
    }
    page_put_paragraph(page, measure->title);

    if (total->exact == 0)
        return;
    buffer_printf(&page->paragraph, "%s exact", total_figure(summary, FIGURE_EXACT).text);
    add_rate(page, summary, total_figure(summary, FIGURE_EXACT_RATE));
    double excess = fraction_of((double)total->value - (double)total->exact, total->exact);
    if (total->value && excess != 0)
        buffer_printf(&page->paragraph, "; the samples come to %s %s",
                      numeral_percent(fabs(excess), true).text, excess > 0 ? "more" : "less");
    page_put_paragraph(page, "");
}

static void put_process_cpu(struct page *page, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct summary_row process = {.estimate.exact = summary->process_nanos};
    buffer_printf(&page->paragraph, "%s exact", time_figure(summary->process_nanos).text);
    add_rate(page, summary, text_figure(summary, &process, FIGURE_EXACT_RATE));
    int64_t user = profile_fact_number(profile, FACT_USER_NANOS, -1);
    int64_t system = profile_fact_number(profile, FACT_SYSTEM_NANOS, -1);
    if (user >= 0 && system >= 0)
        buffer_printf(
            &page->paragraph, "; %s user, %s system (%s)", time_figure(user).text,
            time_figure(system).text,
            numeral_percent(fraction_of((double)system, add_saturating(user, system)), true).text);
    page_put_paragraph(page, summary->measure.title);
}

static void put_cpu_limit(struct page *page, const struct profile *profile) {
    int64_t millicores = profile_fact_number(profile, FACT_CPU_LIMIT_MILLICORES, 0);
    if (millicores > 0)
        buffer_printf(page_next_part(page), "%s cores",
                      numeral_hundredths((double)millicores / 1000).text);
    int64_t periods = profile_fact_number(profile, FACT_CPU_PERIODS, 0);
    int64_t throttled = profile_fact_number(profile, FACT_THROTTLED_PERIODS, 0);
    if (throttled > 0)
        buffer_printf(page_next_part(page), "throttled in %s of %s periods (%s), for %s",
                      numeral_count(throttled).text, numeral_count(periods).text,
                      numeral_percent(fraction_of((double)throttled, periods), true).text,
                      time_figure(profile_fact_number(profile, FACT_THROTTLED_NANOS, 0)).text);
    else if (periods > 0)
        buffer_append_string(page_next_part(page), "never throttled");
    page_put_paragraph(page, "CPU limit");
}

static void put_agent(struct page *page, const struct profile *profile) {
    static const char *const figures[][3] = {
        {FACT_ALLOC_COST_NANOS, "nanoseconds", "of CPU for allocation samples"},
        {FACT_AGENT_CPU_NANOS, "nanoseconds", "in its threads"},
        {FACT_MEMORY_BYTES, "bytes", "held"},
        {FACT_MEMORY_PEAK_BYTES, "bytes", "at most"},
        {FACT_MEMORY_CAP_BYTES, "bytes", "allowed"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
        int64_t number = profile_fact_number(profile, figures[i][0], 0);
        if (number > 0)
            buffer_printf(page_next_part(page), "%s %s",
                          numeral_scaled((double)number, figures[i][1], NUMERAL_DIGITS).text,
                          figures[i][2]);
    }
    page_put_paragraph(page, "Agent");
}

void text_put_header(struct text_report *report) {
    const struct digest *digest = report->digest;
    struct page *page = &report->page;
    put_run(page, digest->profile);
    put_sampling(page, digest);
    put_agent(page, digest->profile);
    for (size_t i = 0; i < digest->summary_count; i++) {
        const struct summary *summary = &digest->summaries[i];
        if (summary->process_nanos)
            put_process_cpu(page, summary);
        else
            put_totals(page, summary);
        if (summary->measure.is_cpu)
            put_cpu_limit(page, digest->profile);
    }
}
