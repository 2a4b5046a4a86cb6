/* Runs jtally-relay as a child, and starts it again whenever it dies. One ordinary thread, of the
 * agent or of the command. A keeper borrows all that it is given.
 *
 * The keeper holds the connection to the agent, and lends it to each relay in turn. So the agent
 * sees one client throughout, and a new relay goes on from the period where the last one stopped.
 *
 * The relay's stderr is a pipe to the keeper. Each learns from it that the other has gone, with no
 * signal handler in the JVM, and the relay holds none of the application's own streams open. */
#pragma once

#include "control/options.h"

/* The relay is run as: jtally-relay ROLE OPTIONS. */
#define RELAY_CHANNEL_FD 3
#define RELAY_ROLE_AGENT "--for-agent"     /* it waits for trouble to pass */
#define RELAY_ROLE_COMMAND "--for-command" /* it says where it listens, or fails */

/* Its exit code, beside 0 after SIGTERM and 1 after a failure. */
#define RELAY_EXIT_ENDED 3 /* so has the recording, or the connection */

/* How long it goes on trying its last pushes. */
#define RELAY_LAST_PUSH_NANOS (5 * NANOS_PER_SECOND)

/* Its FIELD_WANTS_PERIOD. The agent's own relay keeps its place if it has to connect again. */
static inline const char *relay_reader_name(bool is_command) {
    return is_command ? "" : "relay";
}

#define RELAY_REMEMBERED_LINES 8

struct relay_keeper {
    const char *options; /* as options_serialize gives them */
    const char *program; /* NULL to look beside `neighbour`, and in ../bin from there */
    const char *neighbour;
    bool is_command;
    int stop_fd; /* readable from when the relay is to end */
    void (*say)(const char *line);

    struct {
        uint64_t hash;
        int64_t nanos;
    } said[RELAY_REMEMBERED_LINES];
    size_t said_count;
};

/* Returns after `stop_fd`, or once the recording or the connection has ended. False when a
 * command's relay has failed, which has been said. */
bool relay_keeper_run(struct relay_keeper *keeper, int channel);

/* Says the line, unless it did within the last hour. */
void relay_keeper_say(struct relay_keeper *keeper, const char *line);

/* Returns whether `stop_fd` is readable, after waiting that long for it. */
bool relay_keeper_await_stop(const struct relay_keeper *keeper, int64_t nanos);
