#include "agent/server.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "agent/complaints.h"
#include "agent/recording.h"
#include "agent/requests.h"
#include "jvm/activity.h"
#include "os/channel.h"
#include "os/clock.h"
#include "os/worker.h"

#define MAX_CLIENTS 16
/* A few messages. Each may hold a profile in memory until it is read. */
#define MAX_UNREAD_BYTES (2 * KIB)
#define RETRY_NANOS (100 * NANOS_PER_MILLI)

/* Only the server's thread changes these, and it holds the lock to add or remove a client. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct client clients[MAX_CLIENTS];
static int listener = -1;
static char name[64];

static void refuse(int channel, const char *reason) {
    struct message refusal = message_create(VERB_FAILED);
    message_fail(&refusal, reason);
    request_tell(channel, &refusal);
    message_deinit(&refusal);
}

static void tell_followers(const struct profile *profile) {
    struct message ended = message_create(VERB_ENDED);
    pthread_mutex_lock(&lock);
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        client->is_owner = false;
        if (atomic_exchange(&client->is_following, false))
            request_tell_end(client, profile, &ended);
    }
    pthread_mutex_unlock(&lock);
    message_deinit(&ended);
}

static void replace_client(struct client *client, int channel) {
    request_forget(client);
    pthread_mutex_lock(&lock);
    bool was_owner = client->is_owner;
    if (client->arrival_nanos)
        close(client->channel);
    *client = (struct client){.channel = channel,
                              .arrival_nanos = channel < 0 ? 0 : clock_nanos(CLOCK_MONOTONIC)};
    pthread_mutex_unlock(&lock);
    if (was_owner)
        request_stop_recording();
}

/* A free place, or else that of the oldest client that follows no recording. */
static struct client *find_place(void) {
    struct client *place = NULL;
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++)
        if (!client->is_following && (!place || client->arrival_nanos < place->arrival_nanos))
            place = client;
    return place;
}

static void admit(void) {
    int channel = channel_accept(listener);
    if (channel < 0) {
        clock_sleep(RETRY_NANOS); /* Out of descriptors, the listener stays ready. */
        return;
    }
    bool is_trusted = channel_peer_is_us_or_root(channel);
    struct client *place = is_trusted ? find_place() : NULL;
    if (place) {
        replace_client(place, channel);
        request_tell(channel, &(struct message){.verb = VERB_DONE, .fd = -1});
        return;
    }
    refuse(channel, is_trusted ? "the agent has too many clients: end a 'jtally top' or 'record'"
                               : "only the JVM's user and root may control it");
    close(channel);
}

static void serve(struct client *client) {
    struct message request;
    struct error error;
    bool is_received = message_receive(&request, client->channel, false, &error);
    if (!is_received && error.message[0])
        refuse(client->channel, error.message);
    if (is_received && channel_unread_bytes(client->channel) <= MAX_UNREAD_BYTES)
        request_serve(&request, client);
    else
        replace_client(client, -1);
    message_deinit(&request);
}

static void *run(void *unused) {
    activity_is_ours = true;
    struct pollfd waits[MAX_CLIENTS + 1];
    struct pollfd *arrivals = &waits[MAX_CLIENTS];
    do {
        for (size_t i = 0; i < MAX_CLIENTS; i++)
            waits[i] =
                (struct pollfd){clients[i].arrival_nanos ? clients[i].channel : -1, POLLIN, 0};
        *arrivals = (struct pollfd){listener, POLLIN, 0};
        if (poll(waits, ARRAY_LENGTH(waits), -1) < 0 && errno != EINTR)
            clock_sleep(RETRY_NANOS);
        for (size_t i = 0; i < MAX_CLIENTS; i++)
            if (waits[i].revents)
                serve(&clients[i]);
        if (arrivals->revents == POLLIN)
            admit();
    } while (!(arrivals->revents & ~POLLIN));

    /* The application has closed our descriptor. The next attach opens another. */
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        replace_client(&clients[i], -1);
    pthread_mutex_lock(&lock);
    listener = -1;
    pthread_mutex_unlock(&lock);
    return unused;
}

static bool start(struct error *error) {
    uint64_t secret = (uint64_t)clock_nanos(CLOCK_MONOTONIC);
    (void)!getrandom(&secret, sizeof secret, GRND_NONBLOCK);
    snprintf(name, sizeof name, PROTOCOL_NAME_PREFIX "%016" PRIx64, getpid(), secret);
    listener = channel_listen(name);
    if (listener < 0)
        return error_set_errno(error, "cannot open the control socket");
    recording_set_end_listener(tell_followers);
    if (worker_start(THREAD_NAME_CONTROL, run, NULL, NULL, error))
        return true;
    close(listener);
    listener = -1;
    return false;
}

bool server_open(struct error *error) {
    pthread_mutex_lock(&lock);
    bool is_open = listener >= 0 || start(error);
    pthread_mutex_unlock(&lock);
    return is_open;
}

int server_connect(struct error *error) {
    pthread_mutex_lock(&lock);
    int channel = -1;
    if (listener >= 0 || start(error)) {
        channel = channel_create();
        if (channel < 0 || !channel_connect(channel, name)) {
            error_set_errno(error, "cannot connect to the control socket");
            if (channel >= 0)
                close(channel);
            channel = -1;
        }
    }
    pthread_mutex_unlock(&lock);
    return channel;
}

void server_open_or_complain(void) {
    struct error error;
    if (!server_open(&error))
        complain(error.message);
}
