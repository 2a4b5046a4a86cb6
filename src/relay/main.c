/* jtally-relay: serves and pushes one recording, so that the JVM itself opens no network socket.
 * control/relay_keeper.h says how it is run. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "control/relay_keeper.h"
#include "os/clock.h"
#include "relay/http.h"
#include "relay/say.h"

#define EXIT_USAGE 2
#define NEVER_NANOS (INT64_MAX / 2)
#define LISTEN_RETRY_NANOS NANOS_PER_SECOND
#define LAST_ANSWER_NANOS NANOS_PER_SECOND

static const char help[] =
    "jtally-relay serves and pushes a JVM's profiles. It is not run by hand: give the agent\n"
    "http=PORT or push=URL, or see 'jtally serve --help' and 'jtally push --help'.\n";

struct relay {
    bool is_command;
    struct options options;
    struct feed feed;
    struct pusher pusher;
    struct site site;
    int signal_fd;
    int64_t listen_due_nanos;
    struct error listen_trouble, feed_trouble; /* as last said */
};

/* A JVM leaves most of its descriptors open across an exec, the application's sockets too. */
static bool close_inherited(struct error *error) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return error_set_errno(error, "cannot list /proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        long fd = strtol(entry->d_name, NULL, 10);
        if (fd > RELAY_CHANNEL_FD && fd != dirfd(folder))
            close((int)fd);
    }
    closedir(folder);
    return true;
}

static bool take_signals(struct relay *relay, struct error *error) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK); /* A frozen JVM reads none of it. */
    relay->signal_fd = signalfd(-1, &signals, 0);
    return relay->signal_fd >= 0 || error_set_errno(error, "cannot open a descriptor");
}

static bool start(struct relay *relay, const char *text, struct error *error) {
    const struct relay_options *options = &relay->options.relay;
    options_init(&relay->options);
    if (!close_inherited(error) || !take_signals(relay, error) ||
        !options_parse(&relay->options, text, error) ||
        !feed_init(&relay->feed, RELAY_CHANNEL_FD, relay_reader_name(relay->is_command),
                   &relay->options, error) ||
        (options->push_url && !pusher_start(&relay->pusher, &relay->feed.ledger, error)) ||
        !feed_catch_up(&relay->feed, error))
        return error_prefix(error, "the relay cannot start");
    relay->site = (struct site){options, &relay->feed, options->push_url ? &relay->pusher : NULL};
    relay->listen_due_nanos = options->http_address && !relay->feed.has_ended ? 0 : NEVER_NANOS;
    if (relay->is_command && options->push_url)
        say("pushing to %s; Ctrl-C ends it", options->push_url);
    return true;
}

static bool try_to_listen(struct relay *relay, struct error *error) {
    const char *address = relay->options.relay.http_address;
    if (http_start(&relay->site, error)) {
        relay->listen_due_nanos = NEVER_NANOS;
        if (relay->is_command)
            say("serving http://%s%s/; Ctrl-C ends it",
                strchr(address, ':') ? "" : "127.0.0.1:", address);
        return true;
    }
    if (relay->is_command)
        return false;
    say_if_new(error, &relay->listen_trouble);
    relay->listen_due_nanos = clock_nanos(CLOCK_MONOTONIC) + LISTEN_RETRY_NANOS;
    return true;
}

/* When the agent does not answer, it keeps the period for the next time. */
static bool push(struct relay *relay, struct error *error) {
    struct error trouble;
    bool is_sound = true, is_fresh = feed_take(&relay->feed, &trouble);
    if (is_fresh) {
        is_fresh = feed_refresh(&relay->feed, clock_nanos(CLOCK_MONOTONIC), false, &trouble);
        is_sound = pusher_push(&relay->pusher, error);
        feed_release(&relay->feed);
    }
    if (!is_fresh) {
        error_prefix(&trouble, "a push is put off");
        say_if_new(&trouble, &relay->feed_trouble);
    }
    pusher_schedule(&relay->pusher);
    return is_sound;
}

/* Until a signal, or the end of the recording or of the keeper. */
static bool run(struct relay *relay, struct error *error) {
    struct pollfd waits[] = {{RELAY_CHANNEL_FD, POLLIN, 0},
                             {relay->feed.ended_fd, POLLIN, 0},
                             {relay->signal_fd, POLLIN, 0},
                             {STDERR_FILENO, 0, 0}};
    while (!waits[1].revents && !waits[2].revents && !waits[3].revents) {
        int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
        int64_t push_due_nanos = relay->site.pusher ? relay->pusher.due_nanos : NEVER_NANOS;
        if ((now_nanos >= relay->listen_due_nanos && !try_to_listen(relay, error)) ||
            (now_nanos >= push_due_nanos && !push(relay, error)))
            return false;
        int64_t wait_nanos =
            MIN(push_due_nanos, relay->listen_due_nanos) - clock_nanos(CLOCK_MONOTONIC);
        struct timespec timeout = clock_timespec(MAX(wait_nanos, 0));
        ppoll(waits, ARRAY_LENGTH(waits), &timeout, NULL);
        if (waits[0].revents && feed_take(&relay->feed, error)) {
            feed_drain(&relay->feed);
            feed_release(&relay->feed);
        }
    }
    return true;
}

/* Returns the exit code. */
static int finish(struct relay *relay) {
    struct error error;
    int64_t lost_count = 0;
    if (relay->site.pusher) {
        if (!push(relay, &error))
            say("the last push failed: %s", error.message);
        outbox_finish(&relay->pusher.outbox, RELAY_LAST_PUSH_NANOS);
        struct outbox_counts counts = outbox_count(&relay->pusher.outbox);
        lost_count = counts.queued;
        for (size_t i = 0; i < DROP_REASON_COUNT; i++)
            lost_count += counts.dropped[i];
        if (lost_count)
            say("%" PRId64 " of %" PRId64 " profiles were not pushed", lost_count,
                lost_count + counts.delivered);
    }
    bool has_ended = poll(&(struct pollfd){relay->feed.ended_fd, POLLIN, 0}, 1, 0) > 0;
    if (has_ended)
        http_await_quiet(LAST_ANSWER_NANOS);
    if (lost_count && relay->is_command)
        return EXIT_FAILURE;
    return has_ended ? RELAY_EXIT_ENDED : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    static struct relay relay;
    const char *role = argc > 1 ? argv[1] : "";
    if (strcmp(role, "--version") == 0)
        return puts("jtally-relay " JTALLY_VERSION) < 0;
    if (strcmp(role, "--help") == 0)
        return fputs(help, stdout) < 0;
    relay.is_command = strcmp(role, RELAY_ROLE_COMMAND) == 0;
    if (argc != 3 || (!relay.is_command && strcmp(role, RELAY_ROLE_AGENT) != 0)) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    struct error error;
    bool has_run = start(&relay, argv[2], &error) && run(&relay, &error);
    if (!has_run)
        say("%s", error.message);
    /* Other threads may still be inside libraries whose exit handlers would pull them apart. */
    _Exit(has_run ? finish(&relay) : EXIT_FAILURE);
}
