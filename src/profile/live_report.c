#include "profile/live_report.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/estimate.h"
#include "profile/facts.h"
#include "profile/schema.h"
#include "profile/site_name.h"

/* A JVM that is warming up grows by less than this. */
static const double least_growth_bytes[OFF_HEAP_COUNT] = {
    [OFF_HEAP_DIRECT] = 16 * MIB, [OFF_HEAP_METASPACE] = 32 * MIB, [OFF_HEAP_NATIVE] = 128 * MIB};

static int compare_rows(const void *left, const void *right) {
    const struct lifetime_row *a = left;
    const struct lifetime_row *b = right;
    int64_t a_bytes = add_saturating(a->inuse_space, a->dead_space);
    int64_t b_bytes = add_saturating(b->inuse_space, b->dead_space);
    return a_bytes == b_bytes ? strcmp(a->name.function, b->name.function)
                              : (a_bytes < b_bytes) - (a_bytes > b_bytes);
}

/* `sites` gets the hashes of the rows' names. With `is_in_use`, only what is in use makes a row. */
static bool sum_sites(const struct profile *profile, bool is_in_use, struct interner *sites,
                      struct buffer *rows) {
    const int columns[] = {
        profile_find_column(profile, COLUMN_INUSE_SPACE),
        profile_find_column(profile, COLUMN_DEAD_SPACE),
        profile_find_column(profile, COLUMN_INUSE_TIME),
        profile_find_column(profile, COLUMN_DEAD_YOUNG_SPACE),
        profile_find_column(profile, COLUMN_DEAD_TIME),
        profile_find_column(profile, COLUMN_DEAD_COLLECTIONS),
    };
    uint8_t *kinds = memory_allocate(interner_count(&profile->functions));
    bool is_whole = kinds != NULL;
    for (uint32_t sample = 0; is_whole && sample < profile_sample_count(profile); sample++) {
        int64_t values[ARRAY_LENGTH(columns)];
        for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
            values[i] = columns[i] < 0 ? 0 : profile_values(profile, sample)[columns[i]];
        if (values[0] <= 0 && (is_in_use || values[1] <= 0))
            continue;
        struct lifetime_row added = {0};
        site_name_of_one_of_many(profile, kinds, profile_sample(profile, sample)->stack,
                                 &added.name);
        uint32_t hash = site_name_hash(&added.name);
        uint32_t id = interner_add(sites, &hash, sizeof hash);
        if (id > BUFFER_COUNT(rows, added))
            buffer_append(rows, &added, sizeof added);
        is_whole = id && !rows->failed;
        if (!is_whole)
            break;
        struct lifetime_row *row = &BUFFER_ITEMS(rows, struct lifetime_row)[id - 1];
        int64_t *sums[] = {&row->inuse_space,      &row->dead_space, &row->inuse_time,
                           &row->dead_young_space, &row->dead_time,  &row->dead_collections};
        for (size_t i = 0; i < ARRAY_LENGTH(sums); i++)
            *sums[i] = add_saturating(*sums[i], values[i]);
    }
    memory_free(kinds);
    return is_whole;
}

static void find_largest(struct live_report *report) {
    const struct lifetime_row *rows = report->lifetimes.data;
    for (size_t i = 0; i < BUFFER_COUNT(&report->lifetimes, *rows); i++) {
        const struct lifetime_row *row = &rows[i];
        for (size_t place = 0; place < report->largest_count; place++) {
            const struct lifetime_row *placed = report->largest[place];
            if (row->inuse_space > placed->inuse_space) {
                report->largest[place] = row;
                row = placed;
            }
        }
        if (row->inuse_space > 0 && report->largest_count < LIVE_REPORT_LARGEST)
            report->largest[report->largest_count++] = row;
    }
}

static int64_t native_bytes(const int64_t *values, int heap_mappings) {
    if (values[TIMELINE_RESIDENT_BYTES] < 0 || values[TIMELINE_HEAP_COMMITTED_BYTES] < 0)
        return HISTORY_UNKNOWN;
    int64_t bytes = values[TIMELINE_RESIDENT_BYTES];
    for (int i = 0; i < heap_mappings; i++)
        bytes = subtract_saturating(bytes, values[TIMELINE_HEAP_COMMITTED_BYTES]);
    bytes = subtract_saturating(bytes, MAX(values[TIMELINE_DIRECT_BYTES], 0));
    return MAX(subtract_saturating(bytes, MAX(values[TIMELINE_METASPACE_BYTES], 0)), 0);
}

