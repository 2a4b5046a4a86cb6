#include "cli/attach_library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/run_inject.h"
#include "os/path.h"

/* HotSpot drops a request with a longer argument. */
#define MAX_PATH_BYTES 1024

static bool can_execute_from(int fd) {
    struct statvfs mount;
    return fstatvfs(fd, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
}

static bool sees_original(const struct process *process, const char *path,
                          const struct stat *ours) {
    int fd = process_open_inside(process, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    struct stat theirs;
    bool is_same = fstat(fd, &theirs) == 0 && theirs.st_dev == ours->st_dev &&
                   theirs.st_ino == ours->st_ino && can_execute_from(fd);
    close(fd);
    return is_same && strlen(path) <= MAX_PATH_BYTES;
}

/* As the JVM's user, so that a link in its folders gains it nothing. */
static bool copy_into(struct placed_library *library, const struct process *process,
                      const char *folder, int original, off_t size) {
    uint64_t tag = 0;
    (void)!getrandom(&tag, sizeof tag, 0);
    snprintf(library->path, sizeof library->path, "%s/libjtally-%016" PRIx64 ".so", folder, tag);
    library->folder = process_open_inside(process, folder, O_PATH | O_DIRECTORY);
    if (library->folder < 0)
        return false;
    int copy = -1;
    if (process_borrow_user(process) && can_execute_from(library->folder))
        copy = openat(library->folder, path_name(library->path),
                      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    process_return_user();
    off_t offset = 0;
    while (copy >= 0 && offset < size && sendfile(copy, original, &offset, size - offset) > 0)
        continue;
    if (copy >= 0 && close(copy) == 0 && offset == size)
        return true;
    library_withdraw(library);
    return false;
}

bool library_place(struct placed_library *library, const struct process *process,
                   struct error *error) {
    static const char *const folders[] = {"/tmp", "/var/tmp", "/dev/shm", "/run"};
    library->folder = -1;
    if (!injection_find_agent(library->path, error))
        return false;
    int original = open(library->path, O_RDONLY | O_CLOEXEC);
    if (original < 0)
        return error_set_errno(error, "cannot read %s", library->path);
    struct stat status = {0};
    fstat(original, &status);
    bool is_placed = sees_original(process, library->path, &status);
    for (size_t i = 0; !is_placed && i < ARRAY_LENGTH(folders); i++)
        is_placed = copy_into(library, process, folders[i], original, status.st_size);
    close(original);
    return is_placed ||
           error_set(error, "it cannot see libjtally.so, and none of its /tmp, /var/tmp, /dev/shm "
                            "and /run is writable and executable: mount /tmp with 'exec', or put "
                            "the library in its image and start it with -agentpath");
}

void library_withdraw(struct placed_library *library) {
    if (library->folder < 0)
        return;
    unlinkat(library->folder, path_name(library->path), 0);
    close(library->folder);
    library->folder = -1;
}
