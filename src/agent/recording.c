#include "agent/recording.h"

#include <stdlib.h>
#include <string.h>

#include "agent/complaints.h"
#include "agent/live_watch.h"
#include "agent/relay.h"
#include "agent/runtime.h"
#include "base/memory.h"
#include "control/owner.h"
#include "control/protocol.h"
#include "os/clock.h"
#include "os/worker.h"
#include "profile/schema.h"

#define OWNER_POLL_NANOS (100 * NANOS_PER_MILLI)
/* Every lane needs room for the deepest stack, and the cache for its names. */
#define MEMORY_BYTES_PER_FRAME (2 * KIB)
#define NEVER_NANOS (INT64_MAX / 2)
/* Long for any disk that works, and short of the 30 s that orchestrators allow after SIGTERM. */
#define LAST_WRITE_NANOS (20 * NANOS_PER_SECOND)

/* Held while a snapshot is taken and written, which also keeps that to one at a time. */
static pthread_mutex_t write_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct recording *) current;
static void (*_Atomic end_listener)(const struct profile *profile);

/* Never held for long, so that nobody waits on a disk without a limit. */
static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_progressed = PTHREAD_COND_INITIALIZER;
static bool is_under_way;  /* from the start to the end of the writer's thread */
static bool has_delivered; /* its last files, and its last push */
static unsigned ended_count;
static struct bell writer_bell;
static _Atomic bool must_finish, has_files;
static const char *wanted_end; /* of the flush that was last asked for */
static uint64_t flushes_wanted, flushes_done;
static _Atomic bool is_exiting;

bool recording_is_disabled(void) {
    const char *disable = getenv("JTALLY_DISABLE");
    return disable && disable[0] && strcmp(disable, "0") != 0;
}

struct recording *recording_create(struct options *options, enum file_choice choice,
                                   struct error *error) {
    struct recording *recording = memory_allocate(sizeof *recording);
    if (!recording) {
        options_deinit(options);
        error_out_of_memory(error);
        return NULL;
    }
    recording->options = *options;
    recording->output = output_create(&recording->options, choice, error);
    if (recording->output)
        return recording;
    recording_destroy(recording);
    return NULL;
}

struct recording *recording_parse(const char *text, enum file_choice choice, struct error *error) {
    struct options options;
    options_init(&options);
    if (options_parse(&options, text, error))
        return recording_create(&options, choice, error);
    options_deinit(&options);
    return NULL;
}

void recording_destroy(struct recording *recording) {
    output_destroy(recording->output);
    options_deinit(&recording->options);
    memory_free(recording);
}

bool recording_is_running(void) {
    return current != NULL;
}

static bool take_snapshot(struct recording *recording, const char *end, bool is_reworked,
                          struct profile *snapshot, struct error *error) {
    return periods_snapshot(&recording->periods, recording->periods.base, NULL, end, is_reworked,
                            snapshot, error);
}

bool recording_visit(recording_visitor *visit, void *context, struct error *error) {
    struct timespec deadline = clock_deadline(LAST_WRITE_NANOS);
    if (pthread_mutex_timedlock(&write_lock, &deadline) != 0)
        return error_set(error, "the agent is stuck writing a file; check the JVM's disk");
    bool is_done =
        current ? visit(current, context, error) : error_set(error, "jtally is not recording");
    if (current)
        collector_end_snapshots(current->collector);
    pthread_mutex_unlock(&write_lock);
    return is_done;
}

static bool dump(struct recording *recording, void *path, struct error *error) {
    struct profile snapshot = {0};
    bool is_written = take_snapshot(recording, "flush", !series_is_pprof(path), &snapshot, error) &&
                      output_write_once(recording->output, path, &snapshot, error);
    profile_deinit(&snapshot);
    return is_written;
}

bool recording_dump(const char *path, struct error *error) {
    return recording_visit(dump, (void *)path, error);
}

void recording_set_end_listener(void (*listener)(const struct profile *profile)) {
    end_listener = listener;
}

bool recording_has_files(void) {
    return has_files;
}

void recording_flush(const char *end, int64_t patience_nanos) {
    struct timespec deadline = clock_deadline(patience_nanos);
    pthread_mutex_lock(&state_lock);
    if (is_under_way && has_files) {
        wanted_end = end;
        uint64_t ticket = ++flushes_wanted;
        bell_ring(&writer_bell);
        while (flushes_done < ticket &&
               pthread_cond_timedwait(&has_progressed, &state_lock, &deadline) == 0)
            continue;
    }
    pthread_mutex_unlock(&state_lock);
}

