#include "sample/budget.h"

#include <math.h>
#include <stdatomic.h>

#include "os/clock.h"
#include "sample/alloc.h"

#define FADE_NANOS (4 * NANOS_PER_SECOND)
#define REVIEW_NANOS (200 * NANOS_PER_MILLI)
/* The cost is known only from a sample of the events, and a sparser sample costs more. */
#define AIM 0.9
/* The JVM's way to an event and back cannot be timed from inside it. By perf on H2 it adds a third.
 */
#define DELIVERY_FACTOR (4.0 / 3)
#define REPAYMENT_HASTE 2
#define INTERVAL_STEP_BYTES (64 * KIB)

static struct budget current;
static struct budget_period reviewed;
static _Atomic int64_t cost_nanos;
static _Atomic uint64_t interval_now_bytes, longest_interval_bytes;

void budget_init(struct budget *budget, double share, uint64_t least_interval_bytes) {
    *budget = (struct budget){
        .share = share,
        .least_interval_bytes = least_interval_bytes,
        .interval_bytes = least_interval_bytes,
        /* As after an idle time. The first samples find every cache empty. */
        .aim_nanos = AIM * share * FADE_NANOS,
    };
}

void budget_step(struct budget *budget, struct budget_period period) {
    double kept = exp(-(double)period.wall_nanos / FADE_NANOS);
    double cost = DELIVERY_FACTOR * (double)period.cost_nanos;
    budget->demand = budget->demand * kept + cost * (double)budget->interval_bytes;
    double aim = AIM * budget->share * (double)MAX(period.process_nanos, period.wall_nanos);
    budget->aim_nanos = budget->aim_nanos * kept + aim;
    /* Demand lags while a program speeds up, so what that overspends is paid back. */
    budget->debt_nanos = fmin(fmax(budget->debt_nanos + cost - aim, 0), budget->aim_nanos);
    double haste = 1 + REPAYMENT_HASTE * budget->debt_nanos / budget->aim_nanos;
    double needed = fmin(haste * budget->demand / budget->aim_nanos, BUDGET_MAX_INTERVAL_BYTES);
    budget->interval_bytes =
        MAX(ALIGN_UP((uint64_t)needed, INTERVAL_STEP_BYTES), budget->least_interval_bytes);
}

static struct budget_period read_totals(void) {
    return (struct budget_period){cost_nanos, clock_nanos(CLOCK_PROCESS_CPUTIME_ID),
                                  clock_nanos(CLOCK_MONOTONIC)};
}

void budget_start(double share, uint64_t interval_bytes) {
    budget_init(&current, share, interval_bytes);
    cost_nanos = 0;
    interval_now_bytes = interval_bytes;
    longest_interval_bytes = interval_bytes;
    reviewed = read_totals();
}

void budget_charge(int64_t nanos) {
    atomic_fetch_add_explicit(&cost_nanos, nanos, memory_order_relaxed);
}

void budget_review(void) {
    if (current.share == 0 || clock_nanos(CLOCK_MONOTONIC) < reviewed.wall_nanos + REVIEW_NANOS)
        return;
    struct budget_period now = read_totals();
    budget_step(&current, (struct budget_period){now.cost_nanos - reviewed.cost_nanos,
                                                 now.process_nanos - reviewed.process_nanos,
                                                 now.wall_nanos - reviewed.wall_nanos});
    reviewed = now;
    if (current.interval_bytes == interval_now_bytes)
        return;
    longest_interval_bytes = MAX(longest_interval_bytes, current.interval_bytes);
    alloc_replace_interval(interval_now_bytes, current.interval_bytes);
    interval_now_bytes = current.interval_bytes;
}

int64_t budget_cost_nanos(void) {
    return cost_nanos;
}

uint64_t budget_interval_bytes(void) {
    return interval_now_bytes;
}

uint64_t budget_longest_interval_bytes(void) {
    return longest_interval_bytes;
}
