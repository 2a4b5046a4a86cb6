/* Hints to the kernel about memory that we own. Ordinary threads. */
#pragma once

#include "base/compiler.h"

/* Brings in every page that the range touches, as huge ones where the kernel allows. The contents
 * stay, and other threads may be using them. It can take some milliseconds. */
void pages_make_huge(void *start, size_t bytes);
