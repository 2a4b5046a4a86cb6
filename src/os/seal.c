#include "os/seal.h"

#include <sys/xattr.h>

#include "base/hash.h"

#define ATTRIBUTE "user.jtally.seal"

static uint64_t seal_of(const struct stat *status, uint64_t key) {
    const uint64_t parts[] = {key, status->st_ino, (uint64_t)status->st_size};
    return hash_bytes(parts, sizeof parts);
}

/* Never 0, which is what many programs and file systems leave. */
static long nanos_of(uint64_t seal) {
    return 1 + (long)(seal % (NANOS_PER_SECOND - 1));
}

bool seal_apply(int fd, uint64_t key) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    uint64_t seal = seal_of(&status, key);
    if (fsetxattr(fd, ATTRIBUTE, &seal, sizeof seal, 0) == 0)
        return true;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {status.st_mtime, nanos_of(seal)}};
    return futimens(fd, times) == 0 && fstat(fd, &status) == 0 &&
           status.st_mtim.tv_nsec == nanos_of(seal);
}

bool seal_is_on(const char *path, const struct stat *status, uint64_t key) {
    uint64_t seal = seal_of(status, key);
    uint64_t found;
    return status->st_mtim.tv_nsec == nanos_of(seal) ||
           (lgetxattr(path, ATTRIBUTE, &found, sizeof found) == sizeof found && found == seal);
}
