/* `jtally start`, `dump` and `stop`: a recording that outlasts the commands. */
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/deliver.h"
#include "cli/link.h"
#include "control/file_pattern.h"
#include "profile/schema.h"

static bool shares_our_files(const struct target *target) {
    return process_shares(&target->process, "root") && process_shares(&target->process, "ns/mnt");
}

static void tell_own_files(const struct link *link) {
    const char *path;
    for (size_t i = 0; (path = message_field(&link->reply, FIELD_FILE, i)); i++)
        command_complain("the JVM's own file is %s%s", path,
                         shares_our_files(link->target) ? "" : ", in its file system");
}

/* The JVM writes these, and a relative path means our folder and not its. */
static bool serialize_with_files(const struct live_request *request, struct buffer *text,
                                 struct error *error) {
    struct options files;
    options_init(&files);
    bool is_good = true;
    for (size_t i = 0; is_good && i < BUFFER_COUNT(&request->options.files, char *); i++) {
        const char *pattern = BUFFER_ITEMS(&request->options.files, char *)[i];
        struct buffer anchored = {0};
        if (pattern[0] != '/' && !shares_our_files(&request->target))
            is_good = error_set(error,
                                "the JVM has a file system of its own, so it cannot write '%s' "
                                "here: name the file to 'jtally dump' or 'stop' instead, or give "
                                "an absolute path in its file system",
                                pattern);
        else
            is_good = file_pattern_anchor(pattern, &anchored, error) &&
                      options_set(&files, "file", buffer_string(&anchored), error);
        buffer_deinit(&anchored);
    }
    live_serialize_sampling(request, text);
    buffer_append_string(text, ",");
    options_serialize(&files, text);
    options_deinit(&files);
    return is_good;
}

static bool ask_to_start(struct link *link, const char *options, bool is_relayed,
                         struct error *error) {
    pid_t pid = link->target->process.pid;
    struct message start = message_create(VERB_START);
    message_add(&start, FIELD_OPTIONS, options);
    if (!link_ask(link, start, error))
        return false;
    if (link->reply.verb == VERB_BUSY)
        return error_set(error, "JVM %d is already recording: see 'jtally status %d'", pid, pid);
    command_complain("JVM %d is recording; 'jtally dump %d' reads it, and 'jtally stop %d' ends it",
                     pid, pid, pid);
    tell_own_files(link);
    if (!is_relayed && !message_field(&link->reply, FIELD_FILE, 0))
        command_complain("without -o it keeps no file, so fetch the data before it exits");
    return true;
}

static bool start(struct live_request *request, struct error *error) {
    struct buffer options = {0};
    bool is_done = serialize_with_files(request, &options, error);
    if (is_done) {
        struct link link;
        is_done = link_init(&link, &request->target, true, error) &&
                  ask_to_start(&link, buffer_string(&options),
                               options_want_relay(&request->options), error);
        link_deinit(&link);
    }
    buffer_deinit(&options);
    return is_done;
}

static bool validate_start(const struct live_request *request, struct error *error) {
    return !deliver_uses_stdout(request) || error_set(error, "'-o -' is for 'jtally dump'");
}

static bool deliver_enclosed(const struct live_request *request, const struct message *message,
                             struct error *error) {
    struct profile profile;
    bool is_read = link_read_profile(message, &profile, error);
    if (is_read) /* The JVM runs on. */
        profile_set_fact(&profile, FACT_END, "flush");
    bool is_done = is_read && deliver(request, &profile, error);
    profile_deinit(&profile);
    return is_done;
}

static bool dump(struct live_request *request, struct error *error) {
    struct link link;
    bool is_done =
        link_init(&link, &request->target, false, error) && deliver_prepare(request, error);
    if (is_done) {
        struct message snapshot = message_create(VERB_SNAPSHOT);
        if (request->wants_gc)
            message_add(&snapshot, FIELD_WANTS_GC, "");
        is_done = link_ask_recording(&link, snapshot, error) &&
                  deliver_enclosed(request, &link.reply, error);
    }
    link_deinit(&link);
    return is_done;
}

/* Each write makes a new file. 0 while there is none. */
static ino_t identify_own_file(const struct link *link) {
    struct stat status;
    const char *path = message_field(&link->reply, FIELD_FILE, 0);
    return path && stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool rescue(const struct live_request *request, const struct link *link,
                   struct error *error) {
    struct profile profile;
    if (link_read_profile(&link->ended, &profile, error)) {
        deliver_rescue(request, &profile);
        error_set(error, "the JVM could not write its own file");
    }
    profile_deinit(&profile);
    return false;
}

static bool stop(struct live_request *request, struct error *error) {
    struct link link;
    bool is_done = link_init(&link, &request->target, false, error) &&
                   link_ask_recording(&link, message_create(VERB_STATUS), error);
    bool needs_files = request->options.files.size || request->wants_json ||
                       !message_field(&link.reply, FIELD_FILE, 0) ||
                       !shares_our_files(&request->target);
    ino_t earlier_file = identify_own_file(&link);
    is_done = is_done && (!needs_files || deliver_prepare(request, error)) &&
              link_ask_recording(&link, message_create(VERB_STOP), error);
    if (is_done)
        tell_own_files(&link);
    if (is_done && needs_files)
        is_done = deliver_enclosed(request, &link.ended, error);
    else if (is_done && (!identify_own_file(&link) || identify_own_file(&link) == earlier_file))
        is_done = rescue(request, &link, error);
    link_deinit(&link);
    return is_done;
}

int start_command(int argc, char **argv) {
    static const struct live_command command = {
        "Starts a recording in a running JVM, and leaves it running. With -o the JVM itself keeps\n"
        "that file up to date, as its own user and in its own file system, until it exits.\n",
        "  jtally start 4242\n"
        "  jtally start com.acme.Main --alloc 128k -o /var/log/app/profile.pb.gz\n",
        LIVE_TARGET | LIVE_SAMPLING | LIVE_FILES | LIVE_FLUSH | LIVE_HTTP | LIVE_PUSH,
        validate_start, start};
    (void)argc;
    return live_serve(&command, argv);
}

int dump_command(int argc, char **argv) {
    static const struct live_command command = {
        "Writes all that a JVM has recorded so far, and lets it go on. '-o -' writes a pprof file\n"
        "to standard output.\n",
        "  jtally dump 4242 -o now.pb.gz -o now.txt\n"
        "  jtally dump com.acme.Main --gc --json\n"
        "  kubectl exec app -- jtally dump 1 -o - > app.pb.gz\n",
        LIVE_TARGET | LIVE_FILES | LIVE_GC | LIVE_JSON, NULL, dump};
    (void)argc;
    return live_serve(&command, argv);
}

int stop_command(int argc, char **argv) {
    static const struct live_command command = {
        "Ends a JVM's recording, however it began, and writes it. Without -o it gets a file in\n"
        "this folder, unless the JVM writes one that you can reach.\n",
        "  jtally stop 4242 -o app.pb.gz\n", LIVE_TARGET | LIVE_FILES | LIVE_JSON, NULL, stop};
    (void)argc;
    return live_serve(&command, argv);
}
