/* Reads a recording, and writes a profile in any of the formats. Ordinary threads; never calls the
 * JVM. Output is streamed to the caller's descriptor, so a dump needs little memory beside its
 * snapshot. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct diff;
struct format;

extern const struct format format_text, format_json;

/* For the formats that have tables. Zeroed, it gives each format's defaults. */
struct format_options {
    const char *view, *label_key; /* from format_choose_view(); NULL for the summary */
    size_t row_limit;
    size_t row_cap;      /* lowers the defaults that are above it */
    bool has_one_column; /* the default one, rather than all that a summary shows */
    bool has_colour;
};

/* `text`, which is borrowed, is a view's name or "label=KEY". The error lists the names. */
MUST_USE bool format_choose_view(const char *text, struct format_options *options,
                                 struct error *error);

/* Chooses by the path's ending. The error lists the known endings. */
MUST_USE const struct format *format_for_path(const char *path, struct error *error);
bool format_has_tables(const struct format *format);
bool format_has_diff(const struct format *format);

/* A format that shows one column shows the profile's default one. JFR needs an empty file; the
 * others take a pipe too. */
MUST_USE bool format_write(const struct format *format, const struct profile *profile, int fd,
                           struct error *error);
MUST_USE bool format_write_with(const struct format *format, const struct profile *profile,
                                struct format_options options, int fd, struct error *error);

MUST_USE bool format_write_diff(const struct format *format, const struct diff *diff,
                                struct format_options options, int fd, struct error *error);

/* Writes the text report with at most `row_limit` rows in each table. */
MUST_USE bool format_write_summary(const struct profile *profile, size_t row_limit, int fd,
                                   struct error *error);

/* Initialises `profile` from a pprof file or collapsed stacks, gzipped or not. Deinit is due
 * whatever it returns. The error names the file. */
MUST_USE bool format_read_path(const char *path, struct profile *profile, struct error *error);
/* The same, for a descriptor from another process, whose offset is neither used nor moved. */
MUST_USE bool format_read_received(int fd, struct profile *profile, struct error *error);
