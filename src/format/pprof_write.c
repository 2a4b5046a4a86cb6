#include "format/pprof.h"

#include <string.h>

#include "format/protobuf.h"
#include "profile/fingerprint.h"
#include "profile/walk.h"

#define ONLY_MAPPING_ID 1

/* The profile's own ids serve as pprof's, so nothing needs a table of its own. */
struct writer {
    const struct profile *profile;
    struct protobuf out;
    bool has_addresses;
    /* The current stack's packed location ids. pprof wants the leaf first, so they grow downwards
     * from the buffer's end. */
    struct buffer path;
};

static void put_value_type(struct writer *writer, uint32_t field, struct profile_column column) {
    size_t start = protobuf_begin_nested(&writer->out, field);
    protobuf_put_number(&writer->out, PPROF_VALUE_TYPE_TYPE, column.type);
    protobuf_put_number(&writer->out, PPROF_VALUE_TYPE_UNIT, column.unit);
    protobuf_end_record(&writer->out, start);
}

static void put_header(struct writer *writer) {
    const struct profile *profile = writer->profile;
    for (uint32_t i = 0; i < profile->column_count; i++)
        put_value_type(writer, PPROF_SAMPLE_TYPE, profile->columns[i]);
    protobuf_put_number(&writer->out, PPROF_DEFAULT_SAMPLE_TYPE,
                        profile->columns[profile->default_column].type);
    put_value_type(writer, PPROF_PERIOD_TYPE, profile->period_type);
    protobuf_put_number(&writer->out, PPROF_PERIOD, profile->period);
    protobuf_put_number(&writer->out, PPROF_TIME_NANOS, profile->start_unix_nanos);
    protobuf_put_number(&writer->out, PPROF_DURATION_NANOS, profile->duration_nanos);

    /* Without a mapping that claims all symbols, pprof looks for a binary and complains. */
    size_t start = protobuf_begin_nested(&writer->out, PPROF_MAPPING);
    protobuf_put_number(&writer->out, PPROF_MAPPING_ID, ONLY_MAPPING_ID);
    for (uint32_t has = PPROF_MAPPING_HAS_FUNCTIONS; has <= PPROF_MAPPING_HAS_INLINING; has++)
        protobuf_put_number(&writer->out, has, true);
    protobuf_end_record(&writer->out, start);
}

static pb_byte_t *path_start(const struct buffer *path, size_t path_bytes) {
    return (pb_byte_t *)path->data + path->size - path_bytes;
}

static bool prepend_location(struct buffer *path, size_t *path_bytes, uint32_t location) {
    if (UNLIKELY(path->size - *path_bytes < PROTOBUF_MAX_VARINT_BYTES)) {
        size_t added_bytes = path->size + KIB;
        if (!buffer_extend(path, added_bytes))
            return false;
        pb_byte_t *moved = path_start(path, *path_bytes);
        memmove(moved, moved - added_bytes, *path_bytes);
    }
    if (UNLIKELY(location == 0)) /* All that is left of a frame for which there was no memory. */
        return true;
    pb_byte_t id[PROTOBUF_MAX_VARINT_BYTES];
    size_t id_bytes = protobuf_encode_varint(location, id);
    *path_bytes += id_bytes;
    memcpy(path_start(path, *path_bytes), id, id_bytes);
    return true;
}

static void put_sample(struct writer *writer, uint32_t sample, size_t path_bytes) {
    const struct profile *profile = writer->profile;
    const int64_t *values = profile_values(profile, sample);
    int64_t any_value = 0;
    for (uint32_t i = 0; i < profile->column_count; i++)
        any_value |= values[i];
    if (!any_value)
        return;

    size_t start = protobuf_begin_nested(&writer->out, PPROF_SAMPLE);
    if (path_bytes)
        protobuf_put_bytes(&writer->out, PPROF_SAMPLE_LOCATION,
                           path_start(&writer->path, path_bytes), path_bytes);
    size_t label_count;
    const struct profile_label *labels =
        profile_labels(profile, profile_sample(profile, sample)->labels, &label_count);
    for (size_t i = 0; i < label_count; i++) {
        size_t label_start = protobuf_begin_nested(&writer->out, PPROF_SAMPLE_LABEL);
        protobuf_put_number(&writer->out, PPROF_LABEL_KEY, labels[i].key);
        protobuf_put_number(&writer->out, PPROF_LABEL_STRING, labels[i].value);
        protobuf_end_nested(&writer->out, label_start);
    }
    size_t values_start = protobuf_begin_nested(&writer->out, PPROF_SAMPLE_VALUE);
    for (uint32_t i = 0; i < profile->column_count; i++)
        pb_encode_varint(&writer->out.stream, (uint64_t)values[i]);
    protobuf_end_nested(&writer->out, values_start);
    protobuf_end_record(&writer->out, start);
}

