/* A bounded set of series, each named by two texts. One thread at a time. A zeroed struct is empty.
 *
 * When it is full, the series that have been idle for an hour make room. */
#pragma once

#include "base/interner.h"

#define SERIES_VALUES 3

struct series {
    int64_t values[SERIES_VALUES];
    int64_t seen_nanos;
};

struct roster {
    struct interner names;
    struct buffer series; /* item 0 belongs to id 1 */
    int64_t swept_nanos;
};

void roster_deinit(struct roster *roster);

/* Adds the series unless there are `limit` already, and then returns NULL. It is valid until the
 * next call. */
struct series *roster_admit(struct roster *roster, const char *first, const char *second,
                            size_t limit, int64_t now_nanos);

/* NULL past the last. */
const struct series *roster_at(const struct roster *roster, size_t index, const char *names[2]);
