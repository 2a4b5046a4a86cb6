/* Writes a file so that nobody sees a part of it: into a draft beside it, which then takes its
 * name. Ordinary threads. A draft owns its descriptor and borrows its path.
 *
 * The path itself is never opened, so nothing is written through a link and a FIFO cannot block.
 * A path that leads to anything but a regular file is refused. Errors name the path. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct file_identity {
    dev_t device;
    ino_t inode;
};

struct file_draft {
    int fd; /* write the contents here */
    struct file_identity identity;
    const char *path;
    struct buffer draft_path;
};

/* Keeps a file open and locked, which tells other processes that it is in use. The kernel lets go
 * however we die. A zeroed one holds nothing. */
struct file_hold {
    bool is_open;
    int fd;
    struct file_identity identity;
};

/* What becomes of a file or link that has the name already. */
enum file_precedent {
    FILE_REPLACE,
    FILE_SET_ASIDE /* renamed after the time of its last change: a.20250131-235959.pb.gz */
};

/* After a success, either publish or discard is due. `mode` is not narrowed by the umask. */
MUST_USE bool file_draft_open(struct file_draft *draft, const char *path, mode_t mode,
                              struct error *error);
/* Ends the draft, whatever it returns. */
MUST_USE bool file_draft_publish(struct file_draft *draft, enum file_precedent precedent,
                                 struct error *error);
/* After a success, `hold` has the new file in place of its last. */
MUST_USE bool file_draft_publish_and_hold(struct file_draft *draft, enum file_precedent precedent,
                                          struct file_hold *hold, struct error *error);
void file_draft_discard(struct file_draft *draft);

/* A draft's name has a checksum, so no other file is taken for one. It is held while it lasts. */
bool file_is_draft_name(const char *name);

void file_hold_release(struct file_hold *hold);
/* So that removing a file frees its space. */
void file_hold_release_if_removed(struct file_hold *hold);
/* Returns whether that very file was removed. */
bool file_remove_unless_held(const char *path, struct file_identity identity);

/* Of the folder that the path is in; 0 when there is none. */
mode_t file_folder_mode(const char *path);
/* Makes the folders on the way to the path that are missing. */
void file_restore_folder(const char *path, mode_t mode);

/* Tries a draft, and leaves nothing behind. */
MUST_USE bool file_check_writable(const char *path, struct error *error);

/* True when the name is taken by something other than that file. */
bool file_was_displaced(const char *path, struct file_identity identity);
