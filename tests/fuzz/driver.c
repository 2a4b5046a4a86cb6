/* libFuzzer's entry points. With JTALLY_FUZZ_SEEDS=FOLDER a fuzzer only writes its seeds there. */
#include "fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct buffer blocks; /* void *, to free after this input */
static size_t part_count;

static struct {
    const char *folder;
    struct buffer bytes;
    uint8_t part;
    unsigned count;
} seeds;

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: a property does not hold: %s\n", file, line, condition);
    abort();
}

void *fuzz_allocate(size_t bytes) {
    void *block = calloc(1, bytes);
    REQUIRE(block);
    buffer_append(&blocks, &block, sizeof block);
    return block;
}

static void free_blocks(void) {
    for (size_t i = 0; i < BUFFER_COUNT(&blocks, void *); i++)
        free(BUFFER_ITEMS(&blocks, void *)[i]);
    blocks.size = 0;
}

static void *take_into(struct input *input, size_t bytes, void *place) {
    bytes = MIN(bytes, input->size);
    memcpy(place, input->bytes, bytes);
    input->bytes += bytes;
    input->size -= bytes;
    return place;
}

uint64_t take_number(struct input *input, size_t bytes) {
    uint64_t number = 0;
    take_into(input, bytes, &number);
    return number;
}

void *take_bytes(struct input *input, size_t bytes) {
    return take_into(input, bytes, fuzz_allocate(bytes));
}

char *take_until(struct input *input, char end) {
    const uint8_t *found = memchr(input->bytes, end, input->size);
    size_t length = found ? (size_t)(found - input->bytes) : input->size;
    char *text = take_into(input, length, fuzz_allocate(length + 1));
    take_number(input, 1);
    return text;
}

int fuzz_file(const void *bytes, size_t size) {
    int fd = memfd_create("fuzz", 0);
    REQUIRE(fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
    return fd;
}

void seed_put(const void *bytes, size_t size) {
    buffer_append(&seeds.bytes, bytes, size);
}

void seed_put_number(uint64_t number, size_t bytes) {
    seed_put(&number, bytes);
}

void seed_put_text(const char *text) {
    seed_put(text, strlen(text) + 1);
}

void seed_put_file(int fd) {
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *place = buffer_extend(&seeds.bytes, size);
    REQUIRE(place && pread(fd, place, size, 0) == (ssize_t)size);
}

void seed_save(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%u", seeds.folder, seeds.count++);
    FILE *file = fopen(path, "we");
    REQUIRE(file);
    fputc(seeds.part, file);
    fwrite(buffer_string(&seeds.bytes), 1, seeds.bytes.size, file);
    REQUIRE(fclose(file) == 0);
    seeds.bytes.size = 0;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    while (fuzz_parts[part_count].run)
        part_count++;
    if (!(seeds.folder = getenv("JTALLY_FUZZ_SEEDS")))
        return 0;
    for (; seeds.part < part_count; seeds.part++)
        fuzz_parts[seeds.part].write_seeds();
    exit(EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0)
        return 0;
    fuzz_parts[bytes[0] % part_count].run(&(struct input){bytes + 1, size - 1});
    free_blocks();
    return 0;
}
