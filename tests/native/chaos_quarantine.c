/* Preloaded, it holds freed blocks back for a while, and aborts if one was written to meanwhile.
 * Such a write otherwise shows only as a rare crash in whatever code gets the block next. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

#define HELD_BLOCKS 32768
#define MAX_HELD_BYTES (8 * KIB)
#define POISON 0xa5

void release_for_real(void *block) __asm__("__libc_free");

/* A held block begins with the caller of its free. */
static _Atomic(void **) held[HELD_BLOCKS];
static atomic_uint turn;

static void check(void **block) {
    const uint8_t *bytes = (const uint8_t *)block;
    size_t size = malloc_usable_size((void *)block);
    size_t offset = sizeof *block;
    if (bytes[offset] == POISON &&
        memcmp(bytes + offset, bytes + offset + 1, size - offset - 1) == 0)
        return;
    while (bytes[offset] == POISON)
        offset++;
    Dl_info caller = {.dli_fname = "?"};
    dladdr(*block, &caller);
    fprintf(stderr, "write after free: %#x at %zu of %zu bytes, freed from %s+%#tx\n",
            bytes[offset], offset, size, caller.dli_fname,
            (char *)*block - (char *)caller.dli_fbase);
    abort();
}

void hold_back(void *block) __asm__("free");

EXPORTED void hold_back(void *block) {
    size_t size = malloc_usable_size(block);
    if (block && size <= MAX_HELD_BYTES) {
        memset(block, POISON, size);
        *(void **)block = __builtin_return_address(0);
        block = (void *)atomic_exchange(&held[turn++ % HELD_BLOCKS], (void **)block);
        if (block)
            check((void **)block);
    }
    release_for_real(block);
}
