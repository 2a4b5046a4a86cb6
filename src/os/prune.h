/* Removes the oldest of the files that jtally wrote for one pattern. Ordinary threads; it borrows
 * every argument, and needs the same memory for any number of files.
 *
 * A file is one of them if its name matches and it has the seal. One that a process still holds,
 * as os/file.h does, counts towards the limits but stays. */
#pragma once

#include "base/compiler.h"

/* 0 is no limit. */
struct prune_limits {
    uint64_t file_count, bytes;
    int64_t age_nanos;
};

static inline bool prune_is_wanted(struct prune_limits limits) {
    return limits.file_count || limits.bytes || limits.age_nanos;
}

/* `folder` ends with a slash, and `glob` is for fnmatch with FNM_EXTMATCH. It also removes the
 * drafts of dead processes. Of a long backlog, some may be left for the next call. */
void prune_folder(const char *folder, const char *glob, uint64_t seal_key,
                  struct prune_limits limits);
