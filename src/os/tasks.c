#include "os/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TASK_FOLDER "/proc/self/task"

int tasks_count(void) {
    struct stat status;
    return stat(TASK_FOLDER, &status) == 0 ? (int)status.st_nlink - 2 : -1;
}

void tasks_visit(void (*visit)(pid_t tid)) {
    DIR *folder = opendir(TASK_FOLDER);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            visit((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
}

void task_read_name(pid_t tid, char name[TASK_NAME_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, TASK_FOLDER "/%d/comm", (int)tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char line[TASK_NAME_BYTES];
    ssize_t size = read(fd, line, sizeof line);
    close(fd);
    if (size > 0) {
        line[size - 1] = '\0';
        memcpy(name, line, size);
    }
}
