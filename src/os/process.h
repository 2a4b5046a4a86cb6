/* Another process, as /proc shows it. For a program with one thread, as some calls briefly take on
 * the other's user; only process_read_file suits any ordinary thread. A failure sets errno.
 *
 * The struct holds the process's folder in /proc open, so it never comes to mean a later process
 * with the same pid. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

#define PROCESS_MAX_FILE_BYTES (64 * MIB)

struct process {
    pid_t pid;
    pid_t own_pid; /* what it calls itself, in its pid namespace */
    uid_t uid;     /* effective */
    gid_t gid;
    char name[32];
    char state; /* as ps shows it */
    unsigned thread_count;
    uint64_t caught_signals; /* bit N - 1 for signal N */
    int folder;
};

/* Deinit is due after a success. */
MUST_USE bool process_init(struct process *process, pid_t pid, struct error *error);
void process_deinit(struct process *process);

/* Appends a regular file, such as those of /proc, whose size is not known beforehand. */
MUST_USE bool process_read_file(int folder, const char *path, struct buffer *content);
/* These take a path in the process's folder, such as "maps" or "ns/net". */
MUST_USE bool process_read(const struct process *process, const char *entry,
                           struct buffer *content);
int process_open(const struct process *process, const char *entry, int flags);

/* Opens an absolute path as the process would: in its file system, and with its user's rights. */
int process_open_inside(const struct process *process, const char *path, int flags);

void process_visit_thread_names(const struct process *process,
                                void (*visit)(const char *name, void *context), void *context);

/* Whether the entry, such as "ns/mnt", is the same as ours. True when that cannot be told. */
bool process_shares(const struct process *process, const char *entry);

/* Between these two, root has the process's effective user and group. Others stay as they are.
 * False, with errno, when root cannot take them: it must then open no path that the process chose.
 */
bool process_borrow_user(const struct process *process);
void process_return_user(void);

/* Calls `create`, which returns a socket, in the process's network namespace. */
int process_create_socket(const struct process *process, int (*create)(void));

MUST_USE bool process_signal(const struct process *process, int signal_number);
