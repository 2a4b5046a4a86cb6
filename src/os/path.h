/* File names; nothing here opens a file. Ordinary threads. The caller owns every string
 * and buffer. */
#pragma once

#include <limits.h>
#include <time.h>

#include "base/buffer.h"

/* What follows the last slash. */
const char *path_name(const char *path);
/* The end of a name from its last dot, or from the one before for ".gz". */
const char *path_ending(const char *name);

/* Appends the path with `tag` before its ending: "a.pb.gz" and "-7" give "a-7.pb.gz". */
void path_append_tagged(struct buffer *result, const char *path, const char *tag);

/* Appends a time in UTC, as in 20250131-235959. */
void path_append_time(struct buffer *result, time_t unix_seconds);

/* Appends what makes `path` absolute: the working folder and a slash, or nothing. Nothing, too,
 * when that folder has been deleted. */
void path_append_base(struct buffer *result, const char *path);

/* Resolves `relative` from the folder that holds `file`. False when nothing is there. */
MUST_USE bool path_find_beside(const char *file, const char *relative, char found[PATH_MAX]);
