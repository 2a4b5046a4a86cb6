/* A POSIX extended regular expression for frames' names, with bounds on what it can cost. One
 * ordinary thread at a time. The struct borrows the text. */
#pragma once

#include <regex.h>

#include "base/error.h"

struct frame_pattern {
    const char *text;
    regex_t compiled;
    bool is_compiled;
    size_t matched_bytes; /* since it was compiled */
};

/* The error says why the text is no expression, or past a limit. Deinit is due whatever it returns.
 */
MUST_USE bool frame_pattern_init(struct frame_pattern *pattern, const char *text,
                                 struct error *error);
void frame_pattern_deinit(struct frame_pattern *pattern);

/* False for a lack of memory, which is the only failure. */
MUST_USE bool frame_pattern_match(struct frame_pattern *pattern, const char *name, bool *matches,
                                  struct error *error);
