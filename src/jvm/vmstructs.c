#include "jvm/vmstructs.h"

#include <dlfcn.h>
#include <string.h>

#include "jvm/peek.h"

static struct { uintptr_t first, stride, type, field, is_static, offset, address; } fields;

static struct { uintptr_t first, stride, name, size; } types;

static void *jvm_library;

bool vmstructs_open(const void *jvm_address) {
    const struct {
        const char *symbol;
        uintptr_t *value;
    } exports[] = {
        {"gHotSpotVMStructEntryArrayStride", &fields.stride},
        {"gHotSpotVMStructEntryTypeNameOffset", &fields.type},
        {"gHotSpotVMStructEntryFieldNameOffset", &fields.field},
        {"gHotSpotVMStructEntryIsStaticOffset", &fields.is_static},
        {"gHotSpotVMStructEntryOffsetOffset", &fields.offset},
        {"gHotSpotVMStructEntryAddressOffset", &fields.address},
        {"gHotSpotVMTypeEntryArrayStride", &types.stride},
        {"gHotSpotVMTypeEntryTypeNameOffset", &types.name},
        {"gHotSpotVMTypeEntrySizeOffset", &types.size},
        /* Last, so that a table is only found when all about it is known. */
        {"gHotSpotVMTypes", &types.first},
        {"gHotSpotVMStructs", &fields.first},
    };
    Dl_info info;
    jvm_library =
        dladdr(jvm_address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!jvm_library)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(exports); i++) {
        const uintptr_t *value = dlsym(jvm_library, exports[i].symbol);
        if (!value)
            break;
        *exports[i].value = *value;
    }
    return fields.first != 0;
}

void *vmstructs_function(const char *name) {
    return jvm_library ? dlsym(jvm_library, name) : NULL;
}

static bool points_to(uintptr_t address, const char *name) {
    const char *text = (const char *)peek_word(address);
    return text && text[0] == name[0] && strcmp(text, name) == 0;
}

static uintptr_t find_field(const char *type, const char *field, bool is_static) {
    for (uintptr_t entry = fields.first; entry && peek_word(entry + fields.type);
         entry += fields.stride)
        if (points_to(entry + fields.type, type) && points_to(entry + fields.field, field))
            return (peek_i32(entry + fields.is_static) != 0) == is_static ? entry : 0;
    return 0;
}

int32_t vmstructs_offset(const char *type, const char *field) {
    uintptr_t entry = find_field(type, field, false);
    return entry ? (int32_t)peek_word(entry + fields.offset) : VMSTRUCTS_ABSENT;
}

uintptr_t vmstructs_static(const char *type, const char *field) {
    uintptr_t entry = find_field(type, field, true);
    return entry ? peek_word(entry + fields.address) : 0;
}

int32_t vmstructs_size(const char *type) {
    for (uintptr_t entry = types.first; entry && peek_word(entry + types.name);
         entry += types.stride)
        if (points_to(entry + types.name, type))
            return (int32_t)peek_word(entry + types.size);
    return VMSTRUCTS_ABSENT;
}

static uintptr_t find_flag(const char *name) {
    uintptr_t table = vmstructs_static("JVMFlag", "flags");
    uintptr_t count = vmstructs_static("JVMFlag", "numFlags");
    int32_t stride = vmstructs_size("JVMFlag");
    int32_t name_offset = vmstructs_offset("JVMFlag", "_name");
    if (!table || !count || stride < 0 || name_offset < 0)
        return 0;
    uintptr_t flag = peek_word(table);
    for (uintptr_t left = peek_word(count); left > 0; left--, flag += stride)
        if (points_to(flag + name_offset, name))
            return flag;
    return 0;
}

static uintptr_t flag_value_address(uintptr_t flag) {
    int32_t address_offset = vmstructs_offset("JVMFlag", "_addr");
    return flag && address_offset >= 0 ? peek_word(flag + address_offset) : 0;
}

uintptr_t vmstructs_flag(const char *name) {
    return flag_value_address(find_flag(name));
}

void vmstructs_turn_on_flag(const char *name) {
    enum {
        ORIGIN_MASK = 15
    };
    uintptr_t flag = find_flag(name);
    uintptr_t value = flag_value_address(flag);
    int32_t bits_offset = vmstructs_offset("JVMFlag", "_flags");
    if (value && bits_offset >= 0 && (peek_u32(flag + bits_offset) & ORIGIN_MASK) == 0)
        *(volatile bool *)value = true;
}

bool vmstructs_flag_is_on(const char *name) {
    uintptr_t flag = vmstructs_flag(name);
    return flag && peek_u8(flag);
}

uintptr_t vmstructs_address_in_jvm(void) {
    return fields.first;
}

uintptr_t vmstructs_private_symbol(struct symbols *symbols, const char *system_name) {
    library_location jvm = libraries_locate(vmstructs_address_in_jvm());
    return jvm ? symbols_address(symbols, library_location_id(jvm), system_name) : 0;
}
