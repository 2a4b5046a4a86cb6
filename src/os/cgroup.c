/* The files are those of cgroups(7), cgroup_namespaces(7), proc(5), and the kernel's
 * admin-guide/cgroup-v2 and scheduler/sched-bwc. */
#include "os/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

#define READ_BYTES (4 * KIB)
#define MAX_FILE_BYTES (4 * MIB) /* some 20,000 mounts */

/* The two versions keep the same numbers under other names. */
static const struct version {
    const char *file_system;
    const char *controller; /* version 2 has one hierarchy for all, and names none */
    const char *quota_file, *period_file;
    const char *throttled_key;
    int64_t throttled_unit_nanos;
} versions[] = {
    {"cgroup", "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us", "throttled_time", 1},
    {"cgroup2", "", "cpu.max", "cpu.max", "throttled_usec", 1000},
};

struct search {
    const char *root;
    const struct version *version;
    struct buffer groups, mounts, folder, file;
    struct cgroup_cpu *tightest;
};

/* The text, for the caller to cut up; NULL when the file cannot be read. */
static char *read_text(const char *folder, const char *name, struct buffer *text) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t got = -1;
    for (text->size = 0; text->size < MAX_FILE_BYTES && buffer_reserve(text, READ_BYTES);) {
        got = TEMP_FAILURE_RETRY(read(fd, (char *)text->data + text->size, READ_BYTES));
        if (got <= 0)
            break;
        text->size += (size_t)got;
    }
    close(fd);
    buffer_string(text);
    return got < 0 || text->failed ? NULL : text->data;
}

static bool list_holds(char *list, const char *wanted) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, wanted) == 0)
            return true;
    return false;
}

/* A line reads "ID:CONTROLLERS:PATH". */
static const char *find_own_group(struct search *search) {
    char *text = read_text(search->root, "proc/self/cgroup", &search->groups);
    for (char *line; (line = strsep(&text, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && list_holds(controllers, search->version->controller))
            return line;
    }
    return NULL;
}

/* Never negative, and small enough to multiply by 1,000: a sandbox may make these files up. */
static int64_t parse_count(const char *text) {
    int64_t count = strtoll(text, NULL, 10);
    return MIN(MAX(count, 0), INT64_MAX / 1000);
}

/* The first or last number of a file; 0 for a word such as "max". */
static int64_t read_number(struct search *search, const char *name, bool is_last) {
    const char *text = read_text(buffer_string(&search->folder), name, &search->file);
    const char *space = text && is_last ? strrchr(text, ' ') : NULL;
    return text ? parse_count(space ? space : text) : 0;
}

/* A group counts only the throttling that its own limit causes. */
static void consider_folder(struct search *search) {
    const struct version *version = search->version;
    int64_t quota = read_number(search, version->quota_file, false);
    int64_t period = quota > 0 ? read_number(search, version->period_file, true) : 0;
    if (period <= 0)
        return;
    struct cgroup_cpu cpu = {.limit_millicores = MAX(quota * 1000 / period, 1)};
    int64_t known = search->tightest->limit_millicores;
    if (known && known <= cpu.limit_millicores)
        return;
    char *text = read_text(buffer_string(&search->folder), "cpu.stat", &search->file);
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *key = strsep(&line, " ");
        int64_t value = line ? parse_count(line) : 0;
        if (strcmp(key, "nr_periods") == 0)
            cpu.periods = value;
        else if (strcmp(key, "nr_throttled") == 0)
            cpu.throttled_periods = value;
        else if (strcmp(key, version->throttled_key) == 0)
            cpu.throttled_nanos = value * version->throttled_unit_nanos;
    }
    *search->tightest = cpu;
}

/* The mount table writes a space as \040, and so a tab, a line end and a backslash. */
static const char *unescape(char *path) {
    char *out = path;
    for (const char *in = path; *in; out++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = (char)(is_escape ? (in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0') : *in);
        in += is_escape ? 4 : 1;
    }
    *out = '\0';
    return path;
}

/* The group's path from the top of a mount, or NULL when the mount does not show it. In a cgroup
 * namespace both start from the namespace's root, and reach what is outside by "/..". */
static const char *path_below(const char *top, const char *group) {
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(group, top, length) != 0)
        return NULL;
    const char *below = group + length;
    if (strcmp(below, "/..") == 0 || strncmp(below, "/../", strlen("/../")) == 0)
        return NULL;
    return *below == '/' || *below == '\0' ? below : NULL;
}

/* A line reads "ID PARENT DEVICE TOP POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS". */
static void consider_mount(struct search *search, char *line, const char *group) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return;
    *tail = '\0';
    tail += strlen(" - ");
    const struct version *version = search->version;
    if (strcmp(strsep(&tail, " "), version->file_system) != 0)
        return;
    strsep(&tail, " ");
    if (*version->controller && !list_holds(tail, version->controller))
        return;
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *top = strsep(&line, " ");
    char *point = strsep(&line, " ");
    const char *below = point ? path_below(unescape(top), group) : NULL;
    if (!below)
        return;
    unescape(point);
    for (const char *end = below + strlen(below); end; end = memrchr(below, '/', end - below)) {
        search->folder.size = 0;
        buffer_printf(&search->folder, "%s%s%.*s", search->root, point, (int)(end - below), below);
        consider_folder(search);
    }
}

bool cgroup_read_cpu(const char *root, struct cgroup_cpu *cpu) {
    *cpu = (struct cgroup_cpu){0};
    struct search search = {.root = root, .tightest = cpu};
    /* A controller that is bound to a version 1 hierarchy is missing from version 2's. */
    const char *group = NULL;
    for (size_t i = 0; !group && i < ARRAY_LENGTH(versions); i++) {
        search.version = &versions[i];
        group = find_own_group(&search);
    }
    char *mounts = group ? read_text(root, "proc/self/mountinfo", &search.mounts) : NULL;
    for (char *line; (line = strsep(&mounts, "\n"));)
        consider_mount(&search, line, group);
    struct buffer *buffers[] = {&search.groups, &search.mounts, &search.folder, &search.file};
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        buffer_deinit(buffers[i]);
    return cpu->limit_millicores > 0;
}
