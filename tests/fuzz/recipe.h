/* A profile as lines of text. Most changes to a pprof file break a length somewhere, whereas any
 * change to a recipe gives another profile, so the fuzzer gets to what lies behind the reader. */
#pragma once

#include "fuzz.h"
#include "profile/profile.h"

/* Ends with NULL. */
extern const char *const recipes[];

/* Initialises the profile. */
void recipe_cook(struct input *recipe, struct profile *profile);
