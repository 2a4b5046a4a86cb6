/* `jtally list` and `status`, which change nothing in a JVM. */
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/link.h"
#include "cli/live.h"
#include "format/document.h"
#include "format/numeral.h"
#include "format/page.h"
#include "profile/schema.h"
#include "profile/utf8.h"

#define LABEL_WIDTH 11 /* as a paragraph's */

static const char *state_name(bool has_agent, bool is_recording) {
    if (is_recording)
        return "recording";
    return has_agent ? "idle" : "no agent";
}

static struct numeral user_name(uid_t uid) {
    struct numeral name;
    const struct passwd *user = getpwuid(uid);
    if (user)
        snprintf(name.text, sizeof name.text, "%s", user->pw_name);
    else
        snprintf(name.text, sizeof name.text, "%u", uid);
    return name;
}

static json_t *json_of_bytes(const char *text) {
    struct buffer valid = {0};
    utf8_append_valid(&valid, text, strlen(text));
    json_t *value = document_text(buffer_string(&valid));
    buffer_deinit(&valid);
    return value;
}

static json_t *json_of_target(const struct target *target) {
    return json_pack("{sisososs}", "pid", target->process.pid, "user",
                     json_of_bytes(user_name(target->process.uid).text), "main",
                     json_of_bytes(target->main), "state",
                     state_name(target->has_agent, target->is_recording));
}

static void put_row(struct page *page, const char *pid, const char *user, const char *state,
                    const char *main) {
    page_put_right(page, pid, 7);
    const char *cells[] = {user, state, main};
    for (size_t i = 0; i < ARRAY_LENGTH(cells); i++) {
        page_put(page, "  ");
        page_pad(page, 9 + 12 * i);
        page_put(page, cells[i]);
    }
    page_end_line(page);
}

static bool list(struct live_request *request, struct error *error) {
    struct buffer found = {0};
    target_list(&found);
    const struct target *targets = found.data;
    size_t count = BUFFER_COUNT(&found, struct target);
    struct sink sink;
    sink_init(&sink, STDOUT_FILENO, false);
    if (request->wants_json) {
        struct document document = document_begin(&sink);
        document_open(&document, "jvms", '[');
        for (size_t i = 0; i < count; i++)
            document_put(&document, NULL, json_of_target(&targets[i]));
        document_close(&document, ']');
        document_end(&document);
    } else {
        struct page page = {.out = &sink.pending};
        put_row(&page, "PID", "USER", "STATE", "MAIN");
        for (size_t i = 0; i < count; i++) {
            char pid[16];
            snprintf(pid, sizeof pid, "%d", targets[i].process.pid);
            put_row(&page, pid, user_name(targets[i].process.uid).text,
                    state_name(targets[i].has_agent, targets[i].is_recording), targets[i].main);
        }
        page_deinit(&page);
    }
    buffer_deinit(&found);
    return sink_finish(&sink, error);
}

static const char *field_or_empty(const struct message *reply, const char *key) {
    const char *value = message_field(reply, key, 0);
    return value ? value : "";
}

/* What the agent costs and has lost. The reply has each under its key as a fact. */
static const struct figure {
    const char *label, *key, *member, *before, *unit, *after;
} figures[] = {
    {"Memory", FACT_MEMORY_BYTES, "memory_bytes", "", "bytes", " now"},
    {"Memory", FACT_MEMORY_PEAK_BYTES, "memory_peak_bytes", "", "bytes", " at most"},
    {"Memory", FACT_MEMORY_CAP_BYTES, "memory_cap_bytes", "capped at ", "bytes", ""},
    {"CPU", FACT_ALLOC_COST_NANOS, "alloc_cost_nanos", "", "nanoseconds",
     " for allocation samples"},
    {"CPU", FACT_AGENT_CPU_NANOS, "agent_cpu_nanos", "", "nanoseconds", " in the agent's threads"},
    {"CPU", FACT_PROCESS_CPU_NANOS, "process_cpu_nanos", "", "nanoseconds", " in the process"},
    {"Interval", FACT_STRETCHED_BYTES, "stretched_interval_bytes", "", "bytes",
     ", set by the budget"},
    {"Losses", FACT_LOST_SAMPLES, "lost_samples", "samples: ", NULL, ""},
    {"Losses", FACT_FOLDS, "folds", "folds: ", NULL, ""},
    {"Losses", FACT_FAILED_WRITES, "failed_writes", "failed writes: ", NULL, ""},
};

