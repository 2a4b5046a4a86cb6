#include "agent/requests.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "agent/live_watch.h"
#include "agent/recording.h"
#include "agent/runtime.h"
#include "base/memory.h"
#include "format/format.h"
#include "os/clock.h"
#include "profile/copier.h"

/* It may have left, or its recording ended, since. */
static const struct client *last_owner;

struct exchange {
    const struct message *request;
    struct message *reply;
    struct client *client;
    bool is_answered;
};

bool request_tell(int channel, const struct message *message) {
    struct error ignored;
    bool is_sent = message_send(message, channel, &ignored);
    if (!is_sent)
        shutdown(channel, SHUT_RDWR);
    return is_sent;
}

bool request_enclose(struct message *message, const struct profile *profile, struct error *error) {
    message->fd = memfd_create("jtally profile", MFD_CLOEXEC);
    if (message->fd < 0)
        return error_set_errno(error, "the JVM cannot make a file in memory");
    return format_write(format_for_path(".pb.gz", error), profile, message->fd, error);
}

/* An allocation's site and class, or a CPU sample's method and its caller. */
static uint32_t copy_leaf_end(struct copier *copier, uint32_t stack) {
    const struct profile_stack *leaf = profile_stack(copier->source, stack);
    const uint32_t locations[] = {profile_stack(copier->source, leaf->parent)->location,
                                  leaf->location};
    uint32_t copy = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(locations); i++)
        if (locations[i])
            copy = profile_add_stack(copier->target, copy, copier_location(copier, locations[i]));
    return copy;
}

/* Encoding stacks is most of what a snapshot costs, and a live view needs few of their frames. */
static bool reduce_to_sites(const struct profile *whole, struct profile *sites) {
    struct copier copier;
    bool has_profile = profile_init(sites);
    bool is_ready = copier_init(&copier, whole, sites) && has_profile;
    for (uint32_t i = 0; is_ready && i < whole->column_count; i++)
        is_ready = profile_add_column(sites, profile_string(whole, whole->columns[i].type),
                                      profile_string(whole, whole->columns[i].unit)) >= 0;
    for (uint32_t id = 0; is_ready && id < profile_sample_count(whole); id++) {
        const struct profile_sample *sample = profile_sample(whole, id);
        uint32_t stack = copy_leaf_end(&copier, sample->stack);
        int64_t *sums = profile_values(
            sites, profile_add_sample(sites, stack, copier_labels(&copier, sample->labels)));
        for (uint32_t i = 0; i < whole->column_count; i++)
            sums[i] += profile_values(whole, id)[i];
    }
    const struct profile_label *facts = whole->facts.data;
    for (size_t i = 0; is_ready && i < BUFFER_COUNT(&whole->facts, *facts); i++)
        profile_set_fact(sites, profile_string(whole, facts[i].key), "%s",
                         profile_string(whole, facts[i].value));
    sites->start_unix_nanos = whole->start_unix_nanos;
    sites->duration_nanos = whole->duration_nanos;
    copier_deinit(&copier);
    return is_ready && !profile_failed(sites);
}

/* Without `to`, until now. */
static bool enclose_between(struct periods *periods, const struct moment *from,
                            const struct moment *to, struct exchange *exchange,
                            struct error *error) {
    int64_t start_nanos = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    struct profile whole = {0}, sites = {0};
    bool wants_sites = message_field(exchange->request, FIELD_WANTS_SITES, 0);
    const char *end = exchange->reply->verb == VERB_ENDED ? "exit" : "flush";
    bool is_enclosed =
        periods_snapshot(periods, from, to, end, wants_sites, &whole, error) &&
        (!wants_sites || reduce_to_sites(&whole, &sites) || error_out_of_memory(error)) &&
        request_enclose(exchange->reply, wants_sites ? &sites : &whole, error);
    profile_deinit(&whole);
    profile_deinit(&sites);
    message_add_number(exchange->reply, FIELD_COST_NANOS,
                       clock_nanos(CLOCK_THREAD_CPUTIME_ID) - start_nanos);
    return is_enclosed;
}

