/* The structures that threads share, each under several at once. `make fuzz` also runs this under
 * ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/random.h"
#include "jvm/features.h"
#include "sample/labels.h"
#include "sample/lanes.h"
#include "sample/scope_pool.h"

#define WORKERS 6
#define ROUNDS 5000
#define DEPTH 16

/* These copy plain bytes and then check a sequence number, discarding what was torn. The sanitizer
 * knows no such lock, so the tests check that nothing torn gets out instead. And the JVM
 * orders none of its own writes for us, which jvm/peek.h reads a word at a time. */
EXPORTED const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
    return "race:^copy_label$\nrace:^label_is_current$\nrace:^read_frame$\n"
           "race:^thread_copy_name$\nrace:^peek_word$\n";
}

/* cmocka's assertions are for the main thread alone. */
static _Atomic unsigned faults;
static _Atomic unsigned working;

static void start_workers(pthread_t *threads, void *(*work)(void *number)) {
    faults = 0;
    working = WORKERS;
    for (uintptr_t i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, (void *)i), 0);
}

static void join_workers(const pthread_t *threads) {
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(faults, 0);
}

static const char *const frame_names[] = {"a", "b", "c", "d"};

static uint64_t hash_site(uint64_t hash, const struct site *site) {
    return hash_word(hash, (uint64_t)site->frames[0].function->text[0]);
}

static bool send_random_stack(struct lane *lane, uint64_t *seed, const char *name) {
    static struct thread_record no_scopes = {.strand = &no_scopes.platform};
    struct trail *trail = &lane->trail;
    trail_begin(trail);
    for (uint64_t bits = random_next(seed) >> random_next(seed) % 16 * 4 >> 32 | 1; bits;
         bits >>= 2)
        if (!trail_push_site(trail, site_of_name(trail->cache, frame_names[bits % 4])))
            return false;
    trail_finish(trail, 0);
    struct record header = {.interval_bytes = (uint64_t)name[0]};
    for (uint32_t i = 0; i < trail->count; i++)
        header.size = hash_site(header.size, trail->steps[i].site);
    bool is_sent =
        lane_send(lane, &header, &no_scopes, (struct lane_name){name, (uint64_t)name[0]});
    if (!is_sent)
        trail_forget(trail);
    return is_sent;
}

static void *send_stacks(void *number) {
    uint64_t seed = (uintptr_t)number;
    uint32_t preferred = 0;
    const char name[] = {(char)('A' + seed), '\0'};
    for (int sent = 0; sent < ROUNDS;) {
        struct lane *lane = lane_acquire(&preferred);
        bool is_sent = lane && send_random_stack(lane, &seed, name);
        if (lane)
            lane_release(lane);
        sent += is_sent;
        if (!is_sent || sent % 64 == 0)
            sched_yield();
    }
    working--;
    return NULL;
}

struct receiver {
    uint64_t hashes[DEPTH + 1]; /* of the lane's last stack, by depth */
    char name;
    int *counts;
};

static void receive_stack(void *context, const void *bytes) {
    struct receiver *receiver = context;
    const struct record *record = bytes;
    uint64_t *hash = &receiver->hashes[record->shared_count];
    for (uint32_t i = 0; i < record->added_count; i++, hash++)
        hash[1] = hash_site(hash[0], record->added[i]);
    assert_int_equal(*hash, record->size);
    if (record->context_bytes)
        receiver->name = record_context(record)[0];
    assert_int_equal(receiver->name, record->interval_bytes);
    receiver->counts[record->interval_bytes - 'A']++;
}

static void drain_lanes(struct receiver *receivers) {
    for (uint32_t i = 0; i < lanes.count; i++)
        ring_drain(&lanes.all[i].ring, ring_end(&lanes.all[i].ring), receive_stack, &receivers[i]);
}

