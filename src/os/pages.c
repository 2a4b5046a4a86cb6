#include "os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

/* From Linux 5.14 and 6.1. Older kernels refuse them, which costs only time. */
#define ADVICE_POPULATE_WRITE 23
#define ADVICE_COLLAPSE 25

/* Not MADV_HUGEPAGE, with which a sampler's fault could be the one to compact memory. */
void pages_make_huge(void *start, size_t bytes) {
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    size_t before = (uintptr_t)start % page_bytes;
    madvise((char *)start - before, before + bytes, ADVICE_POPULATE_WRITE);
    madvise((char *)start - before, before + bytes, ADVICE_COLLAPSE);
}
