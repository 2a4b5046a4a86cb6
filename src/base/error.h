/* A failure as one line for a person. Ordinary threads only; the caller owns the struct.
 *
 * A function that can fail returns false and fills the error, which is its last parameter. */
#pragma once

#include "base/compiler.h"

struct error {
    char message[512];
};

/* Each returns false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Appends ": " and the description of errno. */
bool error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts the context and ": " before the message that is there. */
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_out_of_memory(struct error *error);
/* Whether that was the first cause. */
bool error_is_out_of_memory(const struct error *error);