static void put_status_json(const struct target *target, const struct message *reply,
                            struct sink *sink) {
    struct document document = document_begin(sink);
    document_put(&document, "jvm", json_of_target(target));
    document_put(&document, "recording", json_boolean(target->is_recording));
    document_put(&document, "agent_version", json_of_bytes(field_or_empty(reply, FIELD_VERSION)));
    document_put(&document, "heap_bytes",
                 document_integer(target->has_agent, message_number(reply, FIELD_MEMORY_BYTES)));
    document_put(&document, "duration_nanos",
                 document_integer(target->is_recording, message_number(reply, FIELD_AGE_NANOS)));
    document_put(&document, "options", json_of_bytes(field_or_empty(reply, FIELD_OPTIONS)));
    document_put(&document, "owned", json_boolean(message_field(reply, FIELD_IS_OWNED, 0)));
    for (const struct figure *figure = figures; figure < figures + ARRAY_LENGTH(figures); figure++)
        document_put(&document, figure->member,
                     document_integer(message_field(reply, figure->key, 0) != NULL,
                                      message_number(reply, figure->key)));
    document_open(&document, "files", '[');
    for (size_t i = 0; message_field(reply, FIELD_FILE, i); i++)
        document_put(&document, NULL, json_of_bytes(message_field(reply, FIELD_FILE, i)));
    document_close(&document, ']');
    document_end(&document);
}

static void put_line(struct page *page, const char *label, const char *first, const char *second) {
    page_put(page, label);
    page_pad(page, LABEL_WIDTH);
    page_put(page, first);
    page_put(page, second);
    page_end_line(page);
}

static void put_figures(struct page *page, const struct message *reply) {
    const struct figure *end = figures + ARRAY_LENGTH(figures);
    for (const struct figure *figure = figures; figure < end; figure++) {
        int64_t number = message_number(reply, figure->key);
        struct numeral text = figure->unit
                                  ? numeral_scaled((double)number, figure->unit, NUMERAL_DIGITS)
                                  : numeral_count(number);
        if (message_field(reply, figure->key, 0))
            buffer_printf(page_next_part(page), "%s%s%s", figure->before, text.text, figure->after);
        if (figure + 1 == end || strcmp(figure->label, figure[1].label) != 0)
            page_put_paragraph(page, figure->label);
    }
}

static void put_status_text(const struct target *target, const struct message *reply,
                            struct sink *sink) {
    struct page page = {.out = &sink->pending};
    char text[64];
    snprintf(text, sizeof text, "%d ", target->process.pid);
    put_line(&page, "JVM", text, target->main);
    if (target->is_recording) {
        double age_nanos = (double)message_number(reply, FIELD_AGE_NANOS);
        const char *options = field_or_empty(reply, FIELD_OPTIONS);
        put_line(&page, "State", "recording for ",
                 numeral_scaled(age_nanos, "nanoseconds", NUMERAL_DIGITS).text);
        put_line(&page, "Options", *options ? options : "the defaults", "");
    } else {
        put_line(&page, "State", "not recording", target->has_agent ? "" : "; no agent is loaded");
    }
    if (message_field(reply, FIELD_IS_OWNED, 0))
        put_line(&page, "Ends", "with the 'jtally record' or 'top' that started it", "");
    for (size_t i = 0; message_field(reply, FIELD_FILE, i); i++)
        put_line(&page, "File", message_field(reply, FIELD_FILE, i), "");
    double heap_bytes = (double)message_number(reply, FIELD_MEMORY_BYTES);
    snprintf(text, sizeof text, ", with %s of heap",
             numeral_scaled(heap_bytes, "bytes", NUMERAL_DIGITS).text);
    if (target->has_agent)
        put_line(&page, "Agent", field_or_empty(reply, FIELD_VERSION),
                 message_field(reply, FACT_MEMORY_BYTES, 0) ? "" : text);
    if (target->is_recording)
        put_figures(&page, reply);
    page_deinit(&page);
}

static bool status(struct live_request *request, struct error *error) {
    struct target *target = &request->target;
    struct link link;
    bool is_done = link_init(&link, target, false, error) &&
                   link_ask(&link, message_create(VERB_STATUS), error);
    if (is_done) {
        target->has_agent = link.channel >= 0;
        target->is_recording = link.reply.verb == VERB_DONE;
        struct sink sink;
        sink_init(&sink, STDOUT_FILENO, false);
        (request->wants_json ? put_status_json : put_status_text)(target, &link.reply, &sink);
        is_done = sink_finish(&sink, error);
    }
    link_deinit(&link);
    return is_done;
}

int list_command(int argc, char **argv) {
    static const struct live_command command = {
        "Lists the HotSpot JVMs in sight, those in containers too. It only reads about them.\n",
        "  jtally list\n"
        "  jtally list --json | jq '.jvms[].pid'\n",
        LIVE_JSON, NULL, list};
    (void)argc;
    return live_serve(&command, argv);
}

int status_command(int argc, char **argv) {
    static const struct live_command command = {
        "Says whether a JVM is recording, since when, with which options and files, and what\n"
        "the agent has cost and lost. It never loads the agent.\n",
        "  jtally status 4242\n"
        "  jtally status app.jar --json | jq .recording\n",
        LIVE_TARGET | LIVE_JSON, NULL, status};
    (void)argc;
    return live_serve(&command, argv);
}
