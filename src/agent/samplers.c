#include "agent/samplers.h"

#include <stdio.h>

#include "agent/complaints.h"
#include "agent/runtime.h"
#include "base/memory.h"
#include "control/selectors.h"
#include "jvm/collections.h"
#include "jvm/events.h"
#include "jvm/vmstructs.h"
#include "os/clock.h"
#include "sample/alloc.h"
#include "sample/budget.h"
#include "sample/clocks.h"
#include "sample/cpu.h"
#include "sample/labels.h"
#include "sample/scope_pool.h"
#include "sample/stack.h"
#include "sample/strands.h"

#define SCOPES_SHARE_OF_MEMORY 4

static void set_patterns(struct samplers *samplers, const struct options *options) {
    bool can_match_virtual = false;
    for (size_t i = 0; i < BUFFER_COUNT(&options->threads, char *); i++) {
        const char *text = BUFFER_ITEMS(&options->threads, char *)[i];
        struct thread_selector selector;
        struct error error;
        char *glob = selector_parse_threads(text, &selector, &error)
                         ? memory_copy_string(text + selector.glob_start)
                         : NULL;
        if (!glob)
            continue;
        glob[selector.glob_length] = '\0';
        can_match_virtual |= selector.glob_length > 0;
        struct thread_pattern pattern = {glob, selector.leaves_out, selector.interval_bytes};
        buffer_append(&samplers->patterns, &pattern, sizeof pattern);
    }
    choice_set_patterns(samplers->patterns.data,
                        BUFFER_COUNT(&samplers->patterns, struct thread_pattern));
    if (can_match_virtual)
        strands_follow_virtual_threads(runtime.jvmti);
}

static void set_accounts(const struct options *options) {
    char names[MAX_ACCOUNT_KEYS][LABEL_KEY_BYTES];
    struct account_key keys[MAX_ACCOUNT_KEYS];
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&options->accounts, char *); i++) {
        const char *text = BUFFER_ITEMS(&options->accounts, char *)[i];
        struct account_selector selector;
        struct error error;
        if (count == MAX_ACCOUNT_KEYS) {
            error_set(&error, "only the first %d account options count", MAX_ACCOUNT_KEYS);
            complain(error.message);
            break;
        }
        if (!selector_parse_account(text, &selector, &error))
            continue;
        snprintf(names[count], sizeof names[count], "%.*s", (int)selector.key_length, text);
        keys[count] = (struct account_key){names[count], selector.max_values};
        count++;
    }
    accounts_lock();
    accounts_configure(keys, count);
    accounts_unlock();
}

static void prepare_thread(struct thread_record *record, JNIEnv *jni, void *unused) {
    (void)unused;
    thread_refresh_name(record, jni);
    strands_rematch(record, jni);
    if (runtime.samples_cpu)
        clocks_announce(record);
}

static void expect_thread(struct thread_record *record, JNIEnv *jni, void *unused) {
    (void)jni, (void)unused;
    alloc_expect(record);
}

static bool acquire_sampler(JNIEnv *jni) {
    struct error error;
    if (alloc_acquire_sampler(runtime.jvmti, jni, &runtime.callbacks, complain, &error))
        return true;
    error_prefix(&error, "allocation is not sampled");
    complain(error.message);
    return false;
}

/* A checked IsSameObject marks the object. A busy concurrent collector is mostly marking while we
 * look, so garbage would stay, and pass for a leak. */
static bool can_follow_objects(void) {
    if (!collections.is_concurrent || !vmstructs_flag_is_on("CheckJNICalls"))
        return true;
    complain("there is no live heap, as -Xcheck:jni would make this collector keep garbage");
    return false;
}

static void prepare_cpu(void) {
    static bool knows_stubs;
    /* Without this, compiled code is described only at safepoints. */
    vmstructs_turn_on_flag("DebugNonSafepoints");
    if (features.walker && !knows_stubs) {
        events_switch(runtime.jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, true);
        (*runtime.jvmti)->GenerateEvents(runtime.jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
        knows_stubs = true;
    }
    runtime.samples_cpu = true;
}

void samplers_prepare(struct samplers *samplers, const struct options *options, JNIEnv *jni,
                      bool is_launch) {
    static const enum stack_method stack_methods[] = {
        [STACKS_FAST] = STACK_OWN, [STACKS_JVMTI] = STACK_JVMTI, [STACKS_VERIFY] = STACK_BOTH};
    samplers->contents = (struct totals_contents){
        .allocation = options->alloc != ALLOC_OFF && acquire_sampler(jni),
        .exact_allocation = features.thread_counters,
        .cpu = options->cpu_nanos > 0,
        .accounts = options->accounts.size > 0,
    };
    samplers->contents.live =
        samplers->contents.allocation && options->live == LIVE_ON && can_follow_objects();
    stack_configure(stack_methods[options->stacks]);
    scope_pool_set_limit(options->memory_bytes / SCOPES_SHARE_OF_MEMORY);
    set_patterns(samplers, options);
    set_accounts(options);
    if (samplers->contents.cpu)
        prepare_cpu();
    threads_for_each(jni, prepare_thread, NULL);
    samplers->process_nanos_at_start = clock_nanos(CLOCK_PROCESS_CPUTIME_ID);
    /* In this order, a thread that ends in between brings no earlier CPU time with it. */
    if (samplers->contents.cpu)
        clocks_begin_totals(!is_launch);
    threads_begin_totals(!is_launch);
    if (samplers->contents.allocation)
        threads_for_each(jni, expect_thread, NULL);
}

static void begin_thread(struct thread_record *record, JNIEnv *jni, void *unused) {
    (void)unused;
    alloc_begin(record, jni);
}

void samplers_start(const struct samplers *samplers, const struct options *options, JNIEnv *jni) {
    /* When the JVM draws the gaps, we cannot know which interval a sample was drawn with. */
    bool stretches =
        samplers->contents.allocation && options->alloc == ALLOC_AUTO && features.own_gaps;
    budget_start(stretches ? options->budget_millionths / 1e6 : 0, options->alloc_interval_bytes);
    if (samplers->contents.allocation) {
        alloc_set_interval(runtime.jvmti, (int64_t)options->alloc_interval_bytes);
        threads_for_each(jni, begin_thread, NULL);
    }
    struct error error;
    if (samplers->contents.cpu && !cpu_start(options->cpu_nanos, complain, &error)) {
        error_prefix(&error, "CPU time is counted but not sampled");
        complain(error.message);
    }
}

void samplers_stop(struct samplers *samplers, JNIEnv *jni) {
    runtime.samples_cpu = false;
    alloc_set_interval(runtime.jvmti, CHOICE_LEFT_OUT);
    if (jni && samplers->contents.allocation)
        alloc_release_sampler(runtime.jvmti);
    choice_set_patterns(NULL, 0);
    struct thread_pattern *patterns = samplers->patterns.data;
    for (size_t i = 0; i < BUFFER_COUNT(&samplers->patterns, *patterns); i++)
        memory_free((void *)patterns[i].glob);
    buffer_deinit(&samplers->patterns);
}
