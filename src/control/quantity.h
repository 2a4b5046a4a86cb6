/* Numbers with units, as people write them: "512k", "1.5MiB", "10ms". Ordinary threads. Nothing
 * here depends on the locale. */
#pragma once

#include "base/buffer.h"

struct unit {
    const char *name; /* lower case; NULL ends a table */
    uint64_t factor;
};

extern const struct unit size_units[];    /* in bytes */
extern const struct unit time_units[];    /* in nanoseconds */
extern const struct unit count_units[];   /* a bare number */
extern const struct unit percent_units[]; /* in millionths */

/* False when the text is no number followed by one of the units, in any case. A value too large to
 * hold reads as UINT64_MAX, so that it fails the caller's range check. */
MUST_USE bool quantity_parse(const char *text, const struct unit *units, uint64_t *value);

/* Appends the value in the largest unit that keeps it exact. */
void quantity_print(uint64_t value, const struct unit *units, struct buffer *text);
