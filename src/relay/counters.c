#include "relay/counters.h"

#include "os/clock.h"
#include "profile/facts.h"
#include "profile/labels.h"

#define HEAVY_SHARE_DIVISOR 100
#define MAX_FACTS 100

struct pool_name counters_name_pool(struct counters *counters, const char *thread, bool is_heavy) {
    struct pool_name pool = pool_of_thread(thread);
    return roster_admit(&counters->pools, pool.text, "", COUNTERS_MAX_POOLS << is_heavy,
                        clock_nanos(CLOCK_MONOTONIC))
               ? pool
               : (struct pool_name){VALUE_OTHER};
}

static struct series *admit_or_other(struct roster *roster, const char *const names[2],
                                     const char *const other[2], size_t limit) {
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    struct series *series = roster_admit(roster, names[0], names[1], limit, now_nanos);
    return series ? series : roster_admit(roster, other[0], other[1], SIZE_MAX, now_nanos);
}

static const char *label_text(const struct profile *period, uint32_t labels, const char *key) {
    return profile_string(period,
                          profile_label_value(period, labels, label_find_string(period, key)));
}

static struct series *find_thread(struct counters *counters, const struct profile *period,
                                  uint32_t labels, bool is_heavy) {
    struct pool_name pool =
        counters_name_pool(counters, label_text(period, labels, LABEL_THREAD), is_heavy);
    const char *activity = label_text(period, labels, LABEL_ACTIVITY);
    return admit_or_other(&counters->threads, (const char *[]){pool.text, activity},
                          (const char *[]){VALUE_OTHER, activity},
                          2 * COUNTERS_MAX_POOLS << is_heavy);
}

static struct series *find_account(struct counters *counters, const struct profile *period,
                                   uint32_t labels, bool is_heavy) {
    size_t count;
    const struct profile_label *label = profile_labels(period, labels, &count);
    if (count != 1)
        return NULL;
    const char *key = profile_string(period, label->key);
    return admit_or_other(&counters->accounts,
                          (const char *[]){key, profile_string(period, label->value)},
                          (const char *[]){key, VALUE_OTHER}, COUNTERS_MAX_ACCOUNTS << is_heavy);
}

typedef struct series *series_finder(struct counters *counters, const struct profile *period,
                                     uint32_t labels, bool is_heavy);

static void add_columns(struct counters *counters, const struct profile *period,
                        const char *const types[SERIES_VALUES], series_finder *find) {
    int columns[SERIES_VALUES];
    int64_t totals[SERIES_VALUES] = {0};
    for (size_t i = 0; i < SERIES_VALUES; i++) {
        columns[i] = types[i] ? profile_find_column(period, types[i]) : -1;
        for (uint32_t id = 0; columns[i] >= 0 && id < profile_sample_count(period); id++)
            totals[i] += profile_values(period, id)[columns[i]];
    }
    for (uint32_t id = 0; id < profile_sample_count(period); id++) {
        int64_t gains[SERIES_VALUES];
        bool has_gain = false, is_heavy = false;
        for (size_t i = 0; i < SERIES_VALUES; i++) {
            gains[i] = columns[i] < 0 ? 0 : MAX(profile_values(period, id)[columns[i]], 0);
            has_gain |= gains[i] > 0;
            is_heavy |= gains[i] > totals[i] / HEAVY_SHARE_DIVISOR;
        }
        struct series *series =
            has_gain ? find(counters, period, profile_sample(period, id)->labels, is_heavy) : NULL;
        for (size_t i = 0; series && i < SERIES_VALUES; i++)
            series->values[i] += gains[i];
    }
}

static void add_facts(struct counters *counters, const struct profile *period) {
    const struct profile_label *facts = period->facts.data;
    for (size_t i = 0; i < BUFFER_COUNT(&period->facts, *facts); i++) {
        const char *key = profile_string(period, facts[i].key);
        if (strncmp(key, FACT_COUNT_PREFIX, strlen(FACT_COUNT_PREFIX)) != 0)
            continue;
        struct series *series = roster_admit(&counters->facts, key + strlen(FACT_COUNT_PREFIX), "",
                                             MAX_FACTS, clock_nanos(CLOCK_MONOTONIC));
        if (series)
            series->values[0] += MAX(profile_fact_number(period, key, 0), 0);
    }
}

void counters_add(struct counters *counters, const struct profile *period) {
    static const char *const thread_types[SERIES_VALUES] = {COLUMN_EXACT_ALLOC_SPACE,
                                                            COLUMN_EXACT_CPU};
    static const char *const account_types[SERIES_VALUES] = {
        COLUMN_ACCOUNT_ALLOC_SPACE, COLUMN_ACCOUNT_CPU, COLUMN_ACCOUNT_SCOPES};
    counters->has_bytes |= profile_find_column(period, COLUMN_EXACT_ALLOC_SPACE) >= 0;
    counters->has_cpu |= profile_find_column(period, COLUMN_EXACT_CPU) >= 0;
    add_columns(counters, period, thread_types, find_thread);
    add_columns(counters, period, account_types, find_account);
    add_facts(counters, period);
}