/* It is sent before the recording can end, so that the last period starts where this one ends. */
static bool send_period(struct periods *periods, struct reader *reader, struct exchange *exchange,
                        struct error *error) {
    struct moment *now = periods_mark_now(periods, error);
    exchange->is_answered = now && enclose_between(periods, reader->from, now, exchange, error);
    message_add(exchange->reply, FIELD_WANTS_PERIOD, reader->name);
    if (exchange->is_answered && request_tell(exchange->client->channel, exchange->reply))
        periods_hold(periods, &reader->from, now);
    periods_hold(periods, &now, NULL);
    return exchange->is_answered;
}

static bool take_snapshot(struct recording *recording, void *context, struct error *error) {
    struct exchange *exchange = context;
    struct client *client = exchange->client;
    struct periods *periods = &recording->periods;
    const char *name = message_field(exchange->request, FIELD_WANTS_PERIOD, 0);
    client->is_following = true;
    if (!name)
        return enclose_between(periods, periods->base, NULL, exchange, error);
    if (!client->periods) /* A slow write may have kept the last one in its place from leaving. */
        periods_forget_user(periods, client);
    struct reader *reader = periods_find_reader(periods, name, client, error);
    if (!reader)
        return false;
    client->periods = periods;
    snprintf(client->reader_name, sizeof client->reader_name, "%s", name);
    return send_period(periods, reader, exchange, error);
}

static bool send_last_period(struct client *client, struct error *error) {
    struct message request = message_create(VERB_SNAPSHOT);
    struct message ended = message_create(VERB_ENDED);
    struct reader *reader =
        periods_find_reader(client->periods, client->reader_name, client, error);
    bool is_made =
        reader && send_period(client->periods, reader,
                              &(struct exchange){&request, &ended, client, false}, error);
    message_deinit(&ended);
    client->periods = NULL;
    return is_made;
}

void request_tell_end(struct client *client, const struct profile *profile, struct message *ended) {
    struct error ignored;
    bool is_made = client->periods
                       ? send_last_period(client, &ignored)
                       : profile && (ended->fd >= 0 || request_enclose(ended, profile, &ignored)) &&
                             request_tell(client->channel, ended);
    if (!is_made)
        shutdown(client->channel, SHUT_RDWR);
}

static bool forget(struct recording *recording, void *client, struct error *error) {
    (void)error;
    periods_forget_user(&recording->periods, client);
    return true;
}

void request_forget(struct client *client) {
    struct error ignored;
    if (client->periods)
        (void)!recording_visit(forget, client, &ignored);
}

static bool describe(struct recording *recording, void *context, struct error *error) {
    (void)error;
    struct message *reply = ((struct exchange *)context)->reply;
    struct buffer options = {0};
    options_serialize(&recording->options, &options);
    message_add(reply, FIELD_OPTIONS, buffer_string(&options));
    buffer_deinit(&options);
    message_add_number(reply, FIELD_AGE_NANOS,
                       clock_nanos(CLOCK_MONOTONIC) - recording->origin.start_nanos);
    for (size_t i = 0; output_path(recording->output, i); i++)
        message_add(reply, FIELD_FILE, output_path(recording->output, i));
    if (last_owner && last_owner->is_owner)
        message_add(reply, FIELD_IS_OWNED, "");
    return true;
}

