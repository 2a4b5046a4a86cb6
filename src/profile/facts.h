/* Reads the facts that hold numbers or lists. Any thread. */
#pragma once

#include "profile/profile.h"

/* Stands between the values of a fact that lists those of several runs. */
#define FACT_LIST_SEPARATOR ", "

/* `fallback` when the fact is absent or is no whole number. */
int64_t profile_fact_number(const struct profile *profile, const char *key, int64_t fallback);
const char *profile_fact_or_empty(const struct profile *profile, const char *key);

/* Moves `list` past its first item and returns that item's length. */
size_t fact_list_take(const char **list);
