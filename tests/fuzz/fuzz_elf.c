/* A library: its notes, its symbols on disk and in memory, and its unwind tables. The linker puts
 * the __wrap_ functions in place of os/libraries.h's, which makes the input a loaded object. */
#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/elf_index.h"
#include "os/unwind.h"
#include "os/unwind_rule.h"

#define PATH_BYTES 32
#define STACK_WORDS 64
#define MAX_CHECKED_SYMBOLS 24

const struct library *__wrap_libraries_find(uintptr_t address, uintptr_t *start);
bool __wrap_libraries_read(const struct library *library, uint64_t offset, size_t size,
                           void *bytes);

static struct library *loaded;
static const uint8_t *image;

const struct library *__wrap_libraries_find(uintptr_t address, uintptr_t *start) {
    *start = (uintptr_t)image;
    return address - *start < loaded->size ? loaded : NULL;
}

bool __wrap_libraries_read(const struct library *library, uint64_t offset, size_t size,
                           void *bytes) {
    return offset <= library->size && size <= library->size - offset &&
           memcpy(bytes, image + offset, size);
}

static void load(struct input *input) {
    loaded = fuzz_allocate(sizeof *loaded + PATH_BYTES);
    loaded->id = 1;
    loaded->size = (uint32_t)input->size;
    loaded->code = loaded->unwind_segment = (struct library_range){0, loaded->size};
    image = take_bytes(input, input->size);
    libraries_current_epoch++;
}

/* The specimen's code and tables lie at the same offsets in its file and in memory. */
static Elf64_Phdr find_segment(int fd, uint32_t type, uint32_t flags) {
    Elf64_Ehdr header;
    REQUIRE(pread(fd, &header, sizeof header, 0) == sizeof header);
    for (size_t i = 0;; i++) {
        Elf64_Phdr segment;
        REQUIRE(i < header.e_phnum && pread(fd, &segment, sizeof segment,
                                            header.e_phoff + i * sizeof segment) == sizeof segment);
        if (segment.p_type == type && (segment.p_flags & flags) == flags)
            return segment;
    }
}

struct comparison {
    const struct elf_symbols *table;
    struct elf_index index;
    size_t count;
};

/* The index and the search by name must find what a plain pass over the table does. */
static bool check_symbol(void *context, uint32_t number, uint32_t offset, const Elf64_Sym *symbol) {
    (void)number;
    struct comparison *comparison = context;
    const struct elf_symbols *table = comparison->table;
    Elf64_Sym found;
    REQUIRE(elf_index_find(&comparison->index, table, offset, &found));
    REQUIRE(found.st_value == symbol->st_value);
    uint32_t near = offset + (uint32_t)symbol->st_size - comparison->count % 2;
    if (elf_index_find(&comparison->index, table, near, &found))
        REQUIRE(near - found.st_value < MAX(found.st_size, 1));
    char name[64];
    uint32_t named;
    if (elf_symbols_read_name(table, symbol, sizeof name, name)) {
        REQUIRE(strlen(name) < sizeof name && !strchr(name, '@'));
        if (elf_symbols_find(table, name, &named))
            REQUIRE(elf_index_find(&comparison->index, table, named, &found));
    }
    return ++comparison->count < MAX_CHECKED_SYMBOLS;
}

static void run_symbols(struct input *input) {
    bool is_on_disk = take_number(input, 1) % 2;
    struct library_range dynamic = {take_number(input, 2), take_number(input, 2)};
    uint64_t notes_offset = take_number(input, 2);
    int fd = fuzz_file(input->bytes, input->size);
    load(input);
    loaded->dynamic = dynamic;
    struct elf_cursor notes = {.data = image, .size = loaded->size};
    elf_cursor_seek(&notes, notes_offset);
    elf_build_id_find(notes, 4, &loaded->build_id);
    REQUIRE(loaded->build_id.size <= sizeof loaded->build_id.bytes);
    if (is_on_disk)
        snprintf(loaded->path, PATH_BYTES, "/proc/self/fd/%d", fd);

    struct elf_symbols table;
    elf_symbols_init(&table, loaded, "/dev/null");
    REQUIRE(table.count <= ELF_SYMBOLS_MAX_COUNT);
    struct comparison comparison = {.table = &table};
    elf_index_init(&comparison.index, &table);
    if (comparison.index.entries)
        REQUIRE(elf_symbols_visit(&table, check_symbol, &comparison));
    elf_index_deinit(&comparison.index);
    elf_symbols_deinit(&table);
    close(fd);
}

