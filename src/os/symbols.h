/* Names for places in libraries, also in unloaded ones. One ordinary thread at a time for each
 * struct symbols, with 256 KiB of stack to spare for the demangler.
 *
 * A zeroed struct is ready for use. It opens a library when first asked about it, and keeps a
 * descriptor and an index for the most recently used, until symbols_deinit empties it. */
#pragma once

#include "os/elf_index.h"

#define SYMBOLS_MAX_OPEN 32
#define SYMBOL_NAME_BYTES 1024

struct symbols {
    const char *debug_directory; /* holds .build-id; NULL for /usr/lib/debug */
    size_t max_indexed; /* symbols in all open libraries; one that does not fit has no names; 0 for
                           any */
    uint64_t use_count;
    struct symbols_library {
        struct elf_symbols table;
        struct elf_index index;
        uint64_t last_use;
    } open[SYMBOLS_MAX_OPEN];
};

struct symbol {
    char name[SYMBOL_NAME_BYTES];        /* "Compile::Optimize", or "libfoo.so+0x1234" */
    char system_name[SYMBOL_NAME_BYTES]; /* "_ZN7Compile8OptimizeEv", or the same fallback */
    const char *library_name;            /* "libjvm.so"; lasts for ever */
    library_location start;
};

void symbols_deinit(struct symbols *symbols);

/* Describes the function or variable that covers `location`. When there is none it returns false,
 * and still fills `symbol`, with the fallback name. */
bool symbols_name(struct symbols *symbols, library_location location, struct symbol *symbol);

/* The address of a function or variable, exported or not, by its system name; 0 when it is absent
 * or the library is not loaded. Each call reads the library's whole table. */
uintptr_t symbols_address(struct symbols *symbols, uint32_t library_id, const char *system_name);
