#include "collect/reading.h"

#include <string.h>

#include "os/clock.h"
#include "sample/clocks.h"

static size_t entry_bytes(const char *name) {
    return ALIGN_UP(sizeof(struct thread_totals) + strlen(name) + 1,
                    _Alignof(struct thread_totals));
}

static void keep_thread(void *threads, const struct thread_totals *totals) {
    struct thread_totals *kept = buffer_extend(threads, entry_bytes(totals->name));
    if (!kept)
        return;
    *kept = *totals;
    memcpy(kept + 1, totals->name, strlen(totals->name) + 1);
}

void reading_take(struct reading *reading, bool has_cpu, bool takes) {
    *reading = (struct reading){0};
    (has_cpu ? clocks_visit : threads_visit)(takes, keep_thread, &reading->threads);
    reading->process_nanos = clock_nanos(CLOCK_PROCESS_CPUTIME_ID);
}

void reading_deinit(struct reading *reading) {
    buffer_deinit(&reading->threads);
}

void reading_visit(const struct reading *reading, thread_visitor *visit, void *context) {
    for (size_t offset = 0; offset < reading->threads.size;) {
        const struct thread_totals *kept = (void *)((char *)reading->threads.data + offset);
        struct thread_totals totals = *kept;
        totals.name = (const char *)(kept + 1);
        visit(context, &totals);
        offset += entry_bytes(totals.name);
    }
}
