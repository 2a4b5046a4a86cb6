/* `jtally record`. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/deliver.h"
#include "cli/interrupt.h"
#include "cli/watch.h"
#include "format/format.h"
#include "format/numeral.h"
#include "os/clock.h"
#include "profile/history.h"
#include "profile/merge.h"
#include "profile/schema.h"

#define DEFAULT_DURATION_NANOS (30 * NANOS_PER_SECOND)
#define TICK_NANOS (100 * NANOS_PER_MILLI)
#define BAR_WIDTH 30
#define SUMMARY_ROWS 10

static void draw_progress(int64_t elapsed_nanos, int64_t duration_nanos) {
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < BAR_WIDTH * ((double)elapsed_nanos / (double)duration_nanos) ? '#' : '.';
    if (duration_nanos == INT64_MAX)
        fprintf(stderr, "\r%8.1f s ", (double)elapsed_nanos / NANOS_PER_SECOND);
    else
        fprintf(stderr, "\r[%s] %.1f s ", bar, (double)elapsed_nanos / NANOS_PER_SECOND);
}

/* False if the recording ended first. */
static bool wait_for_the_end(struct link *link, const struct live_request *request) {
    int64_t duration_nanos =
        request->duration_nanos ? request->duration_nanos : DEFAULT_DURATION_NANOS;
    const struct target *target = &request->target;
    bool has_limit = duration_nanos != INT64_MAX;
    command_complain(
        "recording JVM %d (%s)%s%s; Ctrl-C ends it and keeps the data", target->process.pid,
        target->main[0] ? target->main : "no main class", has_limit ? " for " : "",
        has_limit ? numeral_scaled((double)duration_nanos, "nanoseconds", NUMERAL_DIGITS).text
                  : "");
    bool shows_progress = isatty(STDERR_FILENO);
    bool goes_on = true;
    int64_t start_nanos = clock_nanos(CLOCK_MONOTONIC);
    for (int64_t elapsed_nanos = 0;
         goes_on && elapsed_nanos < duration_nanos && !interrupt_has_come();
         elapsed_nanos = clock_nanos(CLOCK_MONOTONIC) - start_nanos) {
        if (shows_progress)
            draw_progress(elapsed_nanos, duration_nanos);
        goes_on = link_idle(link, MIN(duration_nanos - elapsed_nanos, TICK_NANOS), -1);
    }
    if (shows_progress)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 20, "");
    return goes_on;
}

/* Keeps the points after the last that `before` has, and counts from there. */
static void cut_history(struct profile *profile, const struct profile *before) {
    static struct history history;
    history_read(before, &history);
    if (!history.point_count)
        return;
    struct timeline_point origin = history.points[history.point_count - 1];
    history_read(profile, &history);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < history.point_count; i++) {
        struct timeline_point point = history.points[i];
        if (point.values[TIMELINE_MILLIS] <= origin.values[TIMELINE_MILLIS])
            continue;
        for (int series = 0; series < TIMELINE_LIVE_HIGH_BYTES; series++)
            if (point.values[series] != HISTORY_UNKNOWN)
                point.values[series] = MAX(point.values[series] - MAX(origin.values[series], 0), 0);
        for (uint32_t site = 0; site < history.site_count; site++)
            history.sites[site].bytes[kept] = history.sites[site].bytes[i];
        history.points[kept++] = point;
    }
    history.point_count = kept;
    if (!kept)
        history.site_count = 0;
    history_write(&history, profile);
}

/* The period since `before`, without the stacks that gained nothing in it. */
static bool take_period(struct watch *watch, const struct profile *before, struct profile *result,
                        struct error *error) {
    struct profile period;
    bool is_taken =
        watch_snapshot(watch, WATCH_PERIOD, &period, error) &&
        profile_merge(&(struct merge_input){"the recording", &period}, 1, result, error);
    profile_deinit(&period);
    if (is_taken)
        cut_history(result, before);
    return is_taken;
}

static bool gather(struct watch *watch, const struct live_request *request, struct profile *result,
                   struct error *error) {
    struct profile before = {0};
    bool is_gathered =
        watch->is_own || watch_snapshot(watch, WATCH_PERIOD | WATCH_SITES, &before, error);
    if (is_gathered && !wait_for_the_end(&watch->link, request)) {
        is_gathered = watch->link.ended.fd >= 0 ||
                      error_set(error, "JVM %d was killed or crashed, and its recording is lost",
                                request->target.process.pid);
        if (is_gathered)
            command_complain("ended early: the JVM exited, or its recording was stopped");
    } else if (is_gathered && watch->is_own) {
        /* If the JVM is exiting, its last profile comes all the same. */
        is_gathered =
            link_ask(&watch->link, message_create(VERB_STOP), error) || watch->link.ended.fd >= 0;
    }
    is_gathered = is_gathered && (watch->is_own ? watch_snapshot(watch, 0, result, error)
                                                : take_period(watch, &before, result, error));
    profile_deinit(&before);
    return is_gathered;
}

static bool run(struct live_request *request, struct error *error) {
    if (!deliver_prepare(request, error))
        return false;
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C also ends whatever our output is piped to. */
    struct watch watch;
    struct profile profile = {0};
    bool is_done = watch_begin(&watch, request, error) && gather(&watch, request, &profile, error);
    watch_end(&watch);
    if (is_done) {
        /* It is a part of the program's run, and is compared with others by the second. */
        profile_set_fact(&profile, FACT_END, "flush");
        if (!request->wants_json)
            (void)!format_write_summary(&profile, SUMMARY_ROWS, STDERR_FILENO, error);
        is_done = deliver(request, &profile, error);
    }
    profile_deinit(&profile);
    return is_done;
}

int record_command(int argc, char **argv) {
    static const struct live_command command = {
        "Records a running JVM, for 30 seconds by default, and prints a summary to stderr. Ctrl-C\n"
        "ends it early and keeps the data. A recording that the JVM has already is left as it is,\n"
        "and this one is cut from it. '-o -' writes a pprof file to standard output.\n",
        "  jtally record 4242\n"
        "  jtally record com.acme.Main -d 2m --alloc 64k -o app.pb.gz -o app.txt\n"
        "  sudo jtally record app.jar -d off\n",
        LIVE_TARGET | LIVE_SAMPLING | LIVE_FILES | LIVE_DURATION | LIVE_JSON, NULL, run};
    (void)argc;
    return live_serve(&command, argv);
}
