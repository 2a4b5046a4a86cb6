/* Measures what allocation sampling costs, and stretches its interval to stay within a budget.
 * Holds no heap memory.
 *
 * The cost is the CPU time of the JVM's events, and of the work that the agent's threads do for
 * their samples. A gap's interval is fixed before the gap is drawn, and the sample is weighed by
 * that interval, so no rule for choosing it can bias the estimates. */
#pragma once

#include "base/compiler.h"

#define BUDGET_MAX_INTERVAL_BYTES (8 * MIB)

/* Both sums fade, so the budget holds over some seconds, and a quiet hour earns no credit. */
struct budget {
    double share;
    uint64_t least_interval_bytes, interval_bytes;
    double demand;     /* nanoseconds times bytes: the cost, were the interval one byte */
    double aim_nanos;  /* what it should have cost in the same time */
    double debt_nanos; /* overspent, and not yet paid back */
};

struct budget_period {
    int64_t cost_nanos, process_nanos, wall_nanos;
};

void budget_init(struct budget *budget, double share, uint64_t least_interval_bytes);
/* Takes a period at the current interval, and sets the next. */
void budget_step(struct budget *budget, struct budget_period period);

/* The recording's own budget. */

/* With a share of 0 the cost is measured but the interval stays. */
void budget_start(double share, uint64_t interval_bytes);
/* Any thread. */
void budget_charge(int64_t nanos);
/* For the collector, as often as it likes. */
void budget_review(void);

/* Ordinary threads. */
int64_t budget_cost_nanos(void);
uint64_t budget_interval_bytes(void);
uint64_t budget_longest_interval_bytes(void);
