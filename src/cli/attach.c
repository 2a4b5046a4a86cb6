#include "cli/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/attach_library.h"
#include "cli/interrupt.h"
#include "control/protocol.h"
#include "os/channel.h"
#include "os/clock.h"

#define PATIENCE_SECONDS 15
#define POLL_NANOS (2 * NANOS_PER_MILLI)
#define MAX_ANSWER_BYTES (4 * KIB)
#define RESULT_PREFIX "return code: "

struct attempt {
    const struct target *target;
    const struct process *process;
    int tmp; /* the JVM's /tmp */
    int64_t deadline_nanos;
};

static bool wait_despite_interrupt(const struct attempt *attempt) {
    clock_sleep(POLL_NANOS);
    return clock_nanos(CLOCK_MONOTONIC) < attempt->deadline_nanos;
}

static bool wait_a_little(const struct attempt *attempt) {
    return wait_despite_interrupt(attempt) && !interrupt_has_come();
}

/* -1 unless the JVM itself is listening: the file may be stale, or someone else's. */
static int connect_to_listener(const struct attempt *attempt) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.java_pid%d",
             attempt->tmp, attempt->process->own_pid);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    bool is_its_user = process_borrow_user(attempt->process);
    /* A busy listener must not pass for an absent one, which gets a signal. */
    bool is_connected = false;
    while (is_its_user &&
           !(is_connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0) &&
           errno == EAGAIN && wait_a_little(attempt))
        continue;
    process_return_user();
    if (is_connected && channel_peer(fd).pid == attempt->process->pid)
        return fd;
    close(fd);
    return -1;
}

/* SIGQUIT asks for a thread dump, unless this file is there. It is sent once, and the file stays
 * until the JVM has acted on it, even if we are interrupted or give up. */
static int start_listener(const struct attempt *attempt, struct error *error) {
    const struct process *process = attempt->process;
    if (!target_check_signal_is_safe(attempt->target, error))
        return -1;
    char trigger[32];
    snprintf(trigger, sizeof trigger, ".attach_pid%d", process->own_pid);
    int file = -1;
    if (process_borrow_user(process)) {
        unlinkat(attempt->tmp, trigger, 0);
        file = openat(attempt->tmp, trigger, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        process_return_user();
    }
    if (file < 0) {
        error_set_errno(error,
                        "HotSpot attaches only through a writable /tmp; give it one, or start it "
                        "with -agentpath:libjtally.so. Cannot create its /tmp/%s",
                        trigger);
        return -1;
    }
    close(file);
    int fd = -1;
    if (interrupt_has_come() || clock_nanos(CLOCK_MONOTONIC) >= attempt->deadline_nanos) {
        error_set(error, "it did not answer: it may be hung, or busy with another tool");
    } else if (process_signal(process, SIGQUIT)) {
        while ((fd = connect_to_listener(attempt)) < 0 && wait_despite_interrupt(attempt))
            continue;
        error_set(error, "it did not start listening: it may be hung or frozen, or its /tmp full");
        if (fd < 0 && process_signal(process, 0))
            return -1;
    } else {
        error_set_errno(error, "cannot signal it");
    }
    unlinkat(attempt->tmp, trigger, 0);
    return fd;
}

static bool read_answer(const struct attempt *attempt, int fd, struct buffer *answer) {
    while (answer->size < MAX_ANSWER_BYTES) {
        char bytes[256];
        ssize_t size = read(fd, bytes, sizeof bytes);
        if (size > 0)
            buffer_append(answer, bytes, (size_t)size);
        else if (size == 0 || errno != EAGAIN)
            break;
        else if (!wait_a_little(attempt))
            return false;
    }
    return true;
}

/* The answer's first line is a status, which from JDK 21 is 0 even when nothing was loaded. */
static enum attach_result interpret(struct buffer *answer, struct error *error) {
    static const char *const reasons[] = {
        [ATTACH_FAILED] = "the agent could not open its socket: the JVM's stderr says why",
        [ATTACH_DISABLED] = "JTALLY_DISABLE is set in its environment",
        [ATTACH_TOO_OLD] = "jtally needs JDK 11 or newer",
        [ATTACH_TOO_EARLY] = "it is still starting: try again",
    };
    const char *text = buffer_string(answer);
    const char *code = strstr(text, RESULT_PREFIX);
    unsigned long result = code ? strtoul(code + strlen(RESULT_PREFIX), NULL, 10) : ULONG_MAX;
    if (result < ARRAY_LENGTH(reasons)) {
        error_set(error, "%s", result ? reasons[result] : "");
        return (enum attach_result)result;
    }
    error_set(error, "it did not load the agent: %s",
              answer->size ? text + strspn(text, "-0123456789\n") : "it hung up");
    for (char *end; (end = strchr(error->message, '\n'));)
        *end = end[1] ? ' ' : '\0';
    return ATTACH_FAILED;
}

static enum attach_result load(const struct attempt *attempt, const char *library,
                               struct error *error) {
    int fd = connect_to_listener(attempt);
    if (fd < 0 && (fd = start_listener(attempt, error)) < 0)
        return ATTACH_FAILED;
    const char *words[] = {"1", "load", library, "true", ATTACH_TO_LISTEN};
    struct buffer request = {0}, answer = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        buffer_append(&request, words[i], strlen(words[i]) + 1);
    enum attach_result result = ATTACH_FAILED;
    if (send(fd, request.data, request.size, MSG_NOSIGNAL) == (ssize_t)request.size &&
        read_answer(attempt, fd, &answer))
        result = interpret(&answer, error);
    else
        error_set(error, "it did not answer: it may be hung, or busy with another tool");
    close(fd);
    buffer_deinit(&request);
    buffer_deinit(&answer);
    return result;
}

static bool place_and_load(const struct attempt *attempt, struct error *error) {
    struct placed_library library;
    if (!library_place(&library, attempt->process, error))
        return false;
    enum attach_result result;
    do
        result = load(attempt, library.path, error);
    while (result == ATTACH_TOO_EARLY && wait_a_little(attempt));
    library_withdraw(&library);
    return result == ATTACH_DONE;
}

bool attach_load_agent(const struct target *target, struct error *error) {
    const struct process *process = &target->process;
    if (geteuid() != 0 && getegid() != process->gid)
        return error_set(error, "HotSpot admits only its own group, %u: use sg or sudo",
                         process->gid);
    if (!process_borrow_user(process))
        return error_set_errno(error,
                               "run jtally as its user, or as root with CAP_SETUID and CAP_SETGID. "
                               "Cannot become user %u",
                               process->uid);
    process_return_user();
    struct attempt attempt = {
        .target = target,
        .process = process,
        .tmp = process_open_inside(process, "/tmp", O_PATH | O_DIRECTORY),
        .deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + PATIENCE_SECONDS * NANOS_PER_SECOND,
    };
    if (attempt.tmp < 0)
        return error_set_errno(error,
                               "HotSpot attaches only through its /tmp, which cannot be opened");
    /* A second command's signal would come too late to be taken for an attach. */
    while (flock(process->folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           wait_a_little(&attempt))
        continue;
    attempt.deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + PATIENCE_SECONDS * NANOS_PER_SECOND;
    bool is_loaded = !interrupt_has_come() && place_and_load(&attempt, error);
    flock(process->folder, LOCK_UN);
    close(attempt.tmp);
    return is_loaded || (interrupt_has_come() && error_set(error, "interrupted"));
}
