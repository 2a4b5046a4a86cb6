#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/clock.h"
#include "os/path.h"

#define CANNOT_WRITE "cannot write %s"
#define MAX_NAME_ATTEMPTS 1000
#define DRAFT_PREFIX ".jtally-"

struct draft_name {
    char text[sizeof DRAFT_PREFIX + 16];
};

static struct draft_name draft_name_of(uint32_t number) {
    struct draft_name name;
    snprintf(name.text, sizeof name.text, DRAFT_PREFIX "%08" PRIx32 "%08" PRIx32, number,
             (uint32_t)hash_bytes(&number, sizeof number));
    return name;
}

bool file_is_draft_name(const char *name) {
    if (strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) != 0)
        return false;
    uint32_t number = (uint32_t)(strtoull(name + strlen(DRAFT_PREFIX), NULL, 16) >> 32);
    return strcmp(name, draft_name_of(number).text) == 0;
}

static void create_draft(struct file_draft *draft) {
    const char *path = draft->path;
    errno = EEXIST;
    for (int attempt = 0; draft->fd < 0 && errno == EEXIST && attempt < MAX_NAME_ATTEMPTS;
         attempt++) {
        const int64_t seed[] = {clock_nanos(CLOCK_REALTIME), getpid(), attempt};
        draft->draft_path.size = 0;
        buffer_printf(&draft->draft_path, "%.*s%s", (int)(path_name(path) - path), path,
                      draft_name_of((uint32_t)hash_bytes(seed, sizeof seed)).text);
        draft->fd = open(buffer_string(&draft->draft_path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR);
    }
}

static bool is_same_file(const struct stat *status, struct file_identity identity) {
    return status->st_dev == identity.device && status->st_ino == identity.inode;
}

static bool check_replaceable(const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno != ENAMETOOLONG || error_set_errno(error, "cannot write %.200s", path);
    return S_ISREG(status.st_mode) ||
           error_set(error, CANNOT_WRITE ": it is not a regular file", path);
}

bool file_draft_open(struct file_draft *draft, const char *path, mode_t mode, struct error *error) {
    *draft = (struct file_draft){.fd = -1, .path = path};
    if (!check_replaceable(path, error))
        return false;
    create_draft(draft);
    struct stat status;
    if (draft->fd < 0 || fstat(draft->fd, &status) != 0) {
        error_set_errno(error, CANNOT_WRITE, path);
        file_draft_discard(draft);
        return false;
    }
    draft->identity = (struct file_identity){status.st_dev, status.st_ino};
    /* A file system without permissions or locks refuses, and the file is still worth having. */
    (void)fchmod(draft->fd, mode);
    (void)flock(draft->fd, LOCK_EX | LOCK_NB);
    return true;
}

void file_draft_discard(struct file_draft *draft) {
    if (draft->fd >= 0) {
        unlink(buffer_string(&draft->draft_path));
        close(draft->fd);
    }
    draft->fd = -1;
    buffer_deinit(&draft->draft_path);
}

/* Fails with EEXIST when `to` is taken. */
static bool rename_to_free_name(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    /* NFS, for one, cannot do this in one step. */
    struct stat status;
    if (lstat(to, &status) != 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

static bool set_aside(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT;
    int failure = EEXIST;
    for (int attempt = 1; failure == EEXIST && attempt <= MAX_NAME_ATTEMPTS; attempt++) {
        struct buffer tag = {0}, aside = {0};
        buffer_append_string(&tag, ".");
        path_append_time(&tag, status.st_mtime);
        if (attempt > 1)
            buffer_printf(&tag, "-%d", attempt);
        path_append_tagged(&aside, path, buffer_string(&tag));
        if (aside.failed)
            failure = ENOMEM;
        else
            failure = rename_to_free_name(path, buffer_string(&aside)) ? 0 : errno;
        buffer_deinit(&tag);
        buffer_deinit(&aside);
    }
    errno = failure;
    return failure == 0 || failure == ENOENT;
}

static bool take_name(const char *from, const char *path, enum file_precedent precedent,
                      struct error *error) {
    if (precedent == FILE_REPLACE)
        return rename(from, path) == 0 || error_set_errno(error, CANNOT_WRITE, path);
    /* Another process may take the name between the two steps. */
    for (int attempt = 1; !rename_to_free_name(from, path); attempt++) {
        if (errno != EEXIST || attempt == MAX_NAME_ATTEMPTS)
            return error_set_errno(error, CANNOT_WRITE, path);
        if (!set_aside(path))
            return error_set_errno(error, "cannot move the earlier %s aside", path);
    }
    return true;
}

bool file_draft_publish_and_hold(struct file_draft *draft, enum file_precedent precedent,
                                 struct file_hold *hold, struct error *error) {
    /* Without the sync, a power cut could leave an empty file in place of the last good one. */
    bool published =
        (fdatasync(draft->fd) == 0 || error_set_errno(error, CANNOT_WRITE, draft->path)) &&
        take_name(buffer_string(&draft->draft_path), draft->path, precedent, error);
    if (published) {
        file_hold_release(hold);
        *hold = (struct file_hold){true, draft->fd, draft->identity};
        draft->fd = -1;
    }
    file_draft_discard(draft);
    return published;
}

bool file_draft_publish(struct file_draft *draft, enum file_precedent precedent,
                        struct error *error) {
    struct file_hold hold = {0};
    bool published = file_draft_publish_and_hold(draft, precedent, &hold, error);
    file_hold_release(&hold);
    return published;
}

/* The application may have closed our descriptor, and be using its number. */
void file_hold_release(struct file_hold *hold) {
    struct stat status;
    if (hold->is_open && fstat(hold->fd, &status) == 0 && is_same_file(&status, hold->identity))
        close(hold->fd);
    hold->is_open = false;
}

void file_hold_release_if_removed(struct file_hold *hold) {
    struct stat status;
    if (hold->is_open && fstat(hold->fd, &status) == 0 && status.st_nlink == 0)
        file_hold_release(hold);
}

/* A holder lets go of a file only after the next has its name, so the name is checked last. */
bool file_remove_unless_held(const char *path, struct file_identity identity) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_removed = flock(fd, LOCK_SH | LOCK_NB) == 0 && !file_was_displaced(path, identity) &&
                      unlink(path) == 0;
    close(fd);
    return is_removed;
}

mode_t file_folder_mode(const char *path) {
    struct buffer folder = {0};
    buffer_append(&folder, path, (size_t)(path_name(path) - path));
    struct stat status;
    mode_t mode = stat(buffer_string(&folder), &status) == 0 ? status.st_mode & ALLPERMS : 0;
    buffer_deinit(&folder);
    return mode;
}

void file_restore_folder(const char *path, mode_t mode) {
    if (file_folder_mode(path))
        return;
    struct buffer folder = {0};
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        folder.size = 0;
        buffer_append(&folder, path, (size_t)(slash - path));
        (void)mkdir(buffer_string(&folder), mode);
    }
    buffer_deinit(&folder);
}

bool file_check_writable(const char *path, struct error *error) {
    struct file_draft draft;
    if (!file_draft_open(&draft, path, S_IRUSR | S_IWUSR, error))
        return false;
    file_draft_discard(&draft);
    return true;
}

bool file_was_displaced(const char *path, struct file_identity identity) {
    struct stat status;
    return lstat(path, &status) == 0 && !is_same_file(&status, identity);
}
