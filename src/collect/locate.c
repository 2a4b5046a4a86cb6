#include "collect/locate.h"

#include <stdio.h>
#include <string.h>

#include "profile/schema.h"

#define FRAME_UNKNOWN_CODE "[unknown code]"

static void forget_native(struct locator *locator) {
    interner_deinit(&locator->native.functions);
    buffer_deinit(&locator->native.locations);
    locator->native = (__typeof__(locator->native)){.epoch = locator->epoch};
}

void locator_deinit(struct locator *locator) {
    forget_native(locator);
    symbols_deinit(&locator->symbols);
}

static uint32_t add_repaired(struct profile *profile, const char *text) {
    char repaired[SYMBOL_NAME_BYTES];
    snprintf(repaired, sizeof repaired, "%s", text);
    names_repair(repaired);
    return profile_add_string(profile, repaired);
}

static struct profile_function describe_native(struct locator *locator, library_location location) {
    struct symbol symbol;
    symbols_name(&locator->symbols, location, &symbol);
    bool is_mangled = strcmp(symbol.name, symbol.system_name) != 0;
    return (struct profile_function){
        .name = add_repaired(locator->profile, symbol.name),
        .system_name = is_mangled ? add_repaired(locator->profile, symbol.system_name) : 0,
        .file = add_repaired(locator->profile, symbol.library_name),
    };
}

uint32_t locate_native(struct locator *locator, library_location function) {
    if (!function)
        return profile_add_named_location(locator->profile, FRAME_UNKNOWN_CODE);
    if (locator->native.epoch != locator->epoch)
        forget_native(locator);
    struct buffer *locations = &locator->native.locations;
    uint32_t id = interner_add(&locator->native.functions, &function, sizeof function);
    if (id && id <= BUFFER_COUNT(locations, uint32_t))
        return BUFFER_ITEMS(locations, uint32_t)[id - 1];
    struct profile_line line = {
        .function = profile_add_function(locator->profile, describe_native(locator, function))};
    uint32_t location = profile_add_location(locator->profile, &line, 1);
    if (id == BUFFER_COUNT(locations, uint32_t) + 1)
        buffer_append(locations, &location, sizeof location);
    return location;
}

static struct profile_function describe_named(struct profile *profile,
                                              const struct site_function *function) {
    struct interner *strings = &profile->strings;
    bool has_signature = function->system_bytes > function->name_bytes;
    return (struct profile_function){
        .name = interner_add(strings, function->text, function->name_bytes),
        .system_name =
            has_signature ? interner_add(strings, function->text, function->system_bytes) : 0,
        .file =
            interner_add(strings, function->text + function->system_bytes, function->file_bytes),
    };
}

static uint32_t locate_function(struct locator *locator, struct site_function *function) {
    if (function->memo.epoch != locator->epoch) {
        struct profile_function described = describe_named(locator->profile, function);
        function->memo = (struct profile_memo){locator->epoch,
                                               profile_add_function(locator->profile, described)};
    }
    return function->memo.id;
}

uint32_t locate_frames(struct locator *locator, const struct site *site, uint32_t frame_count) {
    struct profile_line lines[SITE_MAX_FRAMES];
    for (uint32_t i = 0; i < frame_count; i++) {
        lines[i].function = locate_function(locator, site->frames[i].function);
        lines[i].number = site->frames[i].line;
    }
    return profile_add_location(locator->profile, lines, frame_count);
}

uint32_t locate_compilation(struct locator *locator, const struct site *method, int tier) {
    enum {
        C2_TIER = 4
    };
    struct profile *profile = locator->profile;
    const struct site_function *function = method->frames[0].function;
    char name[4 * NAME_MAX_BYTES];
    snprintf(name, sizeof name, FRAME_COMPILER_FORMAT, tier < C2_TIER ? "C1" : "C2", tier);
    uint32_t stack = profile_add_stack(profile, 0, profile_add_named_location(profile, name));
    snprintf(name, sizeof name, FRAME_COMPILING_PREFIX "%.*s]", function->name_bytes,
             function->text);
    return profile_add_stack(profile, stack, profile_add_named_location(profile, name));
}

/* The JVM says that it is collecting only between reaching the safepoint and leaving it. */
static bool is_collection(const char *operation) {
    static const char *const prefixes[] = {"G1", "Z", "X", "Shenandoah", "CMS", "CGC", "Parallel"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (strncmp(operation, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(operation, "Collect");
}

const struct vm_operation *locate_vm_operation(struct locator *locator, library_location vtable) {
    size_t capacity = ARRAY_LENGTH(locator->operations);
    for (size_t i = 0; i < MIN(locator->operation_count, capacity); i++)
        if (locator->operations[i].vtable == vtable)
            return &locator->operations[i];
    struct vm_operation *operation = &locator->operations[locator->operation_count++ % capacity];
    *operation = (struct vm_operation){.vtable = vtable};
    struct symbol symbol;
    if (symbols_name(&locator->symbols, vtable, &symbol)) {
        /* From "vtable for VM_ThreadDump". */
        const char *space = strrchr(symbol.name, ' ');
        const char *name = space ? space + 1 : symbol.name;
        name += strncmp(name, "VM_", strlen("VM_")) == 0 ? strlen("VM_") : 0;
        snprintf(operation->name, sizeof operation->name, "%.*s", (int)sizeof operation->name - 1,
                 name);
        operation->is_collection = is_collection(operation->name);
    }
    return operation;
}
