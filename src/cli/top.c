/* `jtally top`. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/top_screen.h"
#include "cli/watch.h"
#include "os/clock.h"
#include "profile/merge.h"

/* Updates come less often where they would take the JVM more than a fiftieth of a core. */
#define INTERVAL_PER_COST 50
#define FIRST_SCREEN_NANOS (500 * NANOS_PER_MILLI)
#define PLAIN_WIDTH 4096

struct top {
    const struct live_request *request;
    struct watch watch;
    struct top_screen screen;
    bool has_screen;
    struct profile shown;
    bool shows_interval;
    int64_t due_nanos, end_nanos;
};

static size_t find_name(const char *const *names, const char *name) {
    size_t index = 0;
    while (strcmp(names[index], name) != 0)
        index++;
    return index;
}

static bool take_snapshot(struct top *top, unsigned wishes, struct profile *snapshot,
                          struct error *error) {
    wishes |= top->screen.shows_stacks ? 0 : WATCH_SITES;
    bool is_taken = watch_snapshot(&top->watch, wishes, snapshot, error);
    int64_t cost_nanos = message_number(&top->watch.link.reply, FIELD_COST_NANOS);
    top->due_nanos = clock_nanos(CLOCK_MONOTONIC) +
                     MAX(top->request->interval_nanos, cost_nanos * INTERVAL_PER_COST);
    return is_taken;
}

/* Until there is an interval to show, the whole recording is shown. */
static bool begin_anew(struct top *top, struct error *error) {
    struct profile passed;
    bool is_begun = take_snapshot(top, WATCH_PERIOD | WATCH_SITES, &passed, error);
    profile_deinit(&passed);
    profile_deinit(&top->shown);
    top->shows_interval = false;
    return is_begun && (!top->has_screen || take_snapshot(top, 0, &top->shown, error));
}

/* One row has few samples in an interval, so its stacks add up from when it was opened. */
static bool advance(struct top *top, struct error *error) {
    struct profile latest, earlier = top->shown;
    struct merge_input inputs[] = {{"the interval", &latest}, {"the earlier ones", &earlier}};
    size_t count = top->screen.shows_stacks && top->shows_interval ? 2 : 1;
    top->shown = (struct profile){0};
    top->shows_interval = true;
    bool is_done = take_snapshot(top, WATCH_PERIOD, &latest, error) &&
                   profile_merge(inputs, count, &top->shown, error);
    profile_deinit(&latest);
    profile_deinit(&earlier);
    return is_done;
}

static bool print_plain(const struct top *top) {
    struct top_table table;
    struct buffer lines = {0};
    top_table_init(&table, &top->shown, top->screen.view, top->screen.order);
    top_put_heading(&table, &lines);
    top_put_rows(&table, top->request->row_limit, PLAIN_WIDTH, &lines);
    bool is_printed = puts(buffer_string(&lines)) >= 0 && fflush(stdout) == 0;
    buffer_deinit(&lines);
    top_table_deinit(&table);
    return is_printed;
}

static bool idle_until(struct top *top, int64_t nanos, int input_fd, struct error *error) {
    return link_idle(&top->watch.link, nanos - clock_nanos(CLOCK_MONOTONIC), input_fd) ||
           error_set(error, "the JVM exited, or its recording was stopped");
}

/* A recording of our own holds only the agent's start so far, which is not worth a screen. */
static bool prepare_first_screen(struct top *top, struct error *error) {
    top->due_nanos = MIN(top->due_nanos, clock_nanos(CLOCK_MONOTONIC) + FIRST_SCREEN_NANOS);
    return !top->watch.is_own || (idle_until(top, top->due_nanos, -1, error) &&
                                  (interrupt_has_come() || advance(top, error)));
}

static bool show_until_the_end(struct top *top, struct error *error) {
    if (!begin_anew(top, error) || (top->has_screen && !prepare_first_screen(top, error)))
        return false;
    while (!interrupt_has_come()) {
        bool showed_stacks = top->screen.shows_stacks;
        if (top->has_screen)
            top_screen_update(&top->screen, &top->shown);
        if (top->screen.wants_to_quit)
            return true;
        if (top->screen.shows_stacks != showed_stacks) {
            if (!begin_anew(top, error))
                return false;
            continue;
        }
        int64_t wake_nanos = MIN(top->due_nanos, top->end_nanos);
        if (!idle_until(top, wake_nanos, top->has_screen ? STDIN_FILENO : -1, error))
            return false;
        if (clock_nanos(CLOCK_MONOTONIC) < wake_nanos)
            continue;
        if (!advance(top, error))
            return false;
        if (!top->has_screen && !print_plain(top))
            return error_set_errno(error, "cannot write to standard output");
        /* A sliver of an interval at the end would show only noise. */
        if (top->end_nanos - clock_nanos(CLOCK_MONOTONIC) < top->request->interval_nanos / 2)
            return true;
    }
    return true;
}

static bool run(struct live_request *request, struct error *error) {
    struct top top = {
        .request = request,
        .screen = {.view = find_name(top_view_names, request->view),
                   .order = find_name(top_measure_names, request->sort)},
        .end_nanos = INT64_MAX,
    };
    bool is_done = watch_begin(&top.watch, request, error);
    if (is_done) {
        if (request->duration_nanos && request->duration_nanos != INT64_MAX)
            top.end_nanos = clock_nanos(CLOCK_MONOTONIC) + request->duration_nanos;
        top.has_screen = top_screen_open();
        is_done = show_until_the_end(&top, error);
    }
    if (top.has_screen)
        top_screen_close(&top.screen);
    watch_end(&top.watch);
    profile_deinit(&top.shown);
    return is_done;
}

int top_command(int argc, char **argv) {
    static const struct live_command command = {
        "Shows a JVM's threads, pools or sites by allocation rate, live bytes and CPU, until you\n"
        "quit. The keys are listed on the screen. When piped, it prints each update as plain\n"
        "lines. It records for as long as it runs, unless the JVM is recording already.\n",
        "  jtally top 4242\n"
        "  jtally top com.acme.Main --view site --sort cpu -i 10s -d 5m > top.log\n",
        LIVE_TARGET | LIVE_SAMPLING | LIVE_DURATION | LIVE_TOP, NULL, run};
    (void)argc;
    return live_serve(&command, argv);
}
