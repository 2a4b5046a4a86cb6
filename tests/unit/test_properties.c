/* What must hold of any seeded input as the collector gives things up: folding keeps every total,
 * and thinning the live objects keeps every expectation. */
#include "profiles.h"

#include <math.h>

#include "base/memory.h"
#include "collect/fold.h"

#define SEEDS 10

static int64_t total_of(const struct profile *profile, uint32_t column) {
    int64_t sum = 0;
    for (uint32_t id = 0; id < profile_sample_count(profile); id++)
        sum += profile_values(profile, id)[column];
    return sum;
}

/* The agent's values are never negative, and only grow. */
static void add_samples(struct profile *profile, uint64_t *seed, int count) {
    for (; count > 0; count--) {
        uint32_t stack = random_below(seed, profile_stack_count(profile));
        for (uint32_t added = random_below(seed, 4); added > 0; added--)
            stack = profile_add_stack(profile, stack, random_location(profile, seed));
        struct profile_label thread = {profile_add_string(profile, LABEL_THREAD),
                                       random_string(profile, seed)};
        uint32_t sample =
            profile_add_sample(profile, stack, profile_add_labels(profile, &thread, 1));
        for (uint32_t i = 0; i < profile->column_count; i++)
            profile_values(profile, sample)[i] += (int64_t)1 << random_below(seed, 30);
    }
}

static void assert_period(const struct profile *profile, const struct mark *mark,
                          const int64_t *totals_at_mark) {
    struct profile period;
    assert_true(profile_copy(profile, &period));
    marks_subtract(mark, NULL, &period);
    for (uint32_t i = 0; i < period.column_count; i++)
        assert_int_equal(total_of(&period, i), total_of(profile, i) - totals_at_mark[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&period.values, int64_t); i++)
        assert_true(BUFFER_ITEMS(&period.values, int64_t)[i] >= 0);
    profile_deinit(&period);
}

static void fold_and_compare(struct folder *folder, struct profile *profile, struct marks *marks,
                             size_t target_bytes) {
    static struct live nothing_live;
    int64_t before[PROFILE_MAX_COLUMNS] = {0};
    for (uint32_t i = 0; i < profile->column_count; i++)
        before[i] = total_of(profile, i);
    assert_true(profile_held_bytes(profile) > target_bytes);
    assert_true(folder_shrink(folder, profile, &nothing_live, marks, target_bytes));
    assert_true(profile_held_bytes(profile) < target_bytes * 5 / 4);
    for (uint32_t i = 0; i < profile->column_count; i++)
        assert_int_equal(total_of(profile, i), before[i]);
}

static void folding_keeps_the_totals_of_the_run_and_of_a_period(void **state) {
    (void)state;
    size_t held_before = memory_held_bytes();
    for (uint64_t first_seed = 0; first_seed < SEEDS; first_seed++) {
        uint64_t seed = first_seed;
        struct profile profile;
        struct folder folder = {0};
        struct marks marks = {0};
        random_profile_init(&profile, seed, 0);
        assert_true(profile_add_column(&profile, COLUMN_ALLOC_SPACE, "bytes") >= 0);
        add_samples(&profile, &seed, 500);
        int64_t totals_at_mark[PROFILE_MAX_COLUMNS] = {0};
        for (uint32_t i = 0; i < profile.column_count; i++)
            totals_at_mark[i] = total_of(&profile, i);
        const struct mark *mark = marks_add(&marks, &profile);
        for (int round = 0; round < 3; round++) {
            add_samples(&profile, &seed, 1500);
            fold_and_compare(&folder, &profile, &marks, 16 * KIB << random_below(&seed, 4));
            assert_period(&profile, mark, totals_at_mark);
        }
        marks_deinit(&marks);
        folder_deinit(&folder);
        profile_deinit(&profile);
    }
    assert_int_equal(memory_held_bytes(), held_before);
}

#define SITES 4

/* Offers the table far more objects than it holds, from sites whose objects weigh 1:2:4:8. */
static void follow_objects(uint64_t seed, double *estimates, double *truths) {
    static struct live live;
    live = (struct live){0};
    assert_true(live_init(&live, 16 * KIB));
    live.random = seed;
    for (uint32_t i = 0; i < 20 * live.capacity; i++) {
        uint32_t site = i % SITES;
        struct record record = {.size = 1000 << site, .followed = {&live, .stands_for = 1}};
        live_add(&live, site, &record, &(struct weight){1, (double)record.size, 0});
        truths[site] += (double)record.size;
        if (!live_thin(&live, live.count))
            continue;
        for (uint32_t j = 0; j < live.count; j++)
            live.objects[j].reference = live.objects[j].bytes > 0 ? &live : NULL;
        live_sweep(&live);
    }
    assert_true(live.thinnings > 5);
    for (uint32_t i = 0; i < live.count; i++)
        estimates[live.objects[i].sample] += live.objects[i].bytes;
    live_deinit(&live);
}

static void thinning_biases_no_site(void **state) {
    (void)state;
    enum {
        RUNS = 1000
    };
    double sums[SITES] = {0}, squares[SITES] = {0};
    for (uint64_t run = 0; run < RUNS; run++) {
        double estimates[SITES] = {0}, truths[SITES] = {0};
        follow_objects(hash_word(run, 1), estimates, truths);
        for (size_t i = 0; i < SITES; i++) {
            double error = estimates[i] / truths[i] - 1;
            sums[i] += error;
            squares[i] += error * error;
        }
    }
    for (size_t i = 0; i < SITES; i++) {
        double deviation = sqrt(squares[i]) / RUNS; /* of the mean error */
        assert_true(fabs(sums[i] / RUNS) < 6 * deviation);
        assert_true(deviation < 0.01);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_the_totals_of_the_run_and_of_a_period),
        cmocka_unit_test(thinning_biases_no_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
