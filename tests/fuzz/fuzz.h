/* What the fuzzers share. Each fuzz_NAME.c is one program that defines `fuzz_parts`, and an input's
 * first byte chooses among them. One thread. What is taken from an input lasts until the next. */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "base/error.h"

struct input {
    const uint8_t *bytes;
    size_t size;
};

struct fuzz_part {
    void (*run)(struct input *input);
    void (*write_seeds)(void);
};

/* Ends with a zeroed one. */
extern const struct fuzz_part fuzz_parts[];

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

static inline bool is_same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Zeroed, and of just that size, so that the sanitizer sees any overrun. */
void *fuzz_allocate(size_t bytes);

/* Past its end an input gives zeroes. */
uint64_t take_number(struct input *input, size_t bytes);
void *take_bytes(struct input *input, size_t bytes);
/* Up to the next `end`, which is dropped. */
char *take_until(struct input *input, char end);

static inline char *take_text(struct input *input) {
    return take_until(input, '\0');
}

/* A file in memory that holds these bytes. The caller closes it. */
int fuzz_file(const void *bytes, size_t size);

/* For write_seeds: a seed is put together, and then saved. */
void seed_put(const void *bytes, size_t size);
void seed_put_number(uint64_t number, size_t bytes);
void seed_put_text(const char *text);
void seed_put_file(int fd);
void seed_save(void);