/* The facts of the whole recording so far, each as a field under its own key. */
static bool describe_with_facts(struct recording *recording, void *context, struct error *error) {
    struct profile facts;
    if (profile_init(&facts)) {
        const struct totals *totals = collector_hold(recording->collector);
        if (totals)
            totals_describe_now(totals, &facts);
        collector_let_go(recording->collector);
        describe_recording(&facts, &recording->origin, "flush");
    }
    bool is_described = describe(recording, context, error);
    const struct profile_label *all = facts.facts.data;
    for (size_t i = 0; i < BUFFER_COUNT(&facts.facts, *all); i++)
        message_add(((struct exchange *)context)->reply, profile_string(&facts, all[i].key),
                    profile_string(&facts, all[i].value));
    profile_deinit(&facts);
    return is_described;
}

static bool follow(struct recording *recording, void *context, struct error *error) {
    ((struct exchange *)context)->client->is_following = true;
    return describe(recording, context, error);
}

static bool own(struct recording *recording, void *context, struct error *error) {
    struct client *client = ((struct exchange *)context)->client;
    client->is_owner = true;
    last_owner = client;
    return follow(recording, context, error);
}

static JNIEnv *attach(struct error *error) {
    JNIEnv *jni = runtime_attach(THREAD_NAME_CONTROL);
    if (!jni)
        error_set(error, "the JVM would not attach a thread; its heap may be full");
    return jni;
}

/* A plain snapshot stays out of the JVM, so it can be had from one that is stuck or out of heap. */
static bool collect_garbage(struct error *error) {
    JNIEnv *jni = attach(error);
    if (jni) {
        live_collect_now(jni);
        runtime_detach();
    }
    return jni != NULL;
}

static bool start(struct exchange *exchange, struct error *error) {
    const struct message *request = exchange->request;
    struct recording *recording =
        recording_parse(message_field(request, FIELD_OPTIONS, 0), FILES_AS_NAMED, error);
    if (!recording)
        return false;
    JNIEnv *jni = NULL;
    if (!output_is_writable(recording->output, error))
        error_prefix(error, "the JVM writes this file itself, unlike those of 'dump' and 'stop'");
    else if (runtime_init_now(runtime.vm, error))
        jni = attach(error);
    if (!jni) {
        recording_destroy(recording);
        return false;
    }
    bool has_started = recording_start(recording, jni, false, error);
    runtime_detach();
    return has_started &&
           recording_visit(message_field(request, FIELD_IS_OWNED, 0) ? own : describe, exchange,
                           error);
}

void request_stop_recording(void) {
    JNIEnv *jni = runtime_attach(THREAD_NAME_CONTROL);
    recording_stop(jni);
    if (jni)
        runtime_detach();
}

static bool obey(struct exchange *exchange, struct error *error) {
    switch (exchange->request->verb) {
    case VERB_STATUS:
        return recording_visit(describe_with_facts, exchange, error);
    case VERB_START:
        return start(exchange, error);
    case VERB_SNAPSHOT:
        return (!message_field(exchange->request, FIELD_WANTS_GC, 0) || collect_garbage(error)) &&
               recording_visit(take_snapshot, exchange, error);
    case VERB_STOP:
        if (!recording_visit(follow, exchange, error))
            return false;
        request_stop_recording();
        return true;
    default:
        return error_set(error, "that message is no request");
    }
}

static void answer(struct exchange *exchange) {
    struct message *reply = exchange->reply;
    struct error error = {"a recording began or ended meanwhile: try again"};
    message_add(reply, FIELD_VERSION, JTALLY_VERSION);
    message_add_number(reply, FIELD_MEMORY_BYTES, (int64_t)memory_held_bytes());
    bool is_start = exchange->request->verb == VERB_START;
    if (is_start != recording_is_running() && obey(exchange, &error))
        return;
    if (is_start == recording_is_running())
        reply->verb = is_start ? VERB_BUSY : VERB_IDLE;
    else
        message_fail(reply, error.message);
}

void request_serve(const struct message *request, struct client *client) {
    struct message reply = message_create(VERB_DONE);
    struct exchange exchange = {request, &reply, client, false};
    answer(&exchange);
    if (!exchange.is_answered)
        request_tell(client->channel, &reply);
    message_deinit(&reply);
}
