/* Lays out methods and a compiled method as HotSpot does, and reads them back. */
#include "scopes.h"

#include "jvm/code.h"
#include "jvm/site.h"
#include "jvm/vmstructs.h"

#define METHODS 3
#define MAX_LINES 8
#define MAX_SCOPES 16
#define MAX_PLACES 8
#define MAX_INTEGER_BYTES 5
/* Each scope has room of its own, so its offset is known before those of its callers. */
#define SCOPE_BYTES 200
#define CODE_BYTES 8

struct symbol_copy {
    uint16_t length;
    char body[6];
};

/* One block serves as the method, its body, its constant pool and its class. */
struct method {
    uintptr_t self;
    const struct symbol_copy *symbol; /* the pool's entry 1, and so every name */
    uint32_t words;
    uint16_t flags, code_size, name;
    uint8_t code[CODE_BYTES];
    uint8_t line_table[MAX_LINES * (1 + 2 * MAX_INTEGER_BYTES) + 1];

    struct symbol_copy name_symbol;
    size_t line_count;
    struct line {
        uint16_t bci, number;
    } lines[MAX_LINES];
};

struct place {
    int32_t pc_offset;
    uint32_t scope;
};

struct nmethod {
    uintptr_t method, self, scopes_begin;
    int32_t zero, scopes_offset, metadata_offset, pcs_offset, pcs_end_offset;
    uintptr_t metadata[METHODS];
    struct place places[MAX_PLACES];
    uint8_t scopes[(MAX_SCOPES + 1) * SCOPE_BYTES];
};

struct scope {
    uint32_t caller, method, bci; /* callers count from 1 */
};

static void set_method_layout(bool is_new) {
    layout = (struct layout){
        .method.const_method = offsetof(struct method, self),
        .const_method = {.bytes = offsetof(struct method, code),
                         .words = offsetof(struct method, words),
                         .constants = offsetof(struct method, self),
                         .flags = offsetof(struct method, flags),
                         .code_size = offsetof(struct method, code_size),
                         .name = offsetof(struct method, name),
                         .signature = offsetof(struct method, name)},
        .pool = {0, offsetof(struct method, self),
                 is_new ? (int32_t)offsetof(struct method, name) : VMSTRUCTS_ABSENT},
        .klass = {offsetof(struct method, symbol), offsetof(struct method, name),
                  offsetof(struct method, self), 0},
        .symbol = {0, offsetof(struct symbol_copy, body), UINT64_MAX},
        .excluded_bytes = is_new,
    };
}

static void set_nmethod_layout(bool is_new) {
    layout.blob.code_begin = VMSTRUCTS_ABSENT;
    layout.blob.code_offset = offsetof(struct nmethod, zero);
    int32_t out_of_line = is_new ? (int32_t)offsetof(struct nmethod, self) : VMSTRUCTS_ABSENT;
    layout.nmethod.immutable_data = layout.nmethod.mutable_data = out_of_line;
    layout.nmethod.method = offsetof(struct nmethod, method);
    layout.nmethod.scopes_begin = offsetof(struct nmethod, scopes_begin);
    layout.nmethod.scopes_offset = offsetof(struct nmethod, scopes_offset);
    layout.nmethod.metadata_offset = offsetof(struct nmethod, metadata_offset);
    layout.nmethod.relocation_size = offsetof(struct nmethod, metadata_offset);
    layout.nmethod.pcs_offset = offsetof(struct nmethod, pcs_offset);
    layout.nmethod.pcs_end_offset = offsetof(struct nmethod, pcs_end_offset);
    layout.pc_desc.bytes = sizeof(struct place);
    layout.pc_desc.scope = offsetof(struct place, scope);
}

static uint8_t *put_integer(uint8_t *out, uint32_t value) {
    uint32_t last_bytes = 192 - layout.excluded_bytes;
    for (int i = 1; i < MAX_INTEGER_BYTES && value >= last_bytes; i++) {
        value -= last_bytes;
        *out++ = (uint8_t)(192 + value % 64);
        value /= 64;
    }
    *out = (uint8_t)(value + layout.excluded_bytes);
    return out + 1;
}

static uint8_t *put_signed(uint8_t *out, int32_t value) {
    return put_integer(out, value < 0 ? 2 * (uint32_t)-value - 1 : 2 * (uint32_t)value);
}

static struct method *take_method(struct input *input, char letter) {
    struct method *method = fuzz_allocate(sizeof *method);
    *method = (struct method){
        .self = (uintptr_t)method,
        .symbol = &method->name_symbol,
        .words = offsetof(struct method, name_symbol) / WORD_BYTES + 1,
        .flags = 1,
        .code_size = CODE_BYTES,
        .name = 1,
        .name_symbol = {1, {letter}},
        .line_count = take_number(input, 1) % (MAX_LINES + 1),
    };
    uint8_t *out = method->line_table;
    struct line last = {0, 0};
    for (size_t i = 0; i < method->line_count; i++) {
        struct line line = method->lines[i] = *(struct line *)take_bytes(input, sizeof line);
        int32_t bci_step = line.bci - last.bci, line_step = line.number - last.number;
        int32_t packed = bci_step * 8 + line_step;
        if ((uint32_t)bci_step < 32 && (uint32_t)line_step < 8 && packed != 0 && packed != 0xff) {
            *out++ = (uint8_t)packed;
        } else {
            *out++ = 0xff;
            out = put_signed(put_signed(out, bci_step), line_step);
        }
        last = line;
    }
    return method;
}

