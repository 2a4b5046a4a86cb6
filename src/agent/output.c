#include "agent/output.h"

#include <string.h>

#include "base/memory.h"
#include "control/owner.h"
#include "profile/schema.h"

struct target {
    struct series series;
    /* Where its file starts, if that is before the base: a period could not be written. */
    struct moment *arrears;
};

struct output {
    const struct options *options;
    struct membership membership;
    bool has_told_of_seals;
    size_t target_count;
    struct target targets[];
};

static bool add_target(struct output *output, const char *pattern, time_t now,
                       struct error *error) {
    struct series *series = &output->targets[output->target_count++].series;
    if (!series_init(series, pattern, output->options->loop_nanos > 0, now, error))
        return false;
    for (size_t earlier = 0; earlier + 1 < output->target_count; earlier++) {
        if (strcmp(output_path(output, earlier), buffer_string(&series->path)) == 0) {
            series_deinit(series);
            output->target_count--;
            break;
        }
    }
    return true;
}

struct output *output_create(const struct options *options, enum file_choice choice,
                             struct error *error) {
    static char *const default_patterns[] = {DEFAULT_FILE_PATTERN};
    size_t count = BUFFER_COUNT(&options->files, char *);
    char *const *patterns = count ? BUFFER_ITEMS(&options->files, char *) : default_patterns;
    if (!count && choice == FILES_OR_DEFAULT && !options_want_relay(options))
        count = 1;

    struct output *output = memory_allocate(sizeof *output + count * sizeof(struct target));
    if (!output) {
        error_out_of_memory(error);
        return NULL;
    }
    output->options = options;
    bool good = true;
    time_t now = time(NULL);
    for (size_t i = 0; good && i < count; i++)
        good = add_target(output, patterns[i], now, error);
    if (good)
        return output;
    output_destroy(output);
    return NULL;
}

void output_forget_periods(struct output *output, struct periods *periods) {
    for (size_t i = 0; i < output->target_count; i++)
        periods_hold(periods, &output->targets[i].arrears, NULL);
}

void output_destroy(struct output *output) {
    if (!output)
        return;
    for (size_t i = 0; i < output->target_count; i++)
        series_deinit(&output->targets[i].series);
    membership_deinit(&output->membership);
    memory_free(output);
}

const char *output_path(struct output *output, size_t index) {
    return index < output->target_count ? buffer_string(&output->targets[index].series.path) : NULL;
}

bool output_is_writable(struct output *output, struct error *error) {
    for (size_t i = 0; i < output->target_count; i++)
        if (!file_check_writable(output_path(output, i), error))
            return false;
    return true;
}

void output_check(struct output *output, complainer *complain) {
    const char *owner_folder = output->options->owner_folder;
    struct error error;
    if (owner_folder && !membership_init(&output->membership, owner_folder, &error))
        complain(error.message);
    for (size_t i = 0; i < output->target_count; i++) {
        struct series *series = &output->targets[i].series;
        if (owner_folder && output->membership.number != 1 && !series->has_pid)
            series_add_pid(series);
        series_check(series, complain);
    }
}

void output_begin_loop(struct output *output, int64_t start_unix_nanos) {
    for (size_t i = 0; i < output->target_count; i++)
        series_begin_file(&output->targets[i].series, start_unix_nanos / NANOS_PER_SECOND);
}

bool output_write_once(const struct output *output, const char *path, const struct profile *profile,
                       struct error *error) {
    struct file_draft draft;
    return series_write_draft(&draft, path, output->options->file_mode, profile, error) &&
           file_draft_publish(&draft, FILE_REPLACE, error);
}

static bool write_target(struct output *output, struct series *series,
                         const struct profile *profile, complainer *complain) {
    /* The owner removes its folder for good. */
    const char *owner_folder = output->options->owner_folder;
    bool is_owners = owner_folder &&
                     strncmp(buffer_string(&series->path), owner_folder, strlen(owner_folder)) == 0;
    bool was_written = series->is_written, had_pid = series->has_pid;
    if (!series_write(series, profile, output->options->file_mode, !is_owners, complain))
        return false;
    if (!was_written || had_pid != series->has_pid)
        membership_log_file(&output->membership, buffer_string(&series->path));
    return true;
}

/* One snapshot at a time, shared by neighbours that start at the same moment. */
struct shared_snapshot {
    struct profile profile;
    const struct moment *from; /* NULL when it holds nothing */
    bool is_reworked;
};

static bool share_snapshot(struct shared_snapshot *shared, struct periods *periods,
                           const struct moment *from, const struct moment *to, const char *end,
                           complainer *complain) {
    if (shared->from == from)
        return true;
    profile_deinit(&shared->profile);
    struct error error;
    shared->from =
        periods_snapshot(periods, from, to, end, shared->is_reworked, &shared->profile, &error)
            ? from
            : NULL;
    if (!shared->from)
        complain("there was no memory for a file; the next one will hold its data");
    return shared->from != NULL;
}

unsigned output_write(struct output *output, struct periods *periods, const char *end,
                      complainer *complain) {
    struct error error;
    struct moment *to = strcmp(end, END_LOOP) == 0 ? periods_mark_now(periods, &error) : NULL;
    unsigned failure_count = 0;
    struct shared_snapshot shared = {0};
    for (size_t i = 0; i < output->target_count; i++)
        shared.is_reworked |= !series_is_pprof(output_path(output, i));
    for (struct target *target = output->targets; target < output->targets + output->target_count;
         target++) {
        struct moment *from = target->arrears ? target->arrears : periods->base;
        const struct profile *profile = &shared.profile;
        bool is_written = share_snapshot(&shared, periods, from, to, end, complain) &&
                          write_target(output, &target->series, profile, complain);
        failure_count += !is_written;
        if (to && is_written)
            series_begin_file(&target->series,
                              (profile->start_unix_nanos + profile->duration_nanos) /
                                  NANOS_PER_SECOND);
        if (to)
            periods_hold(periods, &target->arrears, is_written ? NULL : from);
    }
    profile_deinit(&shared.profile);
    if (to)
        periods_rebase(periods, to);
    periods_hold(periods, &to, NULL);
    if (strcmp(end, "exit") == 0) {
        output_prune(output, complain);
        membership_log_finish(&output->membership);
    }
    return failure_count;
}

void output_prune(struct output *output, complainer *complain) {
    const struct options *options = output->options;
    struct prune_limits limits = {options->max_files, options->max_size_bytes,
                                  options->max_age_nanos};
    for (size_t i = 0; prune_is_wanted(limits) && i < output->target_count; i++) {
        struct series *series = &output->targets[i].series;
        series_prune(series, limits);
        if (series->lacks_seal && !series->is_failing && !output->has_told_of_seals) {
            struct error notice;
            error_set(&notice,
                      "cannot prune %s: its file system has neither extended attributes nor "
                      "nanosecond times, by which jtally knows its own files",
                      output_path(output, i));
            complain(notice.message);
            output->has_told_of_seals = true;
        }
    }
}
