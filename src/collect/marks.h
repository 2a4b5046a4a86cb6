/* Marks: the values of a recording at some moment, so that the difference of two is a period. For
 * whoever holds the tally. A zeroed struct has none, and it owns them all.
 *
 * A mark has a row for each sample. Whatever moves weight between samples does the same to every
 * mark, so a difference is never negative, and keeps its totals through any number of folds. */
#pragma once

#include "profile/profile.h"

struct mark {
    struct mark *next;
    struct buffer values;   /* as a profile's; rows past the end are zero */
    struct buffer accounts; /* struct account_totals, in the order in which they are visited */
};

struct marks {
    struct mark *newest;
    size_t held_bytes; /* by their rows */
};

void marks_deinit(struct marks *marks);

/* Marks the values as they are, or with no profile, as zero. NULL when there is no memory. */
MUST_USE struct mark *marks_add(struct marks *marks, const struct profile *profile);
void marks_remove(struct marks *marks, struct mark *mark);

/* Turns the values of a copy of the profile into those between the marks. `to` may be NULL. */
void marks_subtract(const struct mark *from, const struct mark *to, struct profile *copy);

/* Makes this mark's values the zero of the profile and of every mark. No difference changes. Does
 * nothing when there is no memory. */
void marks_rebase(struct marks *marks, struct mark *zero, struct profile *profile);

/* The most that any period can have of this value. */
int64_t marks_reach(const struct marks *marks, const struct profile *profile, uint32_t sample,
                    uint32_t column);

/* For folding. The number of marks that have rows. */
size_t marks_count_filled(const struct marks *marks);
/* No new id may be higher than the old one. */
void marks_renumber_samples(struct marks *marks, const uint32_t *new_samples,
                            const struct profile *folded);
