/* The patterns of `file=`: %h host, %p pid, %t time, %{NAME} from the environment, %% itself.
 * Ordinary threads. The caller owns the buffers. */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "base/error.h"

/* Appends the absolute path that the pattern gives in this process. */
MUST_USE bool file_pattern_expand(const char *pattern, time_t unix_seconds, struct buffer *path,
                                  struct error *error);

/* Appends a pattern that names the same place from any working folder. */
MUST_USE bool file_pattern_anchor(const char *pattern, struct buffer *anchored,
                                  struct error *error);

/* Appends the absolute pattern that has nothing left to expand but %t. */
MUST_USE bool file_pattern_settle(const char *pattern, struct buffer *settled, struct error *error);

/* Appends a glob, for FNM_EXTMATCH, of the names that the pattern's files have on any host and in
 * any run, with or without the numbers that are put before an ending. */
MUST_USE bool file_pattern_append_glob(const char *pattern, struct buffer *glob,
                                       struct error *error);

/* Whether it has that letter after a percent sign. */
bool file_pattern_has(const char *pattern, char letter);

/* Appends a pattern that expands to exactly this text. */
void file_pattern_append_literal(struct buffer *pattern, const char *text);
