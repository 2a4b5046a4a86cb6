/* The relay's lines for a person, which go through its keeper. Any thread; never blocks. */
#pragma once

#include "base/error.h"

void say(const char *format, ...) PRINTF_LIKE(1);

/* For lasting trouble: says it unless `said` holds the same, and leaves it there. */
void say_if_new(const struct error *trouble, struct error *said);
