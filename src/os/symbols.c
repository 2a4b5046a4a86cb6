#include "os/symbols.h"

#include <inttypes.h>
#include <stdio.h>

#define HAVE_DECL_BASENAME 1 /* Otherwise libiberty declares its own. */
#include <libiberty/demangle.h>

#define DEFAULT_DEBUG_DIRECTORY "/usr/lib/debug"

static void close_library(struct symbols_library *open) {
    elf_index_deinit(&open->index);
    elf_symbols_deinit(&open->table);
    open->last_use = 0;
}

void symbols_deinit(struct symbols *symbols) {
    for (size_t i = 0; i < SYMBOLS_MAX_OPEN; i++)
        close_library(&symbols->open[i]);
}

static struct symbols_library *open_library(struct symbols *symbols,
                                            const struct library *library) {
    struct symbols_library *open = &symbols->open[0];
    for (size_t i = 0; i < SYMBOLS_MAX_OPEN && open->table.library != library; i++) {
        struct symbols_library *other = &symbols->open[i];
        if (other->table.library == library || other->last_use < open->last_use)
            open = other;
    }
    /* An empty table is sought anew, since its library may have been loaded again. */
    if (open->table.library != library || open->table.count == 0 ||
        (open->table.is_in_file && !elf_file_is_unchanged(&open->table.file))) {
        close_library(open);
        const char *directory = symbols->debug_directory;
        elf_symbols_init(&open->table, library, directory ? directory : DEFAULT_DEBUG_DIRECTORY);
    }
    open->last_use = ++symbols->use_count;
    return open;
}

static void append_to_name(const char *text, size_t size, void *name) {
    strncat(name, text, MIN(size, SYMBOL_NAME_BYTES - 1 - strlen(name)));
}

/* Leaves out parameters, and the suffix of a compiler's copy such as ".cold" or ".isra.0". */
static void shorten_name(struct symbol *symbol) {
    const char *system_name = symbol->system_name;
    symbol->name[0] = '\0';
    if (cplus_demangle_v3_callback(system_name, DMGL_NO_OPTS, append_to_name, symbol->name))
        return;
    /* In other languages, such as Go, a dot is part of the name. */
    static const char *const suffixes[] = {".cold", ".part.", ".isra.", ".constprop.",
                                           ".lto_priv."};
    size_t size = strlen(system_name);
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        const char *suffix = strstr(system_name + 1, suffixes[i]);
        if (suffix)
            size = MIN(size, (size_t)(suffix - system_name));
    }
    memcpy(symbol->name, system_name, size);
    symbol->name[size] = '\0';
}

/* Evicting another instead could mean reading a whole table for every name. */
static bool has_room_for(const struct symbols *symbols, const struct symbols_library *open) {
    size_t count = open->table.count;
    for (size_t i = 0; i < SYMBOLS_MAX_OPEN; i++)
        count += symbols->open[i].index.entries ? symbols->open[i].table.count : 0;
    return !symbols->max_indexed || count <= symbols->max_indexed;
}

static bool find_symbol(struct symbols *symbols, struct symbols_library *open, uint32_t offset,
                        struct symbol *symbol) {
    if (!open->index.entries && has_room_for(symbols, open))
        elf_index_init(&open->index, &open->table);
    Elf64_Sym found;
    if (!elf_index_find(&open->index, &open->table, offset, &found) ||
        !elf_symbols_read_name(&open->table, &found, SYMBOL_NAME_BYTES, symbol->system_name))
        return false;
    const struct library *library = open->table.library;
    symbol->start =
        library_location_of(library->id, (uint32_t)(found.st_value - library->linked_start));
    shorten_name(symbol);
    return true;
}

bool symbols_name(struct symbols *symbols, library_location location, struct symbol *symbol) {
    const struct library *library = libraries_get(library_location_id(location));
    uint32_t offset = library_location_offset(location);
    symbol->library_name = library ? library->name : "[unknown]";
    symbol->start = location;
    if (library && find_symbol(symbols, open_library(symbols, library), offset, symbol))
        return true;
    /* The address as addr2line and objdump count it. */
    (void)snprintf(symbol->name, sizeof symbol->name, "%s+0x%" PRIx64, symbol->library_name,
                   (library ? library->linked_start : 0) + offset);
    memcpy(symbol->system_name, symbol->name, sizeof symbol->name);
    return false;
}

uintptr_t symbols_address(struct symbols *symbols, uint32_t library_id, const char *system_name) {
    const struct library *library = libraries_get(library_id);
    uint32_t offset;
    if (!library || !elf_symbols_find(&open_library(symbols, library)->table, system_name, &offset))
        return 0;
    return libraries_address(library_location_of(library_id, offset));
}
