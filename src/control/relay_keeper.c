#include "control/relay_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/hash.h"
#include "control/protocol.h"
#include "os/clock.h"
#include "os/path.h"

#define PROGRAM_NAME "jtally-relay"
#define FIRST_PAUSE_NANOS (250 * NANOS_PER_MILLI)
#define LONGEST_PAUSE_NANOS (60 * NANOS_PER_SECOND)
#define REPEAT_AFTER_NANOS (3600 * NANOS_PER_SECOND)
#define KILL_AFTER_NANOS (RELAY_LAST_PUSH_NANOS + 2 * NANOS_PER_SECOND)

struct child {
    pid_t pid;
    int lines_fd;
    struct error line;
    size_t line_bytes;
};

void relay_keeper_say(struct relay_keeper *keeper, const char *line) {
    uint64_t hash = hash_bytes(line, strlen(line));
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    for (size_t i = 0; i < MIN(keeper->said_count, RELAY_REMEMBERED_LINES); i++)
        if (keeper->said[i].hash == hash && now_nanos - keeper->said[i].nanos < REPEAT_AFTER_NANOS)
            return;
    size_t place = keeper->said_count++ % RELAY_REMEMBERED_LINES;
    keeper->said[place].hash = hash;
    keeper->said[place].nanos = now_nanos;
    keeper->say(line);
}

