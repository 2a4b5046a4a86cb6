#include "format/otlp.h"

#include <pb_decode.h>
#include <string.h>

#include "format/protobuf.h"

/* The numbers of the fields that we use, by message. */
enum {
    REQUEST_RESOURCE_PROFILES = 1,
    REQUEST_DICTIONARY = 2,
    RESPONSE_PARTIAL_SUCCESS = 1,
    PARTIAL_SUCCESS_REJECTED = 1,

    RESOURCE_PROFILES_RESOURCE = 1,
    RESOURCE_PROFILES_SCOPE_PROFILES = 2,
    RESOURCE_ATTRIBUTE = 1,
    SCOPE_PROFILES_SCOPE = 1,
    SCOPE_PROFILES_PROFILE = 2,
    SCOPE_NAME = 1,
    SCOPE_VERSION = 2,

    ATTRIBUTE_KEY = 1, /* a string in a resource, an index in the dictionary */
    ATTRIBUTE_VALUE = 2,
    ANY_VALUE_STRING = 1,

    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_TIME = 3,
    PROFILE_DURATION = 4,
    PROFILE_PERIOD_TYPE = 5,
    PROFILE_PERIOD = 6,
    VALUE_TYPE_TYPE = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_STACK = 1,
    SAMPLE_ATTRIBUTES = 2,
    SAMPLE_VALUES = 4,

    DICTIONARY_MAPPING = 1,
    DICTIONARY_LOCATION = 2,
    DICTIONARY_FUNCTION = 3,
    DICTIONARY_LINK = 4,
    DICTIONARY_STRING = 5,
    DICTIONARY_ATTRIBUTE = 6,
    DICTIONARY_STACK = 7,
    STACK_LOCATIONS = 1,
    LOCATION_LINE = 3,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 1,
    FUNCTION_SYSTEM_NAME = 2,
    FUNCTION_FILE = 3,
};

/* In the dictionary as in a profile, entry 0 of each table means none. So the profile's ids serve
 * for strings, functions and locations. */
struct writer {
    const struct profile *profile;
    struct protobuf out;
    struct interner stacks;     /* uint32_t: the profile's stacks that have samples */
    struct interner attributes; /* struct profile_label */
};

static void put_text(struct protobuf *out, uint32_t field, const char *text) {
    protobuf_put_bytes(out, field, text, strlen(text));
}

static void put_attribute_value(struct protobuf *out, const char *value) {
    size_t start = protobuf_begin_nested(out, ATTRIBUTE_VALUE);
    put_text(out, ANY_VALUE_STRING, value);
    protobuf_end_nested(out, start);
}

static void put_resource(struct protobuf *out, const struct otlp_attribute *attributes,
                         size_t count) {
    size_t start = protobuf_begin_nested(out, RESOURCE_PROFILES_RESOURCE);
    for (size_t i = 0; i < count; i++) {
        size_t attribute_start = protobuf_begin_nested(out, RESOURCE_ATTRIBUTE);
        put_text(out, ATTRIBUTE_KEY, attributes[i].key);
        put_attribute_value(out, attributes[i].value);
        protobuf_end_nested(out, attribute_start);
    }
    protobuf_end_nested(out, start);
}

static void put_value_type(struct protobuf *out, uint32_t field, struct profile_column column) {
    size_t start = protobuf_begin_nested(out, field);
    protobuf_put_number(out, VALUE_TYPE_TYPE, column.type);
    protobuf_put_number(out, VALUE_TYPE_UNIT, column.unit);
    protobuf_end_nested(out, start);
}

static void put_sample(struct writer *writer, const struct profile_sample *sample, int64_t value) {
    struct protobuf *out = &writer->out;
    size_t start = protobuf_begin_nested(out, PROFILE_SAMPLE);
    if (sample->stack)
        protobuf_put_number(out, SAMPLE_STACK,
                            interner_add(&writer->stacks, &sample->stack, sizeof sample->stack));
    size_t count;
    const struct profile_label *labels = profile_labels(writer->profile, sample->labels, &count);
    size_t packed_start = protobuf_begin_nested(out, SAMPLE_ATTRIBUTES);
    for (size_t i = 0; i < count; i++)
        pb_encode_varint(&out->stream,
                         interner_add(&writer->attributes, &labels[i], sizeof *labels));
    protobuf_end_nested(out, packed_start);
    packed_start = protobuf_begin_nested(out, SAMPLE_VALUES);
    pb_encode_varint(&out->stream, (uint64_t)value);
    protobuf_end_nested(out, packed_start);
    protobuf_end_nested(out, start);
}

static void put_column(struct writer *writer, uint32_t column) {
    const struct profile *profile = writer->profile;
    struct protobuf *out = &writer->out;
    uint32_t id = 0, count = profile_sample_count(profile);
    while (id < count && !profile_values(profile, id)[column])
        id++;
    if (id == count)
        return;
    size_t start = protobuf_begin_nested(out, SCOPE_PROFILES_PROFILE);
    put_value_type(out, PROFILE_SAMPLE_TYPE, profile->columns[column]);
    for (; id < count; id++)
        if (profile_values(profile, id)[column])
            put_sample(writer, profile_sample(profile, id), profile_values(profile, id)[column]);
    pb_encode_tag(&out->stream, PB_WT_64BIT, PROFILE_TIME);
    pb_encode_fixed64(&out->stream, &profile->start_unix_nanos);
    protobuf_put_number(out, PROFILE_DURATION, profile->duration_nanos);
    put_value_type(out, PROFILE_PERIOD_TYPE, profile->period_type);
    protobuf_put_number(out, PROFILE_PERIOD, profile->period);
    protobuf_end_nested(out, start);
}

