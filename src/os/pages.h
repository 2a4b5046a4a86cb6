/* Hints to the kernel about memory that we own. Ordinary threads. */
#pragma once

#include "base/compiler.h"

/* Moves the range to huge pages where the kernel allows. The contents stay, and other threads may
 * be using them. It can take some milliseconds. */
void pages_make_huge(void *start, size_t bytes);