static void write_files(struct recording *recording, const char *end) {
    pthread_mutex_lock(&write_lock);
    recording->origin.failed_writes +=
        output_write(recording->output, &recording->periods, end, complain);
    collector_end_snapshots(recording->collector);
    pthread_mutex_unlock(&write_lock);
}

static void write_wanted_files(struct recording *recording) {
    pthread_mutex_lock(&state_lock);
    uint64_t ticket = flushes_wanted;
    const char *end = flushes_done < ticket ? wanted_end : NULL;
    pthread_mutex_unlock(&state_lock);
    if (!end)
        return;
    write_files(recording, end);
    pthread_mutex_lock(&state_lock);
    flushes_done = ticket;
    pthread_cond_broadcast(&has_progressed);
    pthread_mutex_unlock(&state_lock);
}

/* Periods keep to their grid, but after a stall none is much shorter than the others. */
static int64_t next_loop_nanos(int64_t due_nanos, int64_t loop_nanos) {
    int64_t late_nanos = clock_nanos(CLOCK_MONOTONIC) - due_nanos;
    return due_nanos + (1 + (late_nanos + loop_nanos / 2) / loop_nanos) * loop_nanos;
}

static void flush_until_the_end(struct recording *recording) {
    const struct options *options = &recording->options;
    int64_t flush_nanos = options->flush_nanos && has_files ? options->flush_nanos : NEVER_NANOS;
    int64_t loop_nanos = options->loop_nanos && has_files ? options->loop_nanos : NEVER_NANOS;
    int64_t flush_due_nanos = recording->origin.start_nanos + flush_nanos;
    int64_t loop_due_nanos = recording->origin.start_nanos + loop_nanos;
    output_prune(recording->output, complain);
    while (!must_finish && owner_is_present(options)) {
        write_wanted_files(recording);
        int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
        if (now_nanos >= MIN(flush_due_nanos, loop_due_nanos)) {
            bool ends_period = now_nanos >= loop_due_nanos;
            write_files(recording, ends_period ? END_LOOP : "flush");
            output_prune(recording->output, complain);
            if (ends_period)
                loop_due_nanos = next_loop_nanos(loop_due_nanos, loop_nanos);
            /* Counted from the snapshot, though a slow write still leaves a pause. */
            flush_due_nanos =
                MAX(now_nanos + flush_nanos, clock_nanos(CLOCK_MONOTONIC) + flush_nanos / 2);
        }
        int64_t wait_nanos = MIN(flush_due_nanos, loop_due_nanos) - clock_nanos(CLOCK_MONOTONIC);
        bell_wait(&writer_bell,
                  options->owner_folder ? MIN(wait_nanos, OWNER_POLL_NANOS) : wait_nanos);
    }
}

static void write_last_files(struct recording *recording) {
    pthread_mutex_lock(&write_lock);
    current = NULL;
    collector_finish(recording->collector);
    if (end_listener) {
        struct profile profile;
        bool is_taken = take_snapshot(recording, "exit", false, &profile, &(struct error){0});
        end_listener(is_taken ? &profile : NULL);
        profile_deinit(&profile);
    }
    output_write(recording->output, &recording->periods, "exit", complain);
    pthread_mutex_unlock(&write_lock);
}

static void announce_delivery(void) {
    pthread_mutex_lock(&state_lock);
    has_delivered = true;
    pthread_cond_broadcast(&has_progressed);
    pthread_mutex_unlock(&state_lock);
}

static void announce_end(void) {
    pthread_mutex_lock(&state_lock);
    is_under_way = false;
    has_files = false;
    flushes_done = flushes_wanted;
    ended_count++;
    pthread_cond_broadcast(&has_progressed);
    pthread_mutex_unlock(&state_lock);
}

/* Undoes as much of a start as was done, in a JVM that runs on. */
static void dismantle(struct recording *recording, JNIEnv *jni) {
    housekeeper_stop(&recording->housekeeper);
    samplers_stop(&recording->samplers, jni);
    output_forget_periods(recording->output, &recording->periods);
    periods_deinit(&recording->periods);
    collector_destroy(recording->collector);
    threads_end_totals();
    recording_destroy(recording);
    complaints_forget_passing();
}

static void refresh_name(struct thread_record *record, JNIEnv *jni, void *unused) {
    (void)unused;
    thread_refresh_name(record, jni);
}