static bool put_samples(struct writer *writer) {
    struct walk walk;
    walk_init(&walk, writer->profile);
    do {
        for (uint32_t sample; walk_next_sample(&walk, &sample);)
            put_sample(writer, sample, walk.path_length);
    } while (walk_next_stack(&walk) &&
             prepend_location(&writer->path, &walk.path_length,
                              profile_stack(writer->profile, walk.stack)->location));
    return walk_deinit(&walk) && !writer->path.failed;
}

static void put_location(struct writer *writer, uint32_t id) {
    size_t start = protobuf_begin_nested(&writer->out, PPROF_LOCATION);
    protobuf_put_number(&writer->out, PPROF_LOCATION_ID, id);
    protobuf_put_number(&writer->out, PPROF_LOCATION_MAPPING, ONLY_MAPPING_ID);
    if (writer->has_addresses)
        protobuf_put_number(&writer->out, PPROF_LOCATION_ADDRESS,
                            (int64_t)(fingerprint_location(writer->profile, id) >> 1));
    size_t count;
    const struct profile_line *lines = profile_lines(writer->profile, id, &count);
    for (size_t i = 0; i < count; i++) {
        if (lines[i].function == 0)
            continue;
        size_t line_start = protobuf_begin_nested(&writer->out, PPROF_LOCATION_LINE);
        protobuf_put_number(&writer->out, PPROF_LINE_FUNCTION, lines[i].function);
        protobuf_put_number(&writer->out, PPROF_LINE_NUMBER, lines[i].number);
        protobuf_end_nested(&writer->out, line_start);
    }
    protobuf_end_record(&writer->out, start);
}

static void put_function(struct writer *writer, uint32_t id) {
    struct profile_function function = profile_function(writer->profile, id);
    size_t start = protobuf_begin_nested(&writer->out, PPROF_FUNCTION);
    protobuf_put_number(&writer->out, PPROF_FUNCTION_ID, id);
    protobuf_put_number(&writer->out, PPROF_FUNCTION_NAME, function.name);
    /* pprof takes a name that equals its system name for C++, and may strip "<init>" from it. */
    if (function.system_name != function.name)
        protobuf_put_number(&writer->out, PPROF_FUNCTION_SYSTEM_NAME, function.system_name);
    protobuf_put_number(&writer->out, PPROF_FUNCTION_FILE, function.file);
    protobuf_end_record(&writer->out, start);
}

/* The facts' strings follow the profile's. Strings come last in the file, so one that is cut short
 * between two fields is still known by the strings that it lacks. */
static void put_comments_and_strings(struct writer *writer) {
    const struct profile *profile = writer->profile;
    uint32_t string_count = interner_count(&profile->strings);
    const struct profile_label *facts = profile->facts.data;
    size_t fact_count = BUFFER_COUNT(&profile->facts, *facts);
    for (size_t i = 0; i < BUFFER_COUNT(&profile->notes, uint32_t); i++)
        protobuf_put_number(&writer->out, PPROF_COMMENT,
                            BUFFER_ITEMS(&profile->notes, uint32_t)[i]);
    for (size_t i = 0; i < fact_count; i++)
        protobuf_put_number(&writer->out, PPROF_COMMENT, (int64_t)(string_count + i));

    for (uint32_t id = 0; id < string_count; id++) {
        protobuf_put_bytes(&writer->out, PPROF_STRING, profile_string(profile, id),
                           interner_size(&profile->strings, id));
        sink_drain(writer->out.sink);
    }
    for (size_t i = 0; i < fact_count; i++) {
        size_t start = protobuf_begin_nested(&writer->out, PPROF_STRING);
        buffer_printf(&writer->out.sink->pending, PPROF_FACT_PREFIX "%s=%s",
                      profile_string(profile, facts[i].key),
                      profile_string(profile, facts[i].value));
        protobuf_end_record(&writer->out, start);
    }
}

static void write_profile(const struct profile *profile, struct sink *sink, bool has_addresses) {
    struct writer writer = {
        .profile = profile, .out = protobuf_begin(sink), .has_addresses = has_addresses};
    put_header(&writer);
    if (!put_samples(&writer))
        sink->pending.failed = true;
    buffer_deinit(&writer.path);
    for (uint32_t id = 1; id < interner_count(&profile->locations); id++)
        put_location(&writer, id);
    for (uint32_t id = 1; id < interner_count(&profile->functions); id++)
        put_function(&writer, id);
    put_comments_and_strings(&writer);
}

void pprof_write(const struct profile *profile, struct sink *sink) {
    write_profile(profile, sink, false);
}

void pprof_write_with_addresses(const struct profile *profile, struct sink *sink) {
    write_profile(profile, sink, true);
}
