#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "control/relay_options.h"
#include "format/otlp.h"
#include "format/pprof.h"
#include "relay/destination.h"

#define UNNAMED_SERVICE "java"

/* What tells this JVM's profiles from others'. The strings of a profile are valid UTF-8. */
struct identity {
    struct profile strings;
    uint32_t labels;
    char service[256];
};

static void add_label(struct profile *strings, struct buffer *labels, const char *key,
                      const char *value) {
    struct profile_label label = profile_make_label(strings, key, value);
    buffer_append(labels, &label, sizeof label);
}

static bool identity_init(struct identity *identity, const struct destination *destination,
                          const struct ledger *ledger) {
    const struct relay_options *options = destination->options;
    struct profile *strings = &identity->strings;
    if (!profile_init(strings))
        return false;
    const char *name = options->service ? options->service : ledger->main;
    snprintf(identity->service, sizeof identity->service, "%s", *name ? name : UNNAMED_SERVICE);
    for (char *at = identity->service; *(at += strspn(at, RELAY_SERVICE_CHARACTERS));)
        *at = '_';

    struct buffer labels = {0};
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) == 0 && host[0])
        add_label(strings, &labels, destination->is_otlp ? "host.name" : "host", host);
    if (destination->is_otlp)
        add_label(strings, &labels, "service.name", identity->service);
    for (size_t i = 0; i < BUFFER_COUNT(&options->labels, char *); i++) {
        const char *text = BUFFER_ITEMS(&options->labels, char *)[i];
        const char *colon = strchr(text, ':');
        char key[128];
        snprintf(key, sizeof key, "%.*s", (int)(colon - text), text);
        add_label(strings, &labels, key, colon + 1);
    }
    identity->labels =
        profile_add_labels(strings, labels.data, BUFFER_COUNT(&labels, struct profile_label));
    bool is_sound = !labels.failed && !profile_failed(strings);
    buffer_deinit(&labels);
    return is_sound;
}

static void write_otlp(const struct identity *identity, const struct profile *profile,
                       struct sink *sink) {
    struct otlp_attribute resource[RELAY_MAX_LABELS + 2];
    size_t count;
    const struct profile_label *labels =
        profile_labels(&identity->strings, identity->labels, &count);
    for (size_t i = 0; i < count; i++)
        resource[i] = (struct otlp_attribute){profile_string(&identity->strings, labels[i].key),
                                              profile_string(&identity->strings, labels[i].value)};
    otlp_write(profile, resource, count, sink);
}

/* The name is SERVICE{KEY=VALUE,...}, and has no escapes. */
static void append_pyroscope_query(struct buffer *url, const struct identity *identity,
                                   const struct profile *profile) {
    struct buffer name = {0};
    buffer_printf(&name, "%s{", identity->service);
    size_t count;
    const struct profile_label *labels =
        profile_labels(&identity->strings, identity->labels, &count);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&name, "%s%s=", i ? "," : "",
                      profile_string(&identity->strings, labels[i].key));
        for (const char *at = profile_string(&identity->strings, labels[i].value); *at; at++)
            buffer_append(&name, strchr(",{}", *at) ? "_" : at, 1);
    }
    buffer_append_string(&name, "}");
    char *escaped = name.failed ? NULL : curl_easy_escape(NULL, buffer_string(&name), 0);
    int64_t until_nanos = profile->start_unix_nanos + profile->duration_nanos;
    if (escaped)
        buffer_printf(
            url, "?name=%s&from=%" PRId64 "&until=%" PRId64 "&format=pprof&spyName=jtally", escaped,
            profile->start_unix_nanos / NANOS_PER_SECOND, until_nanos / NANOS_PER_SECOND);
    url->failed |= !escaped;
    curl_free(escaped);
    buffer_deinit(&name);
}

struct body_sink {
    struct sink sink;
    struct buffer *body;
};

static void append_to_body(struct sink *sink, const unsigned char *bytes, size_t size) {
    buffer_append(((struct body_sink *)sink)->body, bytes, size);
}

static bool fill(struct parcel *parcel, const struct destination *destination,
                 const struct identity *identity, const struct profile *profile) {
    struct body_sink out = {.body = &parcel->body};
    sink_init(&out.sink, -1, true);
    out.sink.forward = append_to_body;
    buffer_append(&parcel->url, destination->url.data, destination->url.size);
    if (destination->is_otlp) {
        write_otlp(identity, profile, &out.sink);
    } else {
        append_pyroscope_query(&parcel->url, identity, profile);
        pprof_write(profile, &out.sink);
    }
    struct error ignored;
    return sink_finish(&out.sink, &ignored) && !parcel->url.failed && !parcel->body.failed;
}

struct parcel *destination_pack(const struct destination *destination, const struct ledger *ledger,
                                const struct profile *profile) {
    struct parcel *parcel = memory_allocate(sizeof *parcel);
    if (!parcel)
        return NULL;
    struct identity identity;
    bool is_packed = identity_init(&identity, destination, ledger) &&
                     fill(parcel, destination, &identity, profile);
    profile_deinit(&identity.strings);
    if (is_packed)
        return parcel;
    parcel_destroy(parcel);
    return NULL;
}

void parcel_destroy(struct parcel *parcel) {
    buffer_deinit(&parcel->url);
    buffer_deinit(&parcel->body);
    memory_free(parcel);
}
