/* The files of one `file=` pattern: one for the whole recording, or one for each period of loop=.
 * One ordinary thread at a time; never calls the JVM. The struct owns its memory, and holds its
 * latest file so that no other JVM prunes it. */
#pragma once

#include <time.h>

#include "format/format.h"
#include "os/file.h"
#include "os/prune.h"

typedef void complainer(const char *message);

struct series {
    struct buffer pattern; /* absolute, with only %t left */
    struct buffer glob;    /* for the names that any run may have given its files */
    struct buffer path;
    time_t unix_seconds; /* in the path */
    struct file_hold latest;
    mode_t folder_mode; /* 0 unless the folder is to be made again when it has gone */
    bool has_pid;       /* in its name */
    bool is_written;    /* the path, as `latest` */
    bool is_failing;    /* and that has been told */
    bool lacks_seal;
};

/* Touches nothing. Deinit is due whatever it returns. */
MUST_USE bool series_init(struct series *series, const char *pattern, bool loops,
                          time_t unix_seconds, struct error *error);
void series_deinit(struct series *series);

/* Leaves a name that several JVMs were given to one of the others. */
void series_add_pid(struct series *series);
/* The next write is to a new file, named after this time or else the first free second. */
void series_begin_file(struct series *series, time_t unix_seconds);

/* These two tell of trouble once, and again only after a write has worked in between. */
void series_check(struct series *series, complainer *complain);
bool series_write(struct series *series, const struct profile *profile, mode_t mode,
                  bool keeps_folder, complainer *complain);

void series_prune(struct series *series, struct prune_limits limits);

bool series_is_pprof(const char *path);

/* Opens the draft and fills it. After a success, either publish or discard is due. */
MUST_USE bool series_write_draft(struct file_draft *draft, const char *path, mode_t mode,
                                 const struct profile *profile, struct error *error);