static void find_off_heap_growth(struct live_report *report, const struct profile *profile) {
    /* Without generations, ZGC maps its heap three times, and each counts as resident. */
    int heap_mappings = strcmp(profile_fact_or_empty(profile, FACT_GC), "Z") == 0 ? 3 : 1;
    const struct history *history = &report->history;
    int64_t levels[OFF_HEAP_COUNT][HISTORY_MAX_POINTS];
    for (uint32_t i = 0; i < history->point_count; i++) {
        const int64_t *values = history->points[i].values;
        levels[OFF_HEAP_DIRECT][i] = values[TIMELINE_DIRECT_BYTES];
        levels[OFF_HEAP_METASPACE][i] = values[TIMELINE_METASPACE_BYTES];
        levels[OFF_HEAP_NATIVE][i] = native_bytes(values, heap_mappings);
    }
    for (size_t i = 0; i < OFF_HEAP_COUNT; i++) {
        struct growth growth;
        if (!level_grows(history, levels[i], &growth))
            continue;
        int64_t millis = live_report_level(report, TIMELINE_MILLIS) - growth.since_millis;
        if (growth.bytes_per_second * (double)millis / 1000 >= least_growth_bytes[i])
            report->off_heap[i] = growth;
    }
}

/* What was in use at the start included garbage, and some of the rest has died since. */
static int64_t find_predating_bytes(const struct live_report *report,
                                    const struct profile *profile) {
    int64_t before = profile_fact_number(profile, FACT_HEAP_BEFORE_BYTES, -1);
    int64_t estimate = live_report_level(report, TIMELINE_LIVE_HIGH_BYTES);
    if (before < 0 || report->heap_used_bytes < 0 || estimate < 0)
        return before;
    return MIN(before, MAX(report->heap_used_bytes - estimate, 0));
}

struct live_report *live_report_create(const struct profile *profile) {
    struct live_report *report = memory_allocate(sizeof *report);
    if (!report)
        return NULL;
    history_read(profile, &report->history);
    report->ran_out = profile_fact(profile, FACT_OUT_OF_MEMORY) ||
                      strcmp(profile_fact_or_empty(profile, FACT_END), END_HEAP_FILLING) == 0;
    report->can_show_trend =
        timeline_known_count(&report->history, TIMELINE_LIVE_BYTES) >= GROWTH_MIN_POINTS;
    report->leak_count = leaks_find(&report->history, report->ran_out, report->leaks);
    report->heap_used_bytes = profile_fact_number(profile, FACT_HEAP_USED_BYTES, -1);
    report->predating_bytes = find_predating_bytes(report, profile);
    find_off_heap_growth(report, profile);

    struct interner sites = {0};
    bool is_whole = sum_sites(profile, false, &sites, &report->lifetimes);
    interner_deinit(&sites);
    if (!is_whole) {
        live_report_destroy(report);
        return NULL;
    }
    if (report->lifetimes.size)
        qsort(report->lifetimes.data, BUFFER_COUNT(&report->lifetimes, struct lifetime_row),
              sizeof(struct lifetime_row), compare_rows);
    find_largest(report);
    return report;
}

void live_report_destroy(struct live_report *report) {
    if (report)
        buffer_deinit(&report->lifetimes);
    memory_free(report);
}

int64_t live_report_level(const struct live_report *report, enum timeline_series series) {
    for (uint32_t i = report->history.point_count; i-- > 0;)
        if (report->history.points[i].values[series] != HISTORY_UNKNOWN)
            return report->history.points[i].values[series];
    return HISTORY_UNKNOWN;
}

bool live_drop_absent_sites(struct profile *profile) {
    struct history *history = memory_allocate(sizeof *history);
    struct interner present = {0};
    struct buffer rows = {0};
    bool is_whole = history && sum_sites(profile, true, &present, &rows);
    if (is_whole) {
        history_read(profile, history);
        uint32_t count = 0;
        for (uint32_t i = 0; i < history->site_count; i++) {
            uint32_t hash = site_name_hash(&history->sites[i].last.name);
            if (interner_find(&present, &hash, sizeof hash))
                history->sites[count++] = history->sites[i];
        }
        history->site_count = count;
        history_write(history, profile);
    }
    buffer_deinit(&rows);
    interner_deinit(&present);
    memory_free(history);
    return is_whole;
}
