#include "cli/run_summary.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/command.h"
#include "format/format.h"
#include "format/unicode.h"
#include "profile/schema.h"

/* An agent looks for its owner ten times a second; the rest is for a large file on a slow disk. */
#define FINISH_POLL_MILLIS 10
#define FINISH_POLL_COUNT 500

#define ROWS_FOR_ONE_JVM 10
#define ROWS_FOR_SEVERAL_JVMS 5
#define MAX_SUMMARIES 5

bool summary_can_read(const char *path) {
    struct error ignored;
    const struct format *format = format_for_path(path, &ignored);
    return format == format_for_path(".pb.gz", &ignored) ||
           format == format_for_path(".pprof", &ignored);
}

static bool is_recording(const struct member *member) {
    return member->is_alive && !member->has_finished;
}

/* Appends a bool for each JVM: whether it was still recording when the command ended. */
static void finish_recordings(struct owner *owner, struct buffer *outlived) {
    struct member member;
    for (unsigned number = 1; owner_read_member(owner, number, &member); number++) {
        buffer_append(outlived, &(bool){is_recording(&member)}, sizeof(bool));
        member_deinit(&member);
    }
    owner_leave(owner);
    int polls_left = FINISH_POLL_COUNT;
    for (unsigned number = 1; owner_read_member(owner, number, &member);) {
        if (number > outlived->size) /* It joined at the last moment. */
            buffer_append(outlived, &(bool){true}, sizeof(bool));
        if (is_recording(&member) && polls_left-- > 0)
            nanosleep(&(struct timespec){.tv_nsec = FINISH_POLL_MILLIS * NANOS_PER_MILLI}, NULL);
        else
            number++;
        member_deinit(&member);
    }
}

/* Steps through the member's files, from NULL to NULL. */
static const char *next_file(const struct member *member, const char *path) {
    const char *files = member->files.data;
    size_t offset = path ? (size_t)(path - files) + strlen(path) + 1 : 0;
    return offset < member->files.size ? files + offset : NULL;
}

/* Appends the JVM's heading to `list`, and prints its summary unless `row_limit` is 0. */
static void summarize(const struct member *member, size_t row_limit, struct buffer *list) {
    const char *recording = NULL;
    for (const char *path = NULL; (path = next_file(member, path));)
        if (summary_can_read(path))
            recording = path;
    buffer_printf(list, "jtally: pid %d", member->pid);
    if (!recording) {
        buffer_append_string(list, "\n");
        return;
    }
    struct profile profile;
    struct error error;
    bool good = format_read_path(recording, &profile, &error);
    if (good) {
        const char *main_name = profile_fact(&profile, FACT_MAIN);
        buffer_append_string(list, ", ");
        unicode_append_harmless(list, main_name && *main_name ? main_name : "no main class");
    }
    if (good && row_limit) {
        fputc('\n', stderr);
        good = format_write_summary(&profile, row_limit, STDERR_FILENO, &error);
    }
    buffer_append_string(list, "\n");
    if (!good)
        command_complain("no summary: %s", error.message);
    profile_deinit(&profile);
}

static void list_files(const struct member *member, struct buffer *scratch_folder,
                       struct buffer *list) {
    for (const char *path = NULL; (path = next_file(member, path));) {
        if (strncmp(path, buffer_string(scratch_folder), scratch_folder->size) == 0 ||
            access(path, F_OK) != 0) /* It has been pruned. */
            continue;
        buffer_append_string(list, "  wrote ");
        unicode_append_harmless(list, path);
        buffer_append_string(list, "\n");
    }
}

/* NULL for a JVM that ended as it should. */
static const char *describe_fate(const struct member *member, bool outlived) {
    if (is_recording(member))
        return "is still running and has not answered; it will write its files and stop recording";
    if (!member->has_finished)
        return member->files.size ? "was killed or crashed: this is what it had at its last flush"
                                  : "was killed or crashed before it wrote anything; a shorter "
                                    "--flush would have kept a part";
    if (!member->files.size)
        return "could not write any file";
    return outlived ? "outlived the command: its recording has ended, and it was left running"
                    : NULL;
}

static void explain_absence(const struct options *options) {
    if (options->main_pattern)
        command_complain("no JVM was recorded: none had a main class or jar that matches '%s'; "
                         "without --main, all are listed",
                         options->main_pattern);
    else
        command_complain("no JVM was recorded: none started with the agent. One that was already "
                         "running, is in a "
                         "container or has a cleared environment is out of reach.");
}

void summary_collect(struct owner *owner, const struct options *options) {
    struct buffer outlived = {0}, list = {0};
    finish_recordings(owner, &outlived);
    size_t count = BUFFER_COUNT(&outlived, bool);
    size_t row_limit = count == 1 ? ROWS_FOR_ONE_JVM : ROWS_FOR_SEVERAL_JVMS;
    if (count > 1)
        buffer_printf(&list, "jtally: %zu JVMs were recorded; --main GLOB selects among them\n",
                      count);

    struct member member;
    for (unsigned i = 0; i < count && owner_read_member(owner, i + 1, &member); i++) {
        summarize(&member, count <= MAX_SUMMARIES ? row_limit : 0, &list);
        const char *fate = describe_fate(&member, BUFFER_ITEMS(&outlived, bool)[i]);
        if (fate)
            buffer_printf(&list, "  %s\n", fate);
        list_files(&member, &owner->folder, &list);
        member_deinit(&member);
    }
    if (count > MAX_SUMMARIES)
        buffer_append_string(&list, "jtally: 'jtally report FILE' prints a summary\n");

    if (count)
        fprintf(stderr, "\n%s", buffer_string(&list));
    else
        explain_absence(options);
    buffer_deinit(&outlived);
    buffer_deinit(&list);
}