static void put_scope_profiles(struct writer *writer) {
    struct protobuf *out = &writer->out;
    size_t start = protobuf_begin_nested(out, RESOURCE_PROFILES_SCOPE_PROFILES);
    size_t scope_start = protobuf_begin_nested(out, SCOPE_PROFILES_SCOPE);
    put_text(out, SCOPE_NAME, "jtally");
    put_text(out, SCOPE_VERSION, JTALLY_VERSION);
    protobuf_end_nested(out, scope_start);
    for (uint32_t column = 0; column < writer->profile->column_count; column++)
        put_column(writer, column);
    protobuf_end_nested(out, start);
}

static void put_location(struct writer *writer, uint32_t id) {
    size_t count;
    const struct profile_line *lines = profile_lines(writer->profile, id, &count);
    for (size_t i = 0; i < count; i++) {
        size_t start = protobuf_begin_nested(&writer->out, LOCATION_LINE);
        protobuf_put_number(&writer->out, LINE_FUNCTION, lines[i].function);
        protobuf_put_number(&writer->out, LINE_NUMBER, MAX(lines[i].number, 0));
        protobuf_end_nested(&writer->out, start);
    }
}

static void put_function(struct writer *writer, uint32_t id) {
    struct profile_function function = profile_function(writer->profile, id);
    protobuf_put_number(&writer->out, FUNCTION_NAME, function.name);
    protobuf_put_number(&writer->out, FUNCTION_SYSTEM_NAME, function.system_name);
    protobuf_put_number(&writer->out, FUNCTION_FILE, function.file);
}

static void put_string(struct writer *writer, uint32_t id) {
    buffer_append_string(&writer->out.sink->pending, profile_string(writer->profile, id));
}

static void put_attribute(struct writer *writer, uint32_t id) {
    const struct profile_label *label = interner_bytes(&writer->attributes, id);
    protobuf_put_number(&writer->out, ATTRIBUTE_KEY, label->key);
    put_attribute_value(&writer->out, profile_string(writer->profile, label->value));
}

static void put_stack(struct writer *writer, uint32_t id) {
    size_t start = protobuf_begin_nested(&writer->out, STACK_LOCATIONS);
    for (uint32_t stack = *(const uint32_t *)interner_bytes(&writer->stacks, id); stack;
         stack = profile_stack(writer->profile, stack)->parent)
        pb_encode_varint(&writer->out.stream, profile_stack(writer->profile, stack)->location);
    protobuf_end_nested(&writer->out, start);
}

static void put_table(struct writer *writer, uint32_t field, const struct interner *entries,
                      void (*put_entry)(struct writer *writer, uint32_t id)) {
    put_text(&writer->out, field, "");
    for (uint32_t id = 1; id < interner_count(entries); id++) {
        size_t start = protobuf_begin_nested(&writer->out, field);
        put_entry(writer, id);
        protobuf_end_nested(&writer->out, start);
    }
}

void otlp_write(const struct profile *profile, const struct otlp_attribute *resource,
                size_t resource_count, struct sink *sink) {
    struct writer writer = {.profile = profile, .out = protobuf_begin(sink)};
    size_t start = protobuf_begin_nested(&writer.out, REQUEST_RESOURCE_PROFILES);
    put_resource(&writer.out, resource, resource_count);
    put_scope_profiles(&writer);
    protobuf_end_record(&writer.out, start);

    start = protobuf_begin_nested(&writer.out, REQUEST_DICTIONARY);
    put_text(&writer.out, DICTIONARY_MAPPING, "");
    put_table(&writer, DICTIONARY_LOCATION, &profile->locations, put_location);
    put_table(&writer, DICTIONARY_FUNCTION, &profile->functions, put_function);
    put_text(&writer.out, DICTIONARY_LINK, "");
    put_table(&writer, DICTIONARY_STRING, &profile->strings, put_string);
    put_table(&writer, DICTIONARY_ATTRIBUTE, &writer.attributes, put_attribute);
    put_table(&writer, DICTIONARY_STACK, &writer.stacks, put_stack);
    protobuf_end_record(&writer.out, start);

    sink->pending.failed |= writer.stacks.failed || writer.attributes.failed;
    interner_deinit(&writer.stacks);
    interner_deinit(&writer.attributes);
}

static bool seek_field(pb_istream_t *stream, uint32_t field, pb_wire_type_t wanted_type) {
    pb_wire_type_t type;
    uint32_t found;
    bool is_at_end;
    while (pb_decode_tag(stream, &type, &found, &is_at_end)) {
        if (found == field && type == wanted_type)
            return true;
        if (!pb_skip_field(stream, type))
            break;
    }
    return false;
}

bool otlp_response_rejects(const void *bytes, size_t size) {
    pb_istream_t response = pb_istream_from_buffer(bytes, size), partial;
    uint64_t count = 0;
    return seek_field(&response, RESPONSE_PARTIAL_SUCCESS, PB_WT_STRING) &&
           pb_make_string_substream(&response, &partial) &&
           seek_field(&partial, PARTIAL_SUCCESS_REJECTED, PB_WT_VARINT) &&
           pb_decode_varint(&partial, &count) && count > 0;
}
