#include "cli/link.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/attach.h"
#include "format/format.h"
#include "os/channel.h"
#include "os/clock.h"

/* Beyond the agent's own limits on waiting for a disk. */
#define PATIENCE_SECONDS 60

/* A socket with such a name may be anyone's. */
static bool try_name(struct link *link, const char *name, struct error *error) {
    const struct process *process = &link->target->process;
    int channel = process_create_socket(process, channel_create);
    if (channel < 0)
        return error_set_errno(error, "run jtally in the JVM's container, or as root with "
                                      "CAP_SYS_ADMIN. Cannot enter its network namespace");
    /* In a user namespace of its own, the JVM would not know our root. */
    process_borrow_user(process);
    bool is_connected = channel_connect(channel, name);
    process_return_user();
    if (is_connected && channel_peer(channel).pid == process->pid)
        link->channel = channel;
    else
        close(channel);
    return true;
}

static bool find_socket(struct link *link, struct error *error) {
    const struct process *process = &link->target->process;
    char prefix[32];
    snprintf(prefix, sizeof prefix, " @" PROTOCOL_NAME_PREFIX, process->own_pid);
    struct buffer sockets = {0};
    bool is_sound = process_read(process, "net/unix", &sockets) ||
                    error_set_errno(error, "cannot list its sockets");
    for (const char *at = buffer_string(&sockets);
         is_sound && link->channel < 0 && (at = strstr(at, prefix)); at++) {
        char name[64];
        sscanf(at, " @%63s", name);
        is_sound = try_name(link, name, error);
    }
    buffer_deinit(&sockets);
    return is_sound;
}

/* Keeps an ENDED, or else replaces the reply. */
static bool receive(struct link *link, bool *is_reply, struct error *error) {
    struct message message;
    bool is_received = message_receive(&message, link->channel, true, error);
    *is_reply = message.verb != VERB_ENDED;
    struct message *place = *is_reply ? &link->reply : &link->ended;
    message_deinit(place);
    *place = message;
    return is_received || (!error->message[0] && error_set(error, "it has exited"));
}

static bool await_reply(struct link *link, struct error *error) {
    for (bool is_reply = false; !is_reply;) {
        struct pollfd wait = {link->channel, POLLIN, 0};
        if (TEMP_FAILURE_RETRY(poll(&wait, 1, PATIENCE_SECONDS * 1000)) <= 0)
            return error_set(error,
                             "the agent did not answer within %d s: the JVM may be hung or "
                             "frozen",
                             PATIENCE_SECONDS);
        if (!receive(link, &is_reply, error))
            return false;
    }
    const char *reason = message_field(&link->reply, FIELD_REASON, 0);
    return link->reply.verb != VERB_FAILED || error_set(error, "%s", reason ? reason : "refused");
}

static bool connect_or_load(struct link *link, bool may_load, struct error *error) {
    const struct target *target = link->target;
    if (geteuid() != 0 && geteuid() != target->process.uid)
        return error_set(error, "it belongs to user %u: run jtally as that user or as root",
                         target->process.uid);
    if (!find_socket(link, error))
        return false;
    if (link->channel < 0 && !may_load && !target->has_agent)
        return true;
    if (link->channel < 0 && may_load &&
        !(attach_load_agent(target, error) && find_socket(link, error)))
        return false;
    if (link->channel < 0)
        return error_set(error, "its agent's socket is out of reach: run jtally in its container");
    return await_reply(link, error);
}

static bool blame(const struct link *link, struct error *error) {
    return error_prefix(error, "JVM %d", link->target->process.pid);
}

bool link_init(struct link *link, const struct target *target, bool may_load, struct error *error) {
    *link = (struct link){target, -1, message_create(VERB_IDLE), message_create(VERB_ENDED)};
    return connect_or_load(link, may_load, error) ||
           error_prefix(error, "cannot attach to JVM %d", target->process.pid);
}

void link_deinit(struct link *link) {
    if (link->channel >= 0)
        close(link->channel);
    message_deinit(&link->reply);
    message_deinit(&link->ended);
}

bool link_ask(struct link *link, struct message request, struct error *error) {
    /* When the agent has gone, its last messages are still to be read. */
    bool is_answered =
        link->channel < 0 ||
        ((message_send(&request, link->channel, error) || errno == EPIPE || errno == ECONNRESET) &&
         await_reply(link, error));
    message_deinit(&request);
    return is_answered || blame(link, error);
}

bool link_ask_recording(struct link *link, struct message request, struct error *error) {
    pid_t pid = link->target->process.pid;
    return link_ask(link, request, error) &&
           (link->reply.verb != VERB_IDLE ||
            error_set(error, "JVM %d is not recording: try 'jtally start %d' or 'jtally record %d'",
                      pid, pid, pid));
}

bool link_idle(struct link *link, int64_t nanos, int other_fd) {
    struct pollfd waits[] = {{link->channel, POLLIN, 0}, {other_fd, POLLIN, 0}};
    struct timespec timeout = clock_timespec(MAX(nanos, 0));
    if (link->ended.fd >= 0)
        return false;
    if (ppoll(waits, ARRAY_LENGTH(waits), &timeout, NULL) <= 0 || !waits[0].revents)
        return true;
    bool is_reply;
    struct error ignored;
    return receive(link, &is_reply, &ignored) && is_reply;
}

bool link_read_profile(const struct message *message, struct profile *profile,
                       struct error *error) {
    return format_read_received(message->fd, profile, error) ||
           error_prefix(error, "cannot read the agent's profile");
}
