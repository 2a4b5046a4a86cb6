#include "os/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_ending(const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot)
        return name + strlen(name);
    const char *inner = strcmp(dot, ".gz") == 0 ? memrchr(name, '.', (size_t)(dot - name)) : NULL;
    return inner ? inner : dot;
}

void path_append_tagged(struct buffer *result, const char *path, const char *tag) {
    const char *ending = path_ending(path_name(path));
    buffer_printf(result, "%.*s%s%s", (int)(ending - path), path, tag, ending);
}

void path_append_time(struct buffer *result, time_t unix_seconds) {
    struct tm utc = {0};
    gmtime_r(&unix_seconds, &utc);
    buffer_printf(result, "%04d%02d%02d-%02d%02d%02d", utc.tm_year + 1900, utc.tm_mon + 1,
                  utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
}

void path_append_base(struct buffer *result, const char *path) {
    char folder[PATH_MAX];
    if (path[0] != '/' && getcwd(folder, sizeof folder))
        buffer_printf(result, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
}

bool path_find_beside(const char *file, const char *relative, char found[PATH_MAX]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", (int)(path_name(file) - file), file, relative);
    return realpath(path, found) != NULL;
}
