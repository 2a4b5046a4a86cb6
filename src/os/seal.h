/* Proof that jtally wrote a file, whatever its format, and for which pattern. Ordinary threads.
 *
 * A seal is a hash of a key, the file's inode and its size, so a copy or an edited file has none.
 * It is an extended attribute. Where those are lacking, as on NFS and older tmpfs, it is the
 * nanoseconds of the time of last change, which another file has once in a billion. */
#pragma once

#include <sys/stat.h>

#include "base/compiler.h"

/* For a file that is complete. False when its file system can keep neither kind. */
bool seal_apply(int fd, uint64_t key);
/* `status` is that of the path, which is not followed. */
bool seal_is_on(const char *path, const struct stat *status, uint64_t key);
