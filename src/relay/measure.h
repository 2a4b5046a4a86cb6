/* The three things that the relay passes on with their stacks. Each is kept as a profile of two
 * columns, a count and a weight, with only the labels that a server should index: the pool in place
 * of the thread, the activity, and the scope labels that the user listed. One thread at a time. */
#pragma once

#include "relay/counters.h"

#define LABEL_POOL "pool"

enum measure {
    MEASURE_ALLOC,
    MEASURE_CPU,
    MEASURE_INUSE, /* a state, where those above add up over time */
    MEASURE_COUNT
};

enum {
    VALUE_COUNT,
    VALUE_WEIGHT,
    VALUES_PER_MEASURE
};

/* Appends the measure's columns. */
MUST_USE bool measure_add_columns(enum measure measure, struct profile *profile);
bool measure_is_recorded(enum measure measure, const struct profile *period);

/* `scope_keys` holds char *. Deinit of the result is due whatever it returns. */
MUST_USE bool measure_extract(enum measure measure, const struct profile *period,
                              const struct buffer *scope_keys, struct counters *counters,
                              struct profile *result);

int64_t measure_total_weight(const struct profile *profile);