static void every_stack_arrives_while_caches_are_retired(void **state) {
    (void)state;
    int counts[WORKERS] = {0};
    struct receiver receivers[MAX_LANES];
    for (size_t i = 0; i < MAX_LANES; i++)
        receivers[i] = (struct receiver){.counts = counts};
    struct error error;
    assert_true(lanes_open(DEPTH, 0, cache_create(16 * KIB), &error));
    pthread_t threads[WORKERS];
    start_workers(threads, send_stacks);
    while (working) {
        struct cache *old = atomic_exchange(&lanes.cache, cache_create(16 * KIB));
        struct lanes_wait wait;
        for (lanes_wait_begin(&wait); !lanes_wait_is_over(&wait);)
            sched_yield();
        drain_lanes(receivers);
        cache_destroy(old);
        sched_yield();
    }
    assert_true(lanes_close());
    drain_lanes(receivers);
    join_workers(threads);
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(counts[i], ROUNDS);
    lanes_free_storage();
    cache_destroy(lanes.cache);
}

/* As much of a JVM's thread as the records read: a JNIEnv, a counter, and zeroes. */
struct vm_thread {
    JNIEnv jni;
    _Atomic uint64_t allocated_bytes;
    uint64_t zero;
    const char *name;
};

static jobject JNICALL same_object(JNIEnv *jni, jobject object) {
    (void)jni;
    return object;
}

static void JNICALL forget_object(JNIEnv *jni, jobject object) {
    (void)jni, (void)object;
}

static jobject JNICALL get_name(JNIEnv *jni, jobject thread, jfieldID field) {
    (void)jni, (void)field;
    return (jobject)((struct vm_thread *)thread)->name;
}

static jsize JNICALL get_length(JNIEnv *jni, jstring string) {
    (void)jni;
    return (jsize)strlen((const char *)string);
}

static void JNICALL get_text(JNIEnv *jni, jstring string, jsize start, jsize length, char *text) {
    (void)jni;
    memcpy(text, (const char *)string + start, length);
}

static const struct JNINativeInterface_ jni_functions = {
    .NewGlobalRef = same_object,
    .DeleteGlobalRef = forget_object,
    .DeleteLocalRef = forget_object,
    .GetObjectField = get_name,
    .GetStringLength = get_length,
    .GetStringUTFRegion = get_text,
};

static const char *const thread_names[] = {"short",
                                           "a-much-longer-name-that-takes-a-while-to-copy"};

static int pretend_to_be_a_jvm(void **state) {
    (void)state;
    layout.thread.allocated_bytes = offsetof(struct vm_thread, allocated_bytes);
    layout.thread.tlab_start = layout.thread.tlab_top = layout.thread.os_thread =
        layout.thread.stack_base = offsetof(struct vm_thread, zero);
    features.thread_counters = true;
    features.thread_name = (jfieldID)thread_names;
    return 0;
}

static struct thread_record *start_thread(struct vm_thread *thread) {
    *thread = (struct vm_thread){&jni_functions, .name = thread_names[0]};
    return threads_on_start(&thread->jni, (jthread)thread);
}

static void *live_short_lives(void *unused) {
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct vm_thread thread;
        struct thread_record *self = start_thread(&thread);
        for (int i = 0; i < 10; i++) {
            thread.allocated_bytes += 8;
            thread_count_add(self, THREAD_ALLOC_EVENTS, 1);
            thread.name = thread_names[i % 2];
            thread_refresh_name(self, &thread.jni);
        }
        threads_on_end(&thread.jni, scope_pool_return_spares);
    }
    working--;
    return unused;
}

static bool is_thread_name(const char *name) {
    return strcmp(name, thread_names[0]) == 0 || strcmp(name, thread_names[1]) == 0;
}

static void add_thread(void *context, const struct thread_totals *totals) {
    struct thread_totals *sum = context;
    faults += !is_thread_name(totals->name);
    sum->allocated_bytes += totals->allocated_bytes;
    sum->counts[THREAD_ALLOC_EVENTS] += totals->counts[THREAD_ALLOC_EVENTS];
}

static void check_name(struct thread_record *record, JNIEnv *jni, void *context) {
    (void)jni, (void)context;
    char name[THREAD_NAME_BYTES];
    faults += thread_copy_name(record, name) && !is_thread_name(name);
}

