/* Hashes of what ids stand for, so that they are equal from one profile to another. Pure. */
#pragma once

#include "profile/profile.h"

uint64_t fingerprint_location(const struct profile *profile, uint32_t location);
uint64_t fingerprint_labels(const struct profile *profile, uint32_t labels);
