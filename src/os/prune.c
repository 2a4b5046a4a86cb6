#include "os/prune.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "os/clock.h"
#include "os/file.h"
#include "os/seal.h"

/* Each pass over the folder can remove this many. */
#define BATCH_FILES 128
#define MAX_PASSES 16
/* A draft is empty and not yet held for a moment. */
#define NEW_DRAFT_NANOS (60 * NANOS_PER_SECOND)

struct candidate {
    time_t written_seconds; /* a seal may have taken the rest */
    int64_t changed_nanos;
    uint64_t bytes;
    struct file_identity identity;
    char name[NAME_MAX + 1];
};

struct pass {
    const char *folder, *glob;
    uint64_t seal_key;
    struct prune_limits limits;
    int64_t now_nanos;
    struct buffer path;
    struct buffer oldest; /* struct candidate */
    uint64_t file_count, bytes;
};

static int64_t nanos_of(struct timespec time) {
    return time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

/* Valid until the next call. */
static const char *path_of(struct pass *pass, const char *name) {
    pass->path.size = 0;
    buffer_printf(&pass->path, "%s%s", pass->folder, name);
    return buffer_string(&pass->path);
}

static int compare_ages(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->written_seconds != b->written_seconds)
        return a->written_seconds < b->written_seconds ? -1 : 1;
    return (a->changed_nanos > b->changed_nanos) - (a->changed_nanos < b->changed_nanos);
}

static size_t keep_oldest(struct pass *pass) {
    size_t count = BUFFER_COUNT(&pass->oldest, struct candidate);
    if (count)
        qsort(pass->oldest.data, count, sizeof(struct candidate), compare_ages);
    pass->oldest.size = MIN(count, BATCH_FILES) * sizeof(struct candidate);
    return MIN(count, BATCH_FILES);
}

static void consider(struct pass *pass, const char *name) {
    bool is_draft = file_is_draft_name(name);
    if (!is_draft && fnmatch(pass->glob, name, FNM_EXTMATCH) != 0)
        return;
    const char *path = path_of(pass, name);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct candidate candidate = {status.st_mtime,
                                  nanos_of(status.st_ctim),
                                  (uint64_t)status.st_size,
                                  {status.st_dev, status.st_ino},
                                  ""};
    if (is_draft &&
        (candidate.bytes || pass->now_nanos - candidate.changed_nanos > NEW_DRAFT_NANOS))
        file_remove_unless_held(path, candidate.identity);
    if (is_draft || !seal_is_on(path, &status, pass->seal_key))
        return;
    pass->file_count++;
    pass->bytes += candidate.bytes;
    memcpy(candidate.name, name, strnlen(name, NAME_MAX));
    buffer_append(&pass->oldest, &candidate, sizeof candidate);
    if (BUFFER_COUNT(&pass->oldest, candidate) == 2 * (size_t)BATCH_FILES)
        keep_oldest(pass);
}

static bool must_go(const struct pass *pass, const struct candidate *oldest) {
    struct prune_limits limits = pass->limits;
    return (limits.file_count && pass->file_count > limits.file_count) ||
           (limits.bytes && pass->bytes > limits.bytes) ||
           (limits.age_nanos &&
            oldest->written_seconds < (pass->now_nanos - limits.age_nanos) / NANOS_PER_SECOND);
}

/* Returns whether another pass may find more to do. */
static bool run_pass(struct pass *pass) {
    DIR *listing = opendir(pass->folder);
    if (!listing)
        return false;
    pass->oldest.size = pass->file_count = pass->bytes = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        consider(pass, entry->d_name);
    closedir(listing);
    size_t count = keep_oldest(pass);
    bool has_removed = false;
    for (size_t i = 0; i < count; i++) {
        const struct candidate *file = &BUFFER_ITEMS(&pass->oldest, struct candidate)[i];
        if (pass->oldest.failed || !must_go(pass, file))
            return false;
        if (file_remove_unless_held(path_of(pass, file->name), file->identity)) {
            has_removed = true;
            pass->file_count--;
            pass->bytes -= file->bytes;
        }
    }
    return has_removed && count == BATCH_FILES;
}

void prune_folder(const char *folder, const char *glob, uint64_t seal_key,
                  struct prune_limits limits) {
    struct pass pass = {folder, glob, seal_key, limits, .now_nanos = clock_nanos(CLOCK_REALTIME)};
    for (int passes = 0; passes < MAX_PASSES && run_pass(&pass); passes++)
        continue;
    buffer_deinit(&pass.path);
    buffer_deinit(&pass.oldest);
}
