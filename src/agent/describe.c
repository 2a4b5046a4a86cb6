#include "agent/describe.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/complaints.h"
#include "agent/exhaustion.h"
#include "base/memory.h"
#include "jvm/features.h"
#include "os/clock.h"
#include "profile/schema.h"
#include "sample/budget.h"
#include "sample/stack.h"

static void set_number(struct profile *profile, const char *key, int64_t value) {
    profile_set_fact(profile, key, "%" PRId64, value);
}

static void set_period(struct profile *profile, const char *type, const char *unit, int64_t period,
                       const char *default_column) {
    profile->period_type.type = profile_add_string(profile, type);
    profile->period_type.unit = profile_add_string(profile, unit);
    profile->period = period;
    profile->default_column = profile_find_column(profile, default_column);
}

static int64_t column_sum(const struct profile *profile, const char *name) {
    int column = profile_find_column(profile, name);
    int64_t sum = 0;
    for (uint32_t i = 0; column >= 0 && i < profile_sample_count(profile); i++)
        sum += profile_values(profile, i)[column];
    return sum;
}

static void describe_allocation(struct profile *profile, const struct options *options) {
    static const char *const stack_names[] = {
        [STACK_OWN] = "fast", [STACK_JVMTI] = "jvmti", [STACK_BOTH] = "verify"};
    if (features.walker && !stack_walker_is_trusted())
        profile_add_note(profile, "our stacks disagreed with JVMTI's, so JVMTI took over");
    profile_set_fact(profile, FACT_STACKS, "%s", stack_names[stack_current_method()]);
    profile_set_fact(profile, FACT_GAPS, "%s", features.own_gaps ? "own" : "jvm");
    int64_t interval_bytes = (int64_t)options->alloc_interval_bytes;
    if (budget_longest_interval_bytes() > options->alloc_interval_bytes) {
        set_number(profile, FACT_STRETCHED_BYTES, (int64_t)budget_interval_bytes());
        int64_t samples = column_sum(profile, COLUMN_ALLOC_SAMPLES);
        int64_t mean_bytes = samples ? column_sum(profile, COLUMN_ALLOC_SPACE) / samples : 0;
        /* An object larger than the interval is still one sample. */
        interval_bytes =
            MIN(MAX(interval_bytes, mean_bytes), (int64_t)budget_longest_interval_bytes());
    }
    set_number(profile, FACT_ALLOC_INTERVAL_BYTES, interval_bytes);
    set_period(profile, "space", "bytes", interval_bytes, COLUMN_ALLOC_SPACE);
}

static int64_t nanos_of(struct timeval time) {
    return time.tv_sec * NANOS_PER_SECOND + time.tv_usec * 1000;
}

void origin_init(struct origin *origin, const struct options *options,
                 const struct jvm_identity *jvm, struct totals_contents contents, bool is_launch) {
    struct rusage usage = {0};
    if (!is_launch)
        getrusage(RUSAGE_SELF, &usage);
    /* At launch the counters include the JVM's start, which ran on the calling thread. */
    int64_t earlier_nanos = is_launch ? clock_nanos(CLOCK_THREAD_CPUTIME_ID) : 0;
    *origin = (struct origin){
        .options = options,
        .jvm = jvm,
        .contents = contents,
        .start_unix_nanos = clock_nanos(CLOCK_REALTIME) - earlier_nanos,
        .start_nanos = clock_nanos(CLOCK_MONOTONIC) - earlier_nanos,
        .user_nanos = nanos_of(usage.ru_utime),
        .system_nanos = nanos_of(usage.ru_stime),
    };
}

void origin_read_cgroup(struct origin *origin) {
    if (origin->contents.cpu)
        cgroup_read_cpu("", &origin->cgroup);
}

static void describe_cpu(struct profile *profile, const struct origin *origin) {
    set_number(profile, FACT_CPU_INTERVAL_NANOS, origin->options->cpu_nanos);
    set_period(profile, "cpu", "nanoseconds", origin->options->cpu_nanos, COLUMN_CPU);
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0) {
        set_number(profile, FACT_USER_NANOS, nanos_of(usage.ru_utime) - origin->user_nanos);
        set_number(profile, FACT_SYSTEM_NANOS, nanos_of(usage.ru_stime) - origin->system_nanos);
    }
    struct cgroup_cpu now;
    if (!cgroup_read_cpu("", &now))
        return;
    const struct cgroup_cpu *start = &origin->cgroup;
    set_number(profile, FACT_CPU_LIMIT_MILLICORES, now.limit_millicores);
    set_number(profile, FACT_CPU_PERIODS, MAX(now.periods - start->periods, 0));
    set_number(profile, FACT_THROTTLED_PERIODS,
               MAX(now.throttled_periods - start->throttled_periods, 0));
    set_number(profile, FACT_THROTTLED_NANOS, MAX(now.throttled_nanos - start->throttled_nanos, 0));
}

void describe_recording(struct profile *profile, const struct origin *origin, const char *end) {
    const struct jvm_identity *jvm = origin->jvm;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    profile->start_unix_nanos = origin->start_unix_nanos;
    profile->duration_nanos = clock_nanos(CLOCK_MONOTONIC) - origin->start_nanos;
    set_number(profile, FACT_FORMAT, RECORDING_FORMAT_VERSION);
    profile_set_fact(profile, FACT_VERSION, "%s", JTALLY_VERSION);
    profile_set_fact(profile, FACT_RUN, "%016" PRIx64,
                     hash_word(hash_word(origin->start_unix_nanos, 0), origin->start_nanos));
    profile_set_fact(profile, FACT_HOST, "%s", host);
    set_number(profile, FACT_PID, getpid());
    profile_set_fact(profile, FACT_MAIN, "%s", jvm->main);
    profile_set_fact(profile, FACT_JVM, "%s", jvm->name);
    if (jvm->collector)
        profile_set_fact(profile, FACT_GC, "%s", jvm->collector);
    if (jvm->max_heap_bytes)
        set_number(profile, FACT_MAX_HEAP_BYTES, (int64_t)jvm->max_heap_bytes);
    set_number(profile, FACT_FAILED_WRITES, origin->failed_writes);
    set_number(profile, FACT_MEMORY_BYTES, (int64_t)memory_held_bytes());
    set_number(profile, FACT_MEMORY_PEAK_BYTES, (int64_t)memory_peak_bytes());
    set_number(profile, FACT_MEMORY_CAP_BYTES, (int64_t)origin->options->memory_bytes);
    profile_set_fact(profile, FACT_END, "%s", end);
    if (origin->contents.cpu)
        describe_cpu(profile, origin);
    if (origin->contents.allocation)
        describe_allocation(profile, origin->options);
    if (origin->options->threads.size)
        profile_add_note(profile, "threads= chose which threads to sample; exact totals cover all");
    exhaustion_describe(profile);
    complaints_add_notes(profile);
}
