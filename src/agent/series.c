#include "agent/series.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "control/file_pattern.h"
#include "os/path.h"
#include "os/seal.h"

static void tag_pattern(struct series *series, const char *tag) {
    struct buffer tagged = {0};
    path_append_tagged(&tagged, buffer_string(&series->pattern), tag);
    if (tagged.failed)
        return;
    buffer_deinit(&series->pattern);
    series->pattern = tagged;
}

/* Without memory the path stays, and its file will be set aside. */
static bool expand_path(struct series *series, struct error *error) {
    struct buffer path = {0};
    series->is_written = false;
    bool is_expanded =
        file_pattern_expand(buffer_string(&series->pattern), series->unix_seconds, &path, error);
    buffer_deinit(is_expanded ? &series->path : &path);
    if (is_expanded)
        series->path = path;
    return is_expanded;
}

bool series_init(struct series *series, const char *pattern, bool loops, time_t unix_seconds,
                 struct error *error) {
    *series =
        (struct series){.unix_seconds = unix_seconds, .has_pid = file_pattern_has(pattern, 'p')};
    if (!file_pattern_settle(pattern, &series->pattern, error) ||
        !file_pattern_append_glob(pattern, &series->glob, error) || !expand_path(series, error))
        return false;
    if (!format_for_path(buffer_string(&series->path), error))
        return false;
    if (loops && !file_pattern_has(path_name(pattern), 't'))
        tag_pattern(series, ".%t");
    return expand_path(series, error);
}

void series_deinit(struct series *series) {
    file_hold_release(&series->latest);
    buffer_deinit(&series->pattern);
    buffer_deinit(&series->glob);
    buffer_deinit(&series->path);
}

void series_add_pid(struct series *series) {
    char tag[16];
    snprintf(tag, sizeof tag, "-%d", getpid());
    tag_pattern(series, tag);
    series->has_pid = true;
    expand_path(series, &(struct error){0});
}

void series_begin_file(struct series *series, time_t unix_seconds) {
    series->unix_seconds =
        series->is_written ? MAX(unix_seconds, series->unix_seconds + 1) : unix_seconds;
    expand_path(series, &(struct error){0});
}

static bool tell(struct series *series, bool worked, const struct error *error,
                 complainer *complain) {
    if (!worked && !series->is_failing)
        complain(error->message);
    series->is_failing = !worked;
    if (worked)
        series->folder_mode = file_folder_mode(buffer_string(&series->path));
    return worked;
}

void series_check(struct series *series, complainer *complain) {
    struct error error;
    tell(series, file_check_writable(buffer_string(&series->path), &error), &error, complain);
}

/* Two JVMs that took the name in turns would set a file aside at every flush, without end. */
static void yield_name(struct series *series, complainer *complain) {
    series->is_written = false;
    if (series->has_pid)
        return;
    struct error notice;
    series_add_pid(series);
    error_set(&notice, "something else has taken the name of the file; now writing %s",
              buffer_string(&series->path));
    complain(notice.message);
}

bool series_is_pprof(const char *path) {
    struct error ignored;
    return format_for_path(path, &ignored) == format_for_path(".pprof", &ignored);
}

bool series_write_draft(struct file_draft *draft, const char *path, mode_t mode,
                        const struct profile *profile, struct error *error) {
    const struct format *format = format_for_path(path, error);
    if (!format || !file_draft_open(draft, path, mode, error))
        return false;
    if (format_write(format, profile, draft->fd, error))
        return true;
    file_draft_discard(draft);
    return error_prefix(error, "cannot write %s", path);
}

static uint64_t seal_key(const struct series *series) {
    return hash_bytes(series->glob.data, series->glob.size);
}

static bool replace_file(struct series *series, const struct profile *profile, mode_t mode,
                         struct error *error) {
    struct file_draft draft;
    if (!series_write_draft(&draft, buffer_string(&series->path), mode, profile, error))
        return false;
    series->lacks_seal = !seal_apply(draft.fd, seal_key(series));
    if (!file_draft_publish_and_hold(&draft, series->is_written ? FILE_REPLACE : FILE_SET_ASIDE,
                                     &series->latest, error))
        return false;
    series->is_written = true;
    return true;
}

bool series_write(struct series *series, const struct profile *profile, mode_t mode,
                  bool keeps_folder, complainer *complain) {
    if (series->is_written &&
        file_was_displaced(buffer_string(&series->path), series->latest.identity))
        yield_name(series, complain);
    file_hold_release_if_removed(&series->latest);
    if (keeps_folder && series->folder_mode)
        file_restore_folder(buffer_string(&series->path), series->folder_mode);
    struct error error;
    return tell(series, replace_file(series, profile, mode, &error), &error, complain);
}

void series_prune(struct series *series, struct prune_limits limits) {
    const char *path = buffer_string(&series->path);
    struct buffer folder = {0};
    buffer_append(&folder, path, (size_t)(path_name(path) - path));
    prune_folder(buffer_string(&folder), buffer_string(&series->glob), seal_key(series), limits);
    buffer_deinit(&folder);
}
