#include "os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

/* From Linux 5.14 and 6.1. Older kernels refuse them, which costs only time. */
#define ADVICE_POPULATE_WRITE 23
#define ADVICE_COLLAPSE 25
#define HUGE_PAGE_BYTES (2 * MIB)

/* Not MADV_HUGEPAGE, with which a sampler's fault could be the one to compact memory. */
void pages_make_huge(void *start, size_t bytes) {
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t first = (uintptr_t)start / page_bytes * page_bytes;
    uintptr_t end = (uintptr_t)start + bytes;
    /* The kernel passes over a huge page's range unless some page in it is present. */
    for (uintptr_t at = ALIGN_UP(first, HUGE_PAGE_BYTES); at < end; at += HUGE_PAGE_BYTES)
        madvise((void *)at, page_bytes, ADVICE_POPULATE_WRITE);
    madvise((void *)first, end - first, ADVICE_COLLAPSE);
}
