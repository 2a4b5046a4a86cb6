/* Compiler attributes and the few macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
/* A sample finds the TLB cold, so what every one runs and reads is kept together on a few pages. */
#define HOT __attribute__((hot))
#define HOT_DATA __attribute__((section(".data.hot")))
#define EXPORTED __attribute__((visibility("default")))

/* Lazy thread-local storage may call malloc, which a signal handler must not. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define ALIGN_UP(value, power_of_two) (((value) + (power_of_two)-1) & ~((size_t)(power_of_two)-1))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define CACHE_LINE_BYTES 64
#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define NANOS_PER_MILLI ((int64_t)1000000)
#define NANOS_PER_SECOND ((int64_t)1000000000)
