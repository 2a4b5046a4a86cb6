#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/random.h"
#include "base/ring.h"
#include "jvm/cache.h"

#define RING_BYTES 4096
#define RECORDS 200000

struct numbered {
    uint64_t number, padding_bytes;
    uint8_t padding[];
};

static void *produce(void *ring) {
    uint64_t seed = 1;
    for (uint64_t number = 0; number < RECORDS; number++) {
        size_t padding_bytes = random_next(&seed) % (RING_BYTES / 4);
        struct numbered *record;
        while (!(record = ring_reserve(ring, sizeof *record + padding_bytes)))
            sched_yield();
        *record = (struct numbered){number, padding_bytes};
        memset(record->padding, (uint8_t)number, padding_bytes);
        ring_publish(ring);
    }
    return NULL;
}

static void expect_next(void *next, const void *bytes) {
    const struct numbered *record = bytes;
    assert_int_equal(record->number, (*(uint64_t *)next)++);
    if (record->padding_bytes) {
        assert_int_equal(record->padding[0], (uint8_t)record->number);
        assert_int_equal(record->padding[record->padding_bytes - 1], (uint8_t)record->number);
    }
}

static void records_of_any_size_cross_threads_whole_and_in_order(void **state) {
    (void)state;
    static uint64_t storage[RING_BYTES / sizeof(uint64_t)];
    struct ring ring;
    ring_init(&ring, storage, sizeof storage);
    pthread_t producer;
    assert_int_equal(pthread_create(&producer, NULL, produce, &ring), 0);
    for (uint64_t next = 0; next < RECORDS; sched_yield())
        ring_drain(&ring, ring_end(&ring), expect_next, &next);
    pthread_join(producer, NULL);
}

static void a_full_ring_refuses_and_loses_nothing(void **state) {
    (void)state;
    static uint64_t storage[RING_BYTES / sizeof(uint64_t)];
    struct ring ring;
    ring_init(&ring, storage, sizeof storage);
    const size_t record_bytes = sizeof(size_t) + sizeof(struct numbered);
    uint64_t sent = 0;
    for (struct numbered *record; (record = ring_reserve(&ring, sizeof *record));) {
        *record = (struct numbered){sent++, 0};
        assert_int_equal(ring_publish(&ring), sent * record_bytes > RING_BYTES / 2);
    }
    assert_int_equal(sent, RING_BYTES / record_bytes);
    uint64_t received = 0;
    ring_drain(&ring, ring_end(&ring), expect_next, &received);
    assert_int_equal(received, sent);
    assert_non_null(ring_reserve(&ring, RING_BYTES / 4));
}

/* Returns how many look-ups gave another key's object. */
static void *fill_cache(void *cache) {
    uintptr_t wrong = 0;
    for (uint64_t number = 0;; number++) {
        uint64_t key = hash_word(number, 1);
        uint64_t *object = cache_find(cache, key);
        if (!object && (object = cache_allocate(cache, sizeof *object))) {
            *object = number;
            object = cache_keep(cache, key, object);
        }
        if (!object)
            return (void *)wrong;
        wrong += *object != number;
    }
}

static void threads_that_share_a_cache_fill_it_and_stop(void **state) {
    (void)state;
    struct cache *cache = cache_create(4 * MIB);
    if (!cache)
        abort();
    assert_false(cache_is_filling(cache));
    pthread_t threads[4];
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, fill_cache, cache), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
    assert_true(cache_is_filling(cache));
    assert_int_equal(*(uint64_t *)cache_find(cache, hash_word(1000, 1)), 1000);
    assert_null(cache_find(cache, hash_word(UINT32_MAX, 1)));
    cache_destroy(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_of_any_size_cross_threads_whole_and_in_order),
        cmocka_unit_test(a_full_ring_refuses_and_loses_nothing),
        cmocka_unit_test(threads_that_share_a_cache_fill_it_and_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