/* The first entry at that very index, or else the last of the nearest ones before it. */
static int32_t expected_line(const struct method *method, int32_t bci) {
    const struct line *best = NULL;
    for (const struct line *line = method->lines; line < method->lines + method->line_count; line++)
        if (line->bci <= bci && (!best || (line->bci >= best->bci && best->bci != bci)))
            best = line;
    return best ? best->number : 0;
}

static void check_site(const struct site *site, const struct scope *scopes, uint32_t scope,
                       struct method *const *methods) {
    REQUIRE(site);
    if (scope == 0) {
        REQUIRE(site->frame_count == 1 && site->frames[0].bci == NATIVE_BCI);
        return;
    }
    /* Callers may form a ring here, as those of a blob that is being overwritten can. */
    uint32_t count = 0;
    for (; scope && count < SITE_MAX_FRAMES; scope = scopes[scope].caller, count++) {
        REQUIRE(count < site->frame_count);
        const struct site_frame *frame = &site->frames[count];
        const struct method *method = methods[scopes[scope].method];
        REQUIRE(frame->bci == (int32_t)scopes[scope].bci);
        REQUIRE(frame->line == expected_line(method, frame->bci));
        REQUIRE(frame->function->name_bytes == strlen("a.a"));
        REQUIRE(frame->function->text[0] == method->name_symbol.body[0]);
    }
    REQUIRE(count == site->frame_count);
}

void run_compiled_scopes(struct input *input) {
    bool is_new = take_number(input, 1) % 2;
    set_method_layout(is_new);
    set_nmethod_layout(is_new);
    struct nmethod *nmethod = fuzz_allocate(sizeof *nmethod);
    struct method *methods[METHODS];
    for (size_t i = 0; i < METHODS; i++)
        nmethod->metadata[i] = (uintptr_t)(methods[i] = take_method(input, (char)('a' + i)));
    size_t place_count = take_number(input, 1) % (MAX_PLACES + 1);
    nmethod->method = nmethod->metadata[0];
    nmethod->self = (uintptr_t)nmethod;
    nmethod->scopes_begin = (uintptr_t)nmethod->scopes;
    nmethod->scopes_offset = offsetof(struct nmethod, scopes);
    nmethod->metadata_offset = offsetof(struct nmethod, metadata);
    nmethod->pcs_offset = offsetof(struct nmethod, places);
    nmethod->pcs_end_offset = nmethod->pcs_offset + (int32_t)(place_count * sizeof(struct place));

    int32_t wanted_offset = (int32_t)take_number(input, 1), pc_offset = 0;
    const struct place *wanted = NULL;
    for (struct place *place = nmethod->places; place < nmethod->places + place_count; place++) {
        pc_offset += 1 + (int32_t)take_number(input, 1) % 64;
        *place = (struct place){pc_offset, take_number(input, 1) % (MAX_SCOPES + 1) * SCOPE_BYTES};
        if (!wanted && pc_offset > wanted_offset)
            wanted = place;
    }
    struct scope scopes[MAX_SCOPES + 1];
    for (size_t i = 1; i <= MAX_SCOPES; i++) {
        scopes[i].caller = take_number(input, 1) % (MAX_SCOPES + 1);
        scopes[i].method = take_number(input, 1) % METHODS;
        scopes[i].bci = take_number(input, 2);
        uint8_t *out =
            put_integer(nmethod->scopes + i * SCOPE_BYTES, scopes[i].caller * SCOPE_BYTES);
        put_integer(put_integer(out, scopes[i].method + 1), scopes[i].bci + 1);
    }
    struct cache *cache = cache_create(32 * KIB);
    REQUIRE(cache);
    check_site(site_create_compiled(cache, (uintptr_t)nmethod, (uintptr_t)nmethod + wanted_offset),
               scopes, wanted ? wanted->scope / SCOPE_BYTES : 0, methods);
    cache_destroy(cache);
}

/* Any integer survives, and a table of any bytes is read no further than one entry past its end. */
void run_line_table(struct input *input) {
    set_method_layout(take_number(input, 1) % 2);
    uint32_t number = take_number(input, sizeof number);
    uint8_t encoded[MAX_INTEGER_BYTES];
    uintptr_t end = (uintptr_t)put_integer(encoded, number), cursor = (uintptr_t)encoded;
    REQUIRE(metadata_read_integer(&cursor) == number && cursor == end);

    size_t header_bytes = offsetof(struct method, line_table);
    size_t bytes = ALIGN_UP(header_bytes + input->size, WORD_BYTES);
    struct method *method = fuzz_allocate(bytes + 2 * MAX_INTEGER_BYTES);
    struct method header = {(uintptr_t)method, .words = bytes / WORD_BYTES, .flags = 1,
                            .code_size = CODE_BYTES};
    memcpy(method, &header, header_bytes);
    memcpy((char *)method + header_bytes, input->bytes, input->size);
    int32_t line = method_line((uintptr_t)method, (int32_t)number);
    REQUIRE(line == 0 || (int32_t)number >= 0);
}
