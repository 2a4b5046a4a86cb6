#include "format/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/collapsed.h"
#include "format/html.h"
#include "format/pprof.h"
#include "format/source.h"
#include "format/writers.h"

/* Each has one of the first two writers. */
struct format {
    bool gzipped;
    void (*write_stacks)(const struct profile *profile, struct sink *sink);
    void (*write_tables)(const struct digest *digest, struct sink *sink);
    void (*write_diff)(const struct diff *diff, const struct format_options *options,
                       struct sink *sink);
};

static const struct format format_pprof = {.gzipped = true, .write_stacks = pprof_write};
static const struct format format_collapsed = {.write_stacks = collapsed_write,
                                               .write_diff = collapsed_write_diff};
static const struct format format_jfr = {.write_stacks = jfr_write};
static const struct format format_html = {.write_tables = html_write,
                                          .write_diff = html_write_diff};
const struct format format_text = {.write_tables = text_write, .write_diff = diff_text_write};
const struct format format_json = {.write_tables = json_write, .write_diff = diff_json_write};

static const struct {
    const char *text;
    const struct format *format;
} endings[] = {
    {".pb.gz", &format_pprof}, {".pprof", &format_pprof}, {".collapsed", &format_collapsed},
    {".txt", &format_text},    {".json", &format_json},   {".jfr", &format_jfr},
    {".html", &format_html},
};

const struct format *format_for_path(const char *path, struct error *error) {
    size_t path_length = strlen(path);
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
        size_t length = strlen(endings[i].text);
        if (path_length >= length && strcmp(path + path_length - length, endings[i].text) == 0)
            return endings[i].format;
    }
    struct buffer known = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", endings[i].text);
    error_set(error, "cannot tell the format of '%s': end the name with one of %s", path,
              buffer_string(&known));
    buffer_deinit(&known);
    return NULL;
}

bool format_has_tables(const struct format *format) {
    return format->write_tables != NULL;
}

bool format_has_diff(const struct format *format) {
    return format->write_diff != NULL;
}

bool format_write_diff(const struct format *format, const struct diff *diff,
                       struct format_options options, int fd, struct error *error) {
    struct sink sink;
    sink_init(&sink, fd, format->gzipped);
    format->write_diff(diff, &options, &sink);
    return sink_finish(&sink, error);
}

bool format_write_with(const struct format *format, const struct profile *profile,
                       struct format_options options, int fd, struct error *error) {
    struct sink sink;
    sink_init(&sink, fd, format->gzipped);
    if (format->write_stacks) {
        format->write_stacks(profile, &sink);
    } else {
        struct digest digest;
        if (digest_init(&digest, profile, options))
            format->write_tables(&digest, &sink);
        else
            sink.pending.failed = true;
        digest_deinit(&digest);
    }
    return sink_finish(&sink, error);
}

bool format_write(const struct format *format, const struct profile *profile, int fd,
                  struct error *error) {
    return format_write_with(format, profile, (struct format_options){0}, fd, error);
}

bool format_write_summary(const struct profile *profile, size_t row_limit, int fd,
                          struct error *error) {
    return format_write_with(&format_text, profile, (struct format_options){.row_cap = row_limit},
                             fd, error);
}

bool format_read_path(const char *path, struct profile *profile, struct error *error) {
    if (!profile_init(profile))
        return error_out_of_memory(error);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "%s: cannot open", path);
    struct buffer content = {0};
    bool ok = source_load(fd, &content, error) &&
              (source_is_text(&content) ? collapsed_read(&content, profile, error)
                                        : pprof_read(content.data, content.size, profile, error));
    close(fd);
    buffer_deinit(&content);
    return ok || error_prefix(error, "%s", path);
}

bool format_read_received(int fd, struct profile *profile, struct error *error) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    *profile = (struct profile){0};
    /* It is opened anew with our rights, so it must be a plain file that the sender could read. */
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || pread(fd, &(char){0}, 1, 0) < 0)
        return error_set(error, "it sent no file");
    return format_read_path(path, profile, error);
}
