#include "cli/watch.h"

#include <string.h>

#include "cli/command.h"
#include "control/option_list.h"

static void tell_unmet_options(const struct live_request *request, const char *running_text) {
    struct options running;
    struct error ignored;
    options_init(&running);
    (void)!options_parse(&running, running_text, &ignored);
    for (size_t i = 0; i < BUFFER_COUNT(&request->given, const char *); i++) {
        const char *name = BUFFER_ITEMS(&request->given, const char *)[i];
        struct buffer wanted = {0}, actual = {0};
        option_list_print(&request->options, name, &wanted);
        option_list_print(&running, name, &actual);
        if (strcmp(buffer_string(&wanted), buffer_string(&actual)) != 0)
            command_complain("--%s %s does not apply: the running recording has %s", name,
                             buffer_string(&wanted), actual.size ? buffer_string(&actual) : "none");
        buffer_deinit(&wanted);
        buffer_deinit(&actual);
    }
    options_deinit(&running);
}

bool watch_begin(struct watch *watch, const struct live_request *request, struct error *error) {
    struct link *link = &watch->link;
    watch->is_own = false;
    if (!link_init(link, &request->target, true, error))
        return false;
    struct message start = message_create(VERB_START);
    struct buffer options = {0};
    live_serialize_sampling(request, &options);
    message_add(&start, FIELD_OPTIONS, buffer_string(&options));
    message_add(&start, FIELD_IS_OWNED, "");
    buffer_deinit(&options);
    if (!link_ask(link, start, error))
        return false;
    watch->is_own = link->reply.verb != VERB_BUSY;
    if (watch->is_own)
        return true;
    if (!link_ask_recording(link, message_create(VERB_STATUS), error))
        return false;
    command_complain("JVM %d is already recording: reading from that, which is left as it is",
                     request->target.process.pid);
    tell_unmet_options(request, message_field(&link->reply, FIELD_OPTIONS, 0));
    return true;
}

bool watch_snapshot(struct watch *watch, unsigned wishes, struct profile *profile,
                    struct error *error) {
    struct link *link = &watch->link;
    *profile = (struct profile){0};
    bool is_answered = false;
    if (link->ended.fd < 0) {
        struct message request = message_create(VERB_SNAPSHOT);
        if (wishes & WATCH_SITES)
            message_add(&request, FIELD_WANTS_SITES, "");
        if (wishes & WATCH_PERIOD)
            message_add(&request, FIELD_WANTS_PERIOD, "");
        is_answered = link_ask_recording(link, request, error);
    }
    if (!is_answered && link->reply.verb == VERB_IDLE) /* Its last profile is on the way. */
        link_idle(link, 10 * NANOS_PER_SECOND, -1);
    bool has_ended = link->ended.fd >= 0;
    struct message *answer = has_ended ? &link->ended : &link->reply;
    if (!has_ended && !is_answered)
        return false;
    if ((wishes & WATCH_PERIOD) && !message_field(answer, FIELD_WANTS_PERIOD, 0))
        return error_set(error, has_ended ? "the JVM exited, or its recording was stopped"
                                          : "the JVM's agent is older than this command: use the "
                                            "jtally that came with it, or 'jtally dump'");
    return link_read_profile(answer, profile, error);
}

void watch_end(struct watch *watch) {
    struct link *link = &watch->link;
    struct error ignored;
    /* Leaving would stop it too, but the next command might come before it had. */
    if (watch->is_own && link_idle(link, 0, -1))
        (void)!link_ask(link, message_create(VERB_STOP), &ignored);
    link_deinit(link);
}
