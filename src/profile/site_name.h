/* What the history calls a site: a class, and the innermost frame outside the JDK that allocated
 * it. All growing lists share their innermost frame, so that one would tell no leak from another.
 * Pure.
 */
#pragma once

#include "profile/history.h"

/* `stack` ends in the class. Without a frame outside the JDK, the innermost one serves. */
void site_name_of_stack(const struct profile *profile, uint32_t stack, struct site_name *name);

/* The same, reading no name twice: `kinds` has a byte for each function, zeroed at first. */
void site_name_of_one_of_many(const struct profile *profile, uint8_t *kinds, uint32_t stack,
                              struct site_name *name);

/* Never 0. */
uint32_t site_name_hash(const struct site_name *name);
