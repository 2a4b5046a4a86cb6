/* The counters of all threads that have not been reaped, and the process's clock, at one moment.
 * Reading them is quick, and adding them to a profile can then take its time. For the collector;
 * the struct owns its memory. */
#pragma once

#include "base/buffer.h"
#include "sample/threads.h"

/* A zeroed struct has no threads. */
struct reading {
    struct buffer threads; /* each one's totals, then its name */
    int64_t process_nanos;
};

/* With `takes`, the counters count from here on. Without memory, `threads.failed` is set. */
void reading_take(struct reading *reading, bool has_cpu, bool takes);
void reading_deinit(struct reading *reading);

void reading_visit(const struct reading *reading, thread_visitor *visit, void *context);
