/* The exact totals of all periods so far, in a bounded number of series. One thread at a time. A
 * zeroed struct is empty. What finds no room counts under VALUE_OTHER, so the sums stay exact. */
#pragma once

#include "profile/pool.h"
#include "profile/profile.h"
#include "relay/roster.h"

/* A pool or a value with a large share of some period may go up to twice these. */
#define COUNTERS_MAX_POOLS 250
#define COUNTERS_MAX_ACCOUNTS 5000

enum {
    COUNTER_BYTES,
    COUNTER_CPU_NANOS,
    COUNTER_SCOPES
};

struct counters {
    struct roster pools;    /* only the names */
    struct roster threads;  /* by pool and activity */
    struct roster accounts; /* by key and value */
    struct roster facts;    /* by what follows FACT_COUNT_PREFIX; in the first value */
    bool has_bytes, has_cpu;
};

void counters_add(struct counters *counters, const struct profile *period);

/* The thread's pool, or VALUE_OTHER when there are too many. */
struct pool_name counters_name_pool(struct counters *counters, const char *thread, bool is_heavy);