static void seed_symbols(void) {
    int fd = open(SPECIMEN_PATH, O_RDONLY);
    REQUIRE(fd >= 0);
    for (int is_on_disk = 0; is_on_disk < 2; is_on_disk++) {
        seed_put_number(is_on_disk, 1);
        seed_put_number(find_segment(fd, PT_DYNAMIC, 0).p_offset, 2);
        seed_put_number(find_segment(fd, PT_DYNAMIC, 0).p_filesz, 2);
        seed_put_number(find_segment(fd, PT_NOTE, 0).p_offset, 2);
        seed_put_file(fd);
        seed_save();
    }
    close(fd);
}

static bool is_in_image(struct elf_cursor cursor) {
    return cursor.data >= image && cursor.position <= cursor.size &&
           cursor.data + cursor.size <= image + loaded->size;
}

/* A walk only climbs, and the cache of rules never changes a step. */
static void check_walk(struct native_frame frame, const struct stack_bounds *stack) {
    for (int steps = 0;; steps++) {
        REQUIRE(steps <= 2 * STACK_WORDS * WORD_BYTES);
        struct native_frame before = frame, cached = frame;
        library_location function, cached_function;
        enum unwind_result result = unwind_step(&frame, stack, &function);
        REQUIRE(unwind_step(&cached, stack, &cached_function) == result);
        REQUIRE(function == cached_function && memcmp(&frame, &cached, sizeof frame) == 0);
        if (result != UNWIND_STEPPED) {
            REQUIRE(memcmp(&frame, &before, sizeof frame) == 0);
            if (!unwind_step_by_fp(&frame, stack))
                return;
        }
        REQUIRE(frame.sp > before.sp || (frame.sp == before.sp && before.context));
    }
}

/* Two bytes stand for an address in the code or on the stack. */
static uintptr_t decode_word(uint16_t code, const uintptr_t *stack) {
    return code & 0x8000 ? (uintptr_t)stack + code % 1024 : (uintptr_t)image + code;
}

static void run_unwind(struct input *input) {
    uint64_t header_offset = take_number(input, 2);
    uint64_t pc_offset = take_number(input, 2);
    const uint16_t *codes = take_bytes(input, STACK_WORDS * sizeof *codes);
    load(input);
    if (header_offset > loaded->size)
        return;
    loaded->unwind_header_offset = (uint32_t)header_offset;
    uintptr_t pc = (uintptr_t)image + pc_offset;
    struct unwind_entry entry;
    if (unwind_table_find((struct elf_cursor){image, loaded->size, header_offset, false}, pc,
                          &entry)) {
        REQUIRE(entry.function <= pc && is_in_image(entry.program));
        REQUIRE(is_in_image(entry.common_program));
        struct unwind_rule rule = unwind_rule_at(&entry, pc);
        REQUIRE(rule.kind > RULE_RETURN_IN_REGISTER || rule.cfa_register < REGISTER_PC);
    }

    uintptr_t *words = fuzz_allocate(STACK_WORDS * sizeof *words);
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = decode_word(codes[i], words);
    ucontext_t context = {0};
    for (size_t i = 0; i < NGREG; i++)
        context.uc_mcontext.gregs[i] = (greg_t)words[STACK_WORDS - 1 - i];
    context.uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
    context.uc_mcontext.gregs[REG_RSP] = (greg_t)(words + 2);
    check_walk(unwind_frame_of(&context),
               &(struct stack_bounds){(uintptr_t)words, (uintptr_t)(words + STACK_WORDS)});
}

static void seed_unwind(void) {
    int fd = open(SPECIMEN_PATH, O_RDONLY);
    REQUIRE(fd >= 0);
    Elf64_Phdr code = find_segment(fd, PT_LOAD, PF_X);
    uint64_t header_offset = find_segment(fd, PT_GNU_EH_FRAME, 0).p_offset;
    uint8_t *bytes = fuzz_allocate(code.p_offset + code.p_filesz);
    REQUIRE(pread(fd, bytes, code.p_offset + code.p_filesz, 0) > 0);
    for (uint64_t pc = header_offset - 400; pc < header_offset; pc += 12) {
        seed_put_number(header_offset, 2);
        seed_put_number(pc, 2);
        for (uint64_t i = 0; i < STACK_WORDS; i++)
            seed_put_number(i % 2 ? header_offset - 5 * i : 0x8000 + (i + 4) * WORD_BYTES, 2);
        seed_put(bytes, code.p_offset + code.p_filesz);
        seed_save();
    }
    close(fd);
}

const struct fuzz_part fuzz_parts[] = {{run_symbols, seed_symbols}, {run_unwind, seed_unwind}, {0}};
