/* The budget's controller, on simulated programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "sample/budget.h"

#define SHARE 0.0025
#define LEAST_BYTES (512 * KIB)
#define PERIOD_NANOS (250 * NANOS_PER_MILLI)
#define SAMPLE_NANOS 10000
#define TIMED_SHARE 0.75 /* the rest is the JVM's */

/* Returns the cost over the process's CPU time. */
static double run(struct budget *budget, int seconds, double mib_per_second, double cores) {
    double cost_nanos = 0;
    int periods = (int)(seconds * NANOS_PER_SECOND / PERIOD_NANOS);
    for (int i = 0; i < periods; i++) {
        double bytes = mib_per_second * MIB * PERIOD_NANOS / NANOS_PER_SECOND;
        double nanos = bytes / (double)budget->interval_bytes * SAMPLE_NANOS;
        budget_step(budget, (struct budget_period){(int64_t)(TIMED_SHARE * nanos),
                                                   (int64_t)(cores * PERIOD_NANOS), PERIOD_NANOS});
        cost_nanos += nanos;
    }
    return cost_nanos / (cores * seconds * NANOS_PER_SECOND);
}

static void a_modest_program_keeps_the_interval(void **state) {
    (void)state;
    struct budget budget;
    budget_init(&budget, SHARE, LEAST_BYTES);
    /* Under one core, the budget is still that of one. */
    run(&budget, 60, 100, 0.1);
    assert_int_equal(budget.interval_bytes, LEAST_BYTES);
    run(&budget, 60, 800, 8);
    assert_int_equal(budget.interval_bytes, LEAST_BYTES);
}

static void a_heavy_program_uses_most_of_the_budget_and_no_more(void **state) {
    (void)state;
    for (int mib_per_second = 200; mib_per_second <= 1600; mib_per_second *= 2) {
        struct budget budget;
        budget_init(&budget, SHARE, LEAST_BYTES);
        run(&budget, 3600, 0, 0.01);
        run(&budget, 10, mib_per_second, 1);
        double share = run(&budget, 60, mib_per_second, 1);
        assert_true(share <= SHARE && share > 0.8 * SHARE);
    }
}

static void a_program_that_speeds_up_stays_within_the_budget(void **state) {
    (void)state;
    enum {
        SECONDS = 30
    };
    struct budget budget;
    budget_init(&budget, SHARE, LEAST_BYTES);
    run(&budget, 3600, 0, 0.01);
    double share = 0;
    for (int second = 1; second <= SECONDS; second++)
        share += run(&budget, 1, 50 * second, 1) / SECONDS;
    assert_true(share <= SHARE);
}

static void the_interval_has_a_limit_and_comes_back(void **state) {
    (void)state;
    struct budget budget;
    budget_init(&budget, SHARE, LEAST_BYTES);
    run(&budget, 60, 20000, 1);
    assert_int_equal(budget.interval_bytes, BUDGET_MAX_INTERVAL_BYTES);
    run(&budget, 30, 10, 1);
    assert_int_equal(budget.interval_bytes, LEAST_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_modest_program_keeps_the_interval),
        cmocka_unit_test(a_heavy_program_uses_most_of_the_budget_and_no_more),
        cmocka_unit_test(a_program_that_speeds_up_stays_within_the_budget),
        cmocka_unit_test(the_interval_has_a_limit_and_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
