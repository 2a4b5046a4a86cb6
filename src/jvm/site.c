#include "jvm/site.h"

#include <string.h>

#include "jvm/code.h"

/* These keep different kinds of key apart. */
#define COMPILATION_SALT ((uint64_t)1 << 62)
#define SCOPE_SALT ((uint64_t)1 << 63)

struct site_function *site_function_create(struct cache *cache, const struct method_names *names) {
    size_t text_bytes = names_class_max_bytes(names->holder) + 1 + names->name.size +
                        names->signature.size + names->file.size;
    struct site_function *function = cache_allocate(cache, sizeof *function + text_bytes);
    if (!function)
        return NULL;
    char *end = names_class(names->holder, function->text);
    if (names->holder.size && names->name.size)
        *end++ = '.';
    end = names_utf8(names->name, end);
    function->name_bytes = (uint16_t)(end - function->text);
    end = names_utf8(names->signature, end);
    function->system_bytes = (uint16_t)(end - function->text);
    function->file_bytes = (uint16_t)(names_utf8(names->file, end) - end);
    return function;
}

static struct site *allocate_site(struct cache *cache, uint32_t frame_count) {
    struct site *site = cache_allocate(cache, sizeof *site + frame_count * sizeof *site->frames);
    if (site)
        site->frame_count = frame_count;
    return site;
}

struct site *site_create(struct cache *cache, struct site_frame frame) {
    struct site *site = frame.function ? allocate_site(cache, 1) : NULL;
    if (site)
        site->frames[0] = frame;
    return site;
}

static struct site *create_named(struct cache *cache, struct jvm_text holder,
                                 struct jvm_text name) {
    struct method_names names = {holder, name, {"", 0}, {"", 0}};
    return site_create(cache, (struct site_frame){.function = site_function_create(cache, &names)});
}

struct site *site_of_name(struct cache *cache, const char *name) {
    uint64_t key = hash_word((uintptr_t)name, 0);
    struct site *site = cache_find(cache, key);
    if (site)
        return site;
    struct jvm_text text = {name, strnlen(name, NAME_MAX_BYTES)};
    return cache_keep(cache, key, create_named(cache, (struct jvm_text){"", 0}, text));
}

HOT struct site *site_of_compilation(struct cache *cache, uintptr_t method, uint32_t compile_id) {
    uint64_t key = hash_word(hash_word(method, COMPILATION_SALT), compile_id);
    struct site *site = cache_find(cache, key);
    return site ? site : cache_keep(cache, key, site_create_bytecode(cache, method, NATIVE_BCI));
}

struct site *site_create_class(struct cache *cache, struct jvm_text name) {
    return create_named(cache, name, (struct jvm_text){"", 0});
}

static HOT struct site_frame describe_frame(struct cache *cache, uintptr_t method, int32_t bci) {
    uint64_t key = method_fingerprint(method);
    struct site_function *function = cache_find(cache, key);
    if (!function) {
        struct method_names names = method_read_names(method);
        function = cache_keep(cache, key, site_function_create(cache, &names));
    }
    return (struct site_frame){function, bci, method_line(method, bci)};
}

struct site *site_create_bytecode(struct cache *cache, uintptr_t method, int32_t bci) {
    return site_create(cache, describe_frame(cache, method, bci));
}

HOT struct site *site_create_compiled(struct cache *cache, uintptr_t nmethod, uintptr_t address) {
    struct scope_reader reader;
    scope_reader_init(&reader, nmethod, address);
    uintptr_t method;
    int32_t bci;
    uint32_t count = 0;
    for (struct scope_reader counter = reader;
         count < SITE_MAX_FRAMES && scope_reader_next(&counter, &method, &bci);)
        count++;
    if (count == 0)
        return site_create_bytecode(cache, nmethod_method(nmethod), NATIVE_BCI);

    struct site *site = allocate_site(cache, count);
    for (uint32_t i = 0; site && i < count; i++) {
        if (!scope_reader_next(&reader, &method, &bci))
            return NULL;
        site->frames[i] = describe_frame(cache, method, bci);
        if (!site->frames[i].function)
            return NULL;
    }
    return site;
}

HOT struct site *site_of_instruction(struct cache *cache, uintptr_t nmethod, uintptr_t address) {
    struct scope_reader reader;
    scope_reader_init(&reader, nmethod, address);
    uint64_t compile_id = peek_u32(nmethod + layout.nmethod.compile_id);
    uint64_t key = hash_word(compile_id << 32 | reader.next, SCOPE_SALT);
    struct site *site = cache_find(cache, key);
    return site ? site : cache_keep(cache, key, site_create_compiled(cache, nmethod, address));
}