static void *run_writer(void *argument) {
    struct recording *recording = argument;
    activity_is_ours = true;
    origin_read_cgroup(&recording->origin);
    flush_until_the_end(recording);
    write_last_files(recording);
    relay_stop();
    announce_delivery();
    if (!is_exiting) {
        JNIEnv *jni = runtime_attach(THREAD_NAME_WRITER);
        dismantle(recording, jni);
        if (jni)
            runtime_detach();
    }
    announce_end();
    return NULL;
}

static uint32_t affordable_depth(const struct options *options) {
    uint64_t most = options->memory_bytes / MEMORY_BYTES_PER_FRAME;
    if (options->depth <= most)
        return options->depth;
    struct error notice;
    error_set(&notice, "stacks keep %u frames; a greater depth needs more memory=", (unsigned)most);
    complain(notice.message);
    return (uint32_t)most;
}

static bool start_parts(struct recording *recording, JNIEnv *jni, bool is_launch,
                        struct error *error) {
    const struct options *options = &recording->options;
    complaints_begin_passing();
    output_check(recording->output, complain);
    samplers_prepare(&recording->samplers, options, jni, is_launch);
    struct collector_settings settings = {
        .contents = recording->samplers.contents,
        .depth = affordable_depth(options),
        .memory_bytes = options->memory_bytes,
        .max_heap_bytes = runtime.jvm.max_heap_bytes,
        .is_launch = is_launch,
        .process_nanos_at_start = recording->samplers.process_nanos_at_start,
    };
    if (!settings.contents.allocation && !settings.contents.exact_allocation &&
        !settings.contents.cpu)
        return error_set(error, "there is nothing to record in this JVM");
    origin_init(&recording->origin, options, &runtime.jvm, settings.contents, is_launch);
    if (options->loop_nanos)
        output_begin_loop(recording->output, recording->origin.start_unix_nanos);
    recording->collector = collector_create(&settings, error);
    if (!recording->collector ||
        !periods_init(&recording->periods, recording->collector, &recording->origin, error))
        return false;
    samplers_start(&recording->samplers, options, jni);
    if (!collector_start(recording->collector, error) ||
        !housekeeper_start(&recording->housekeeper, recording->collector,
                           recording->origin.start_nanos, is_launch, error))
        return false;
    pthread_mutex_lock(&write_lock);
    if (worker_start(THREAD_NAME_WRITER, run_writer, recording, NULL, error))
        current = recording;
    bool has_started = current != NULL;
    if (has_started)
        relay_start(options);
    pthread_mutex_unlock(&write_lock);
    return has_started;
}

bool recording_start(struct recording *recording, JNIEnv *jni, bool is_launch,
                     struct error *error) {
    pthread_mutex_lock(&state_lock);
    bool is_taken = is_under_way || is_exiting;
    if (!is_taken) {
        is_under_way = true;
        has_delivered = false;
        must_finish = false;
        has_files = output_path(recording->output, 0) != NULL;
    }
    pthread_mutex_unlock(&state_lock);
    if (is_taken) {
        recording_destroy(recording);
        return error_set(error, "jtally is already recording");
    }
    if (start_parts(recording, jni, is_launch, error))
        return true;
    dismantle(recording, jni);
    announce_end();
    return false;
}

static void await_end(void) {
    struct timespec deadline = clock_deadline(LAST_WRITE_NANOS);
    pthread_mutex_lock(&state_lock);
    bool is_late = false;
    must_finish = true;
    bell_ring(&writer_bell);
    /* An exit does not wait for the writer to attach: the JVM has stopped its collector by then. */
    for (unsigned before = ended_count;
         is_under_way && ended_count == before && !(is_exiting && has_delivered) && !is_late;)
        is_late = pthread_cond_timedwait(&has_progressed, &state_lock, &deadline) != 0;
    /* With a full heap the writer can be long in attaching, after its files are safe. */
    is_late &= !has_delivered;
    pthread_mutex_unlock(&state_lock);
    if (is_late)
        complain("gave up waiting for the profile to be written");
}

void recording_stop(JNIEnv *jni) {
    if (current && jni) {
        threads_for_each(jni, refresh_name, NULL);
        live_refresh(jni);
    }
    await_end();
}

void recording_finish_at_exit(JNIEnv *jni) {
    is_exiting = true;
    housekeeper_leave_jvm();
    recording_stop(jni);
}
