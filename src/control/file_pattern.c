#include "control/file_pattern.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/path.h"

/* A range would depend on the locale. */
#define DIGIT "[0123456789]"
#define TWO_DIGITS DIGIT DIGIT
#define SIX_DIGITS TWO_DIGITS TWO_DIGITS TWO_DIGITS

static void append_host(struct buffer *path) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    buffer_append_string(path, host);
}

/* `*at` moves from the opening brace to the closing one. */
static bool append_variable(const char **at, struct buffer *path, struct error *error) {
    const char *end = strchr(*at, '}');
    if (!end)
        return error_set(error, "%%{ lacks its }");
    struct buffer name = {0};
    buffer_append(&name, *at + 1, (size_t)(end - *at - 1));
    const char *value = getenv(buffer_string(&name));
    bool is_set = value && *value;
    if (is_set)
        buffer_append_string(path, value);
    else
        error_set(error, "the environment variable '%s' is not set", buffer_string(&name));
    buffer_deinit(&name);
    *at = end;
    return is_set;
}

/* The letters in `kept` stay as they are. If there are any, the result is a pattern again. */
static bool substitute(const char *pattern, const char *kept, time_t unix_seconds,
                       struct buffer *path, struct error *error) {
    struct buffer part = {0};
    bool good = true;
    for (const char *at = pattern; good && *at; at++) {
        part.size = 0;
        if (*at != '%' || *++at == '%')
            buffer_append(&part, at, 1);
        else if (*at && strchr(kept, *at))
            buffer_append(path, at - 1, 2);
        else if (*at == 'h')
            append_host(&part);
        else if (*at == 'p')
            buffer_printf(&part, "%d", getpid());
        else if (*at == 't')
            path_append_time(&part, unix_seconds);
        else if (*at == '{')
            good = append_variable(&at, &part, error);
        else
            good = error_set(error, "expected %%h, %%p, %%t, %%{NAME} or %%%%");
        (*kept ? file_pattern_append_literal : buffer_append_string)(path, buffer_string(&part));
    }
    bool has_memory = !path->failed && !part.failed;
    buffer_deinit(&part);
    if (!good)
        return error_prefix(error, "bad value '%.200s' for file", pattern);
    return has_memory || error_out_of_memory(error);
}

bool file_pattern_expand(const char *pattern, time_t unix_seconds, struct buffer *path,
                         struct error *error) {
    struct buffer expanded = {0};
    bool good = substitute(pattern, "", unix_seconds, &expanded, error);
    path_append_base(path, buffer_string(&expanded));
    buffer_append_string(path, buffer_string(&expanded));
    buffer_deinit(&expanded);
    return good && (!path->failed || error_out_of_memory(error));
}

bool file_pattern_anchor(const char *pattern, struct buffer *anchored, struct error *error) {
    struct buffer expanded = {0}, base = {0};
    bool good = substitute(pattern, "", 0, &expanded, error);
    path_append_base(&base, buffer_string(&expanded));
    file_pattern_append_literal(anchored, buffer_string(&base));
    buffer_append_string(anchored, pattern);
    buffer_deinit(&expanded);
    buffer_deinit(&base);
    return good;
}

bool file_pattern_settle(const char *pattern, struct buffer *settled, struct error *error) {
    struct buffer anchored = {0};
    bool good = file_pattern_anchor(pattern, &anchored, error) &&
                (!anchored.failed || error_out_of_memory(error)) &&
                substitute(buffer_string(&anchored), "t", 0, settled, error);
    buffer_deinit(&anchored);
    return good;
}

static void append_glob_of(const char *name, struct buffer *glob) {
    const char *ending = path_ending(name);
    for (const char *at = name; *at; at++) {
        if (at == ending)
            buffer_append_string(glob, "*([0123456789.-])");
        if (*at != '%' || *++at == '%')
            buffer_printf(glob, "%s%c", strchr("\\*?[(", *at) ? "\\" : "", *at);
        else if (*at == 'h')
            buffer_append_string(glob, "*");
        else if (*at == 'p')
            buffer_append_string(glob, "+(" DIGIT ")");
        else
            buffer_append_string(glob, TWO_DIGITS SIX_DIGITS "-" SIX_DIGITS);
    }
}

bool file_pattern_append_glob(const char *pattern, struct buffer *glob, struct error *error) {
    struct buffer varying = {0};
    bool good = substitute(pattern, "hpt", 0, &varying, error);
    if (good)
        append_glob_of(path_name(buffer_string(&varying)), glob);
    buffer_deinit(&varying);
    return good && (!glob->failed || error_out_of_memory(error));
}

bool file_pattern_has(const char *pattern, char letter) {
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (at[1] == letter)
            return true;
    return false;
}

void file_pattern_append_literal(struct buffer *pattern, const char *text) {
    for (; *text; text++)
        buffer_append(pattern, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}