static void threads_that_come_and_go_are_counted_once(void **state) {
    (void)state;
    size_t held_before = memory_held_bytes();
    threads_begin_totals(false);
    pthread_t threads[WORKERS];
    start_workers(threads, live_short_lives);
    struct thread_totals reaped = {0};
    for (int64_t seen_bytes = 0; working; sched_yield()) {
        threads_reap(add_thread, &reaped);
        threads_for_each(NULL, check_name, NULL);
        struct thread_totals all = reaped;
        threads_visit(false, add_thread, &all);
        faults += all.allocated_bytes < seen_bytes;
        seen_bytes = all.allocated_bytes;
    }
    join_workers(threads);
    threads_reap(add_thread, &reaped);
    threads_end_totals();
    assert_int_equal(reaped.allocated_bytes, WORKERS * ROUNDS * 8);
    assert_int_equal(reaped.counts[THREAD_ALLOC_EVENTS], WORKERS * ROUNDS);
    assert_int_equal(memory_held_bytes(), held_before);
}

#define NESTED 12 /* more than a thread keeps spare, so frames pass between threads */
static _Atomic int64_t open_handles[WORKERS];

/* All workers fight over one slot. */
static int64_t open_scope(struct thread_record *self, const char *key, const char *value) {
    int64_t handle;
    do
        handle = scopes_open(self, label_define(0, key, value), 0);
    while (handle == SCOPE_STALE_LABEL);
    char labels[SCOPE_LABELS_BYTES];
    scopes_copy_labels(thread_strand(self), labels);
    faults += strcmp(labels, key) != 0 || strcmp(labels + strlen(key) + 1, value) != 0;
    return handle;
}

static void *open_scopes(void *number) {
    struct vm_thread thread;
    struct thread_record *self = start_thread(&thread);
    char value[80] = "";
    memset(value, 'A' + (int)(uintptr_t)number, 1 + 15 * (uintptr_t)number);
    for (int round = 0; round < ROUNDS / NESTED; round++) {
        int64_t outermost = open_scope(self, "tenant", value);
        open_handles[(uintptr_t)number] = outermost;
        for (int depth = 0; depth < NESTED; depth++) {
            open_scope(self, depth % 2 ? "tenant" : "path", value);
            thread.allocated_bytes += 8;
        }
        scopes_pause(self);
        thread.allocated_bytes += 1000;
        scopes_resume(self);
        faults += scopes_close(self, outermost).bytes != NESTED * 8;
    }
    threads_on_end(&thread.jni, scope_pool_return_spares);
    working--;
    return NULL;
}

static void note_account(void *bytes, const char *key, const char *value,
                         struct account_totals totals) {
    (void)key;
    ((int64_t *)bytes)[value[0] - 'A'] = totals.bytes;
}

static void scopes_bill_each_byte_once_while_they_are_read(void **state) {
    (void)state;
    accounts_lock();
    accounts_configure(&(struct account_key){"tenant", WORKERS}, 1);
    accounts_unlock();
    pthread_t threads[WORKERS];
    start_workers(threads, open_scopes);
    int64_t billed[WORKERS] = {0};
    for (size_t turn = 0; working; turn++, sched_yield()) {
        scopes_visit_accounts(note_account, billed);
        int64_t bytes = scopes_read(open_handles[turn % WORKERS], false);
        faults += bytes < -1 || bytes > NESTED * 8;
    }
    join_workers(threads);
    scopes_visit_accounts(note_account, billed);
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(billed[i], ROUNDS / NESTED * NESTED * 8);
    assert_int_equal(scopes_uncounted(), 0);
    assert_in_range(scope_pool_count(), NESTED, WORKERS * 2 * NESTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stack_arrives_while_caches_are_retired),
        cmocka_unit_test(threads_that_come_and_go_are_counted_once),
        cmocka_unit_test(scopes_bill_each_byte_once_while_they_are_read),
    };
    return cmocka_run_group_tests(tests, pretend_to_be_a_jvm, NULL);
}
