#include "os/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES (4 * KIB)
#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static bool read_and_close(int fd, struct buffer *content) {
    if (fd < 0)
        return false;
    struct stat status;
    ssize_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? 1 : -1;
    while (size > 0 && content->size < PROCESS_MAX_FILE_BYTES &&
           buffer_reserve(content, READ_BYTES)) {
        size = read(fd, (char *)content->data + content->size, READ_BYTES);
        content->size += MAX(size, 0);
    }
    close(fd);
    return size == 0;
}

bool process_read_file(int folder, const char *path, struct buffer *content) {
    return read_and_close(openat(folder, path, READ_FLAGS), content);
}

/* In a container root lacks CAP_SYS_PTRACE, and sees another user's process only as that user. */
int process_open(const struct process *process, const char *entry, int flags) {
    int fd = openat(process->folder, entry, flags | O_CLOEXEC);
    if (fd >= 0 || errno != EACCES)
        return fd;
    if (!process_borrow_user(process)) {
        errno = EACCES;
        return -1;
    }
    fd = openat(process->folder, entry, flags | O_CLOEXEC);
    process_return_user();
    return fd;
}

bool process_read(const struct process *process, const char *entry, struct buffer *content) {
    return read_and_close(process_open(process, entry, READ_FLAGS), content);
}

/* The number at `index` on a line of the status file, or the line's last; 0 without that line. */
static uint64_t status_number(const char *status, const char *key, size_t index, int base) {
    const char *found = strstr(status, key);
    char *at = found ? (char *)found + strlen(key) : "";
    uint64_t number = 0;
    for (size_t i = 0; i <= index && *at == '\t'; i++)
        number = strtoull(at + 1, &at, base);
    return number;
}

bool process_init(struct process *process, pid_t pid, struct error *error) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    *process = (struct process){.pid = pid};
    process->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct buffer text = {0};
    bool is_read = process->folder >= 0 && process_read_file(process->folder, "status", &text);
    const char *status = buffer_string(&text);
    const char *state = strstr(status, "\nState:\t");
    pid_t leader = (pid_t)status_number(status, "\nTgid:", 0, 10);
    pid_t own_pid = (pid_t)status_number(status, "\nNSpid:", SIZE_MAX, 10);
    sscanf(status, "Name:\t%31[^\n]", process->name);
    process->state = state ? state[strlen("\nState:\t")] : '?';
    process->own_pid = own_pid ? own_pid : pid;
    process->uid = (uid_t)status_number(status, "\nUid:", 1, 10);
    process->gid = (gid_t)status_number(status, "\nGid:", 1, 10);
    process->thread_count = (unsigned)status_number(status, "\nThreads:", 0, 10);
    process->caught_signals = status_number(status, "\nSigCgt:", 0, 16);
    buffer_deinit(&text);
    if (is_read && leader == pid)
        return true;
    process_deinit(process);
    return is_read ? error_set(error, "%d is a thread of process %d", pid, leader)
                   : error_set(error, "there is no process %d", pid);
}

void process_deinit(struct process *process) {
    if (process->folder >= 0)
        close(process->folder);
    process->folder = -1;
}

/* Before Linux 5.6 no call keeps an absolute link inside another root, so no link is followed. */
static int open_without_links(int root, const char *path, int flags) {
    char name[NAME_MAX + 1];
    size_t length = strcspn(path += strspn(path, "/"), "/");
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    int fd = openat(root, name, (path[length] ? O_PATH | O_CLOEXEC : flags) | O_NOFOLLOW);
    if (fd < 0 || !path[length])
        return fd;
    int inner = open_without_links(fd, path + length, flags);
    close(fd);
    return inner;
}

int process_open_inside(const struct process *process, const char *path, int flags) {
    int root = process_open(process, "root", O_PATH | O_DIRECTORY);
    if (root < 0)
        return -1;
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = -1;
    if (process_borrow_user(process)) {
        fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
        if (fd < 0 && (errno == ENOSYS || errno == EPERM))
            fd = open_without_links(root, path, (int)how.flags);
        process_return_user();
    }
    close(root);
    return fd;
}

void process_visit_thread_names(const struct process *process,
                                void (*visit)(const char *name, void *context), void *context) {
    int fd = process_open(process, "task", O_RDONLY | O_DIRECTORY);
    DIR *tasks = fd >= 0 ? fdopendir(fd) : NULL;
    if (!tasks)
        return;
    struct buffer name = {0};
    for (const struct dirent *task; (task = readdir(tasks)); name.size = 0) {
        char path[sizeof task->d_name + sizeof "/comm"];
        snprintf(path, sizeof path, "%s/comm", task->d_name);
        if (task->d_name[0] != '.' && process_read_file(dirfd(tasks), path, &name) && name.size--)
            visit(buffer_string(&name), context);
    }
    buffer_deinit(&name);
    closedir(tasks);
}

bool process_shares(const struct process *process, const char *entry) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/%s", entry);
    int fd = process_open(process, entry, O_PATH);
    if (fd < 0)
        return true;
    struct stat theirs, ours;
    bool is_known = fstat(fd, &theirs) == 0 && stat(path, &ours) == 0;
    close(fd);
    return !is_known || (theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino);
}

static bool is_borrowing;
static gid_t own_gid;
static gid_t own_groups[NGROUPS_MAX];
static int own_group_count;

bool process_borrow_user(const struct process *process) {
    if (geteuid() != 0)
        return true;
    own_gid = getegid();
    if (setegid(process->gid) != 0)
        return false;
    is_borrowing = true;
    /* Root's other groups go too, unless a user namespace forbids that. */
    own_group_count = getgroups(NGROUPS_MAX, own_groups);
    if (own_group_count < 0 || (own_group_count > 0 && setgroups(0, NULL) != 0))
        own_group_count = 0;
    if (seteuid(process->uid) != 0)
        process_return_user();
    return is_borrowing;
}

void process_return_user(void) {
    int failure = errno;
    if (is_borrowing && (seteuid(0) != 0 || setegid(own_gid) != 0 ||
                         (own_group_count > 0 && setgroups(own_group_count, own_groups) != 0)))
        _exit(EXIT_FAILURE); /* Files would get the wrong owner. */
    is_borrowing = false;
    errno = failure;
}

/* The owner of a rootless container has the right to its network only from its user namespace. */
static bool enter_network(const struct process *process) {
    int network = process_open(process, "ns/net", O_RDONLY);
    int user = process_open(process, "ns/user", O_RDONLY);
    bool has_entered = setns(network, CLONE_NEWNET) == 0 ||
                       (setns(user, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0);
    close(network);
    close(user);
    return has_entered;
}

/* There is no way back out of a user namespace, so a child that shares our descriptors goes in, and
 * puts its socket in the place of ours. */
int process_create_socket(const struct process *process, int (*create)(void)) {
    int fd = create();
    if (fd < 0 || process_shares(process, "ns/net"))
        return fd;
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);
    if (child == 0) {
        int inner = enter_network(process) ? create() : -1;
        _exit(inner < 0 || dup3(inner, fd, O_CLOEXEC) < 0 || close(inner) != 0);
    }
    int status = -1;
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child && status == 0)
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

bool process_signal(const struct process *process, int signal_number) {
    if (syscall(SYS_pidfd_send_signal, process->folder, signal_number, NULL, 0) == 0)
        return true;
    /* Before Linux 5.1, the nearest thing is to see that it still lives. */
    return errno != ESRCH && faccessat(process->folder, "status", F_OK, 0) == 0 &&
           kill(process->pid, signal_number) == 0;
}
