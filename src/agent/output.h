/* The files that a recording is written to. One ordinary thread at a time; never calls the JVM. */
#pragma once

#include "agent/periods.h"
#include "agent/series.h"

struct output;

enum file_choice {
    FILES_OR_DEFAULT,
    FILES_AS_NAMED /* perhaps none, for a recording that is fetched over the control socket */
};

/* Expands the path patterns and touches nothing. Fails only for a bad option, such as an unknown
 * ending, or for lack of memory. It borrows the options. */
MUST_USE struct output *output_create(const struct options *options, enum file_choice choice,
                                      struct error *error);
/* Due before the periods go. */
void output_forget_periods(struct output *output, struct periods *periods);
void output_destroy(struct output *output);

/* NULL past the last. */
const char *output_path(struct output *output, size_t index);
MUST_USE bool output_is_writable(struct output *output, struct error *error);

/* Tells `complain` now about each path that will not be writable, rather than at exit. Call
 * it once, and only in a JVM that will record: it also makes the JVM known to its owner. */
void output_check(struct output *output, complainer *complain);
/* Names the first files of loop=. */
void output_begin_loop(struct output *output, int64_t start_unix_nanos);

/* Replaces the file at `path`, which is no pattern, with the same care. */
MUST_USE bool output_write_once(const struct output *output, const char *path,
                                const struct profile *profile, struct error *error);

/* Replaces each file atomically; `end` is its FACT_END. END_LOOP also ends the period, except for a
 * file that could not be written, which goes on through the next. "exit" also prunes, and tells the
 * owner that the recording has finished. Returns how many files failed. */
unsigned output_write(struct output *output, struct periods *periods, const char *end,
                      complainer *complain);

/* For the thread that writes. Others may read the paths meanwhile. */
void output_prune(struct output *output, complainer *complain);
