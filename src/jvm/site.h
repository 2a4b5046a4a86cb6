/* What one physical frame stands for, with copies of all its names, so that it outlives its code
 * and class. Safe in a signal handler. Sites live in a cache, and die with it; each function that
 * makes one returns NULL when the cache is full. */
#pragma once

#include "jvm/cache.h"
#include "jvm/metadata.h"
#include "jvm/native_site.h"

/* The id that the collector gave this in its profile. No other thread touches it. */
struct profile_memo {
    uint32_t epoch, id;
};

/* A method, or anything else that has only a name. */
struct site_function {
    struct profile_memo memo;
    uint16_t name_bytes;   /* "java.lang.String.trim" */
    uint16_t system_bytes; /* the same and then its signature; equal to name_bytes without one */
    uint16_t file_bytes;
    char text[]; /* the system name, then the file; not terminated */
};

struct site_frame {
    struct site_function *function;
    int32_t bci, line;
};

struct site {
    struct profile_memo memo;
    uint32_t frame_count;
    struct site_frame frames[]; /* innermost first */
};

/* Takes NULL and a settled native site too. */
static inline uint32_t site_frame_count(const struct site *site) {
    return site_is_native(site) ? 1 : site ? site->frame_count : 0;
}

/* More levels of inlining than any JVM produces. */
#define SITE_MAX_FRAMES 512

struct site_function *site_function_create(struct cache *cache, const struct method_names *names);
struct site *site_create(struct cache *cache, struct site_frame frame);

/* A frame that has only a name, such as "[truncated]". `name` is never freed. */
struct site *site_of_name(struct cache *cache, const char *name);

/* The method that is being compiled under this id. */
struct site *site_of_compilation(struct cache *cache, uintptr_t method, uint32_t compile_id);

/* Any instruction of a compiled method. Those that stand for the same frames share a site. */
struct site *site_of_instruction(struct cache *cache, uintptr_t nmethod, uintptr_t address);

/* An allocated class, by its name in the JVM's spelling. */
struct site *site_create_class(struct cache *cache, struct jvm_text name);

/* The instruction at `address` in a compiled method. The caller keeps it in the cache. */
struct site *site_create_compiled(struct cache *cache, uintptr_t nmethod, uintptr_t address);

struct site *site_create_bytecode(struct cache *cache, uintptr_t method, int32_t bci);

ALWAYS_INLINE struct site *site_of_bytecode(struct cache *cache, uintptr_t method, int32_t bci) {
    uint64_t key = hash_word(method_fingerprint(method), (uint32_t)bci);
    struct site *site = cache_find(cache, key);
    return LIKELY(site) ? site : cache_keep(cache, key, site_create_bytecode(cache, method, bci));
}

ALWAYS_INLINE struct site *site_of_klass(struct cache *cache, uintptr_t klass) {
    uint64_t key = klass_fingerprint(klass);
    struct site *site = cache_find(cache, key);
    return LIKELY(site) ? site
                        : cache_keep(cache, key, site_create_class(cache, klass_name(klass)));
}
