/* Folds a profile until a server will take it. Ordinary threads.
 *
 * It is not split instead: a server averages the profiles of what is in use, and may take two of
 * one series and time for duplicates. */
#pragma once

#include "profile/profile.h"

/* By default Pyroscope takes 16,000 samples to a profile, and bursts of 2 MiB before gzip. */
#define FIT_MAX_SAMPLES 16000
#define FIT_MAX_BYTES (1536 * KIB)

/* The heaviest stacks stay whole, and every column keeps its total. `fitted` has nothing that its
 * samples do not use. Deinit is due whatever it returns. */
MUST_USE bool fit_profile(const struct profile *profile, struct profile *fitted, bool *is_folded);