/* A profiling signal may cut any wait short. */
static bool poll_until(struct pollfd *waits, size_t count, int64_t deadline_nanos) {
    int ready;
    do {
        int64_t left_nanos = deadline_nanos - clock_nanos(CLOCK_MONOTONIC);
        struct timespec timeout = clock_timespec(MAX(left_nanos, 0));
        ready = ppoll(waits, count, &timeout, NULL);
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

bool relay_keeper_await_stop(const struct relay_keeper *keeper, int64_t nanos) {
    return poll_until(&(struct pollfd){keeper->stop_fd, POLLIN, 0}, 1,
                      clock_nanos(CLOCK_MONOTONIC) + nanos);
}

static bool find_program(const struct relay_keeper *keeper, char program[PATH_MAX],
                         struct error *error) {
    if (keeper->program)
        return realpath(keeper->program, program) ||
               error_set_errno(error, "cannot run %s", keeper->program);
    return path_find_beside(keeper->neighbour, PROGRAM_NAME, program) ||
           path_find_beside(keeper->neighbour, "../bin/" PROGRAM_NAME, program) ||
           error_set(error,
                     "cannot find " PROGRAM_NAME " beside %s or in ../bin: name it with relay=PATH",
                     keeper->neighbour);
}

/* Returns an errno. Both descriptors are above RELAY_CHANNEL_FD. The relay closes all others. */
static int spawn(char *const *arguments, int channel, int lines_fd, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool has_actions =
        posix_spawn_file_actions_adddup2(&actions, channel, RELAY_CHANNEL_FD) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, lines_fd, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, lines_fd, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0;

    /* In a group of its own, it outlives a Ctrl-C to make its last push. For the same reason an
     * early SIGTERM must wait for it. Before 2.24, glibc would copy the JVM unless told not to. */
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_USEVFORK);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setsigmask(&attributes, &signals);

    int failure = has_actions
                      ? posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environ)
                      : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool child_start(struct child *child, const struct relay_keeper *keeper, int channel,
                        struct error *error) {
    char program[PATH_MAX];
    int lines[2];
    if (!find_program(keeper, program, error))
        return false;
    if (pipe2(lines, O_CLOEXEC) != 0)
        return error_set_errno(error, "cannot run %s", program);
    *child = (struct child){.lines_fd = lines[0]};
    char *arguments[] = {program, keeper->is_command ? RELAY_ROLE_COMMAND : RELAY_ROLE_AGENT,
                         (char *)keeper->options, NULL};
    int lent[] = {fcntl(channel, F_DUPFD_CLOEXEC, RELAY_CHANNEL_FD + 1),
                  fcntl(lines[1], F_DUPFD_CLOEXEC, RELAY_CHANNEL_FD + 1)};
    int failure =
        lent[0] < 0 || lent[1] < 0 ? errno : spawn(arguments, lent[0], lent[1], &child->pid);
    for (size_t i = 0; i < ARRAY_LENGTH(lent); i++)
        if (lent[i] >= 0)
            close(lent[i]);
    close(lines[1]);
    if (!failure)
        return true;
    close(lines[0]);
    errno = failure;
    return error_set_errno(error, "cannot run %s", program);
}

/* False at the pipe's end. */
static bool pass_lines_on(struct child *child, struct relay_keeper *keeper) {
    char bytes[512];
    ssize_t size = TEMP_FAILURE_RETRY(read(child->lines_fd, bytes, sizeof bytes));
    for (ssize_t i = 0; i < size; i++) {
        if (bytes[i] == '\n') {
            child->line.message[child->line_bytes] = '\0';
            child->line_bytes = 0;
            relay_keeper_say(keeper, child->line.message);
        } else if (child->line_bytes < sizeof child->line.message - 1) {
            child->line.message[child->line_bytes++] = bytes[i];
        }
    }
    return size > 0;
}

/* Returns its wait status, or -1 if the application has taken that. While the pipe is open the
 * child is alive, so a signal cannot reach a later owner of its pid. */
static int child_follow(struct child *child, struct relay_keeper *keeper) {
    struct pollfd waits[] = {{child->lines_fd, POLLIN, 0}, {keeper->stop_fd, POLLIN, 0}};
    for (int64_t deadline_nanos = INT64_MAX;;) {
        if (!poll_until(waits, ARRAY_LENGTH(waits), deadline_nanos)) {
            kill(child->pid, SIGKILL);
            break;
        }
        if (waits[0].revents && !pass_lines_on(child, keeper))
            break;
        if (waits[1].revents) {
            kill(child->pid, SIGTERM);
            waits[1].fd = -1;
            deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + KILL_AFTER_NANOS;
        }
    }
    close(child->lines_fd);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    return status;
}

static void tell_death(struct relay_keeper *keeper, int status) {
    struct error notice;
    if (status != -1 && WIFSIGNALED(status))
        error_set(&notice, "the relay was killed by signal %d; starting another", WTERMSIG(status));
    else if (status > 0)
        error_set(&notice, "the relay failed with code %d; starting another", WEXITSTATUS(status));
    else
        return;
    relay_keeper_say(keeper, notice.message);
}

/* Asked here, so that the agent sends the last period even to a relay that has yet to start. */
static bool ask_for_first_period(const struct relay_keeper *keeper, int channel,
                                 struct error *error) {
    struct message request = message_create(VERB_SNAPSHOT);
    message_add(&request, FIELD_WANTS_PERIOD, relay_reader_name(keeper->is_command));
    bool is_sent = message_send(&request, channel, error);
    message_deinit(&request);
    return is_sent;
}

bool relay_keeper_run(struct relay_keeper *keeper, int channel) {
    struct error error;
    if (!ask_for_first_period(keeper, channel, &error)) {
        relay_keeper_say(keeper, error.message);
        return false;
    }
    for (int64_t pause_nanos = FIRST_PAUSE_NANOS;;
         pause_nanos = MIN(2 * pause_nanos, LONGEST_PAUSE_NANOS)) {
        int64_t start_nanos = clock_nanos(CLOCK_MONOTONIC);
        struct child child = {0};
        bool has_started = child_start(&child, keeper, channel, &error);
        if (!has_started)
            relay_keeper_say(keeper, error.message);
        int status = has_started ? child_follow(&child, keeper) : -1;
        int code = status != -1 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        if (code == RELAY_EXIT_ENDED)
            return true;
        if (keeper->is_command && (!has_started || code > 0))
            return false;
        if (relay_keeper_await_stop(keeper, 0))
            return true;
        tell_death(keeper, status);
        if (clock_nanos(CLOCK_MONOTONIC) - start_nanos > LONGEST_PAUSE_NANOS)
            pause_nanos = FIRST_PAUSE_NANOS;
        relay_keeper_await_stop(keeper, pause_nanos); /* Even then, for the last push. */
    }
}
