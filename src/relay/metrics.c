#include "relay/metrics.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "os/clock.h"
#include "profile/schema.h"

#define PREFIX "jtally_"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* By Prometheus's conventions, a name tells the type and the unit. */
static void put_header(struct buffer *text, const char *name, const char *help) {
    buffer_printf(text, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

static void put_escaped(struct buffer *text, const char *value) {
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_append_string(text, "\\");
        buffer_append(text, *value == '\n' ? "n" : value, 1);
    }
}

/* `labels` has a key and then a value for each. Seconds are given in nanoseconds. */
static void put_value(struct buffer *text, const char *name, const char *const *labels,
                      size_t label_count, int64_t value) {
    buffer_printf(text, PREFIX "%s", name);
    for (size_t i = 0; i < label_count; i++) {
        buffer_printf(text, "%s%s=\"", i ? "," : "{", labels[2 * i]);
        put_escaped(text, labels[2 * i + 1]);
        buffer_append_string(text, i + 1 < label_count ? "\"" : "\"}");
    }
    if (strstr(name, "_seconds"))
        buffer_printf(text, " %" PRId64 ".%09" PRId64 "\n", value / NANOS_PER_SECOND,
                      value % NANOS_PER_SECOND);
    else
        buffer_printf(text, " %" PRId64 "\n", value);
}

static void put_single(struct buffer *text, const char *name, const char *help, int64_t value) {
    put_header(text, name, help);
    put_value(text, name, NULL, 0, value);
}

static void put_roster(struct buffer *text, const char *name, const char *help,
                       const struct roster *roster, const char *const keys[2], size_t value_index) {
    const char *names[2];
    const struct series *series;
    for (size_t i = 0; (series = roster_at(roster, i, names)); i++) {
        if (i == 0)
            put_header(text, name, help);
        if (series->values[value_index]) /* Most of the JVM's own threads never allocate. */
            put_value(text, name, (const char *[]){keys[0], names[0], keys[1], names[1]}, 2,
                      series->values[value_index]);
    }
}

static void put_counters(struct buffer *text, const struct counters *counters) {
    static const char *const thread_keys[] = {LABEL_POOL, LABEL_ACTIVITY};
    static const char *const account_keys[] = {"key", "value"};
    if (counters->has_bytes)
        put_roster(text, "allocated_bytes_total", "Exact bytes allocated on the Java heap.",
                   &counters->threads, thread_keys, COUNTER_BYTES);
    if (counters->has_cpu)
        put_roster(text, "cpu_seconds_total", "Exact CPU time of threads.", &counters->threads,
                   thread_keys, COUNTER_CPU_NANOS);
    put_roster(text, "account_allocated_bytes_total", "Exact bytes allocated in scopes.",
               &counters->accounts, account_keys, COUNTER_BYTES);
    put_roster(text, "account_cpu_seconds_total", "Exact CPU time in scopes.", &counters->accounts,
               account_keys, COUNTER_CPU_NANOS);
    put_roster(text, "account_scopes_total", "Scopes with the label.", &counters->accounts,
               account_keys, COUNTER_SCOPES);
}

static void put_facts(struct buffer *text, const struct roster *facts) {
    const char *names[2];
    const struct series *series;
    for (size_t i = 0; (series = roster_at(facts, i, names)); i++) {
        const char *key = names[0];
        const char *unit = strstr(key, "_nanos");
        char name[128], help[128];
        snprintf(name, sizeof name, "%.*s%s_total",
                 (int)(unit ? (size_t)(unit - key) : strlen(key)), key, unit ? "_seconds" : "");
        snprintf(help, sizeof help, "The recording's " FACT_COUNT_PREFIX "%s.", key);
        if (!key[strspn(key, NAME_CHARACTERS)])
            put_single(text, name, help, series->values[0]);
    }
}

static void put_pushes(struct buffer *text, struct pusher *pusher) {
    static const char *const reasons[DROP_REASON_COUNT] = {
        [DROP_FULL] = "full", [DROP_EXPIRED] = "expired", [DROP_REJECTED] = "rejected"};
    struct outbox_counts counts = outbox_count(&pusher->outbox);
    put_single(text, "push_delivered_total", "Profiles that the server took.", counts.delivered);
    put_single(text, "push_failures_total", "Attempts that failed.", counts.failed_attempts);
    put_single(text, "push_folded_total", "Profiles folded to fit the server's limits.",
               pusher->folded_count);
    put_single(text, "push_queued", "Profiles that wait for the server.", counts.queued);
    put_single(text, "push_queued_bytes", "The memory that they take.", counts.queued_bytes);
    put_header(text, "push_dropped_total", "Profiles given up.");
    for (size_t i = 0; i < DROP_REASON_COUNT; i++)
        put_value(text, "push_dropped_total", (const char *[]){"reason", reasons[i]}, 1,
                  counts.dropped[i]);
}

void metrics_write(const struct ledger *ledger, struct pusher *pusher, struct buffer *text) {
    put_counters(text, &ledger->counters);
    if (ledger->is_recorded[MEASURE_INUSE])
        put_single(text, "live_bytes", "Estimate of the heap in use after the last collection.",
                   measure_total_weight(&ledger->inuse));
    put_facts(text, &ledger->counters.facts);
    put_single(text, "agent_memory_bytes", "Memory that the agent holds.",
               ledger->agent_memory_bytes);
    put_single(text, "agent_snapshot_seconds_total", "The agent's CPU time in answering the relay.",
               ledger->snapshot_nanos);
    put_single(text, "relay_cpu_seconds_total", "The relay's CPU time.",
               clock_nanos(CLOCK_PROCESS_CPUTIME_ID));
    put_single(text, "relay_memory_bytes", "Memory that the relay holds for profiles.",
               (int64_t)memory_held_bytes());
    put_single(text, "relay_folded_bytes_total",
               "Allocation that the heap profile has under a folded stack.",
               ledger->lifetime.sums.folded_weight);
    if (pusher)
        put_pushes(text, pusher);
}
