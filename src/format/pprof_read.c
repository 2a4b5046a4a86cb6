#include "format/pprof.h"

#include <inttypes.h>
#include <pb_decode.h>
#include <stdio.h>
#include <string.h>

#include "format/source.h"
#include "profile/estimate.h"
#include "profile/facts.h"
#include "profile/schema.h"
#include "profile/utf8.h"

/* The bounds-checked cursor through which every byte is read. */
struct message {
    pb_istream_t stream;
    const uint8_t *end;
};

struct field {
    uint32_t number;
    pb_wire_type_t type;
    uint64_t value;         /* of a varint */
    struct message content; /* of a string, a message or packed numbers */
};

/* From a file's ids, which may be any numbers, to the profile's. */
struct id_map {
    struct buffer entries; /* struct id_entry, in the file's order */
    struct interner ids;   /* numbers the file's ids in that order */
};

struct id_entry {
    uint64_t file_id;
    uint32_t id;
};

/* A frame of the previous sample. Neighbours tend to share their callers, which then need no
 * look-up. */
struct known_frame {
    uint64_t location_file_id;
    uint32_t stack;
    uint64_t frame_count; /* of that stack, with those inlined */
};

struct reader {
    struct profile *profile;
    struct error *error; /* the first failure; after it every message seems to be at its end */
    bool failed;
    struct buffer strings; /* uint32_t: the profile's id for each of the file's */
    struct id_map functions, locations;
    uint32_t default_type;
    size_t comment_count;
    struct interner comments; /* their strings' ids, since a repeat adds nothing */
    uint64_t name_bytes_left;
    uint64_t location_count, frame_count; /* on the stacks of all samples so far */
    struct buffer text, lines, location_ids, values, known_frames;
};

#define FAIL(reader, ...)                                                                          \
    ((reader)->failed ? (void)0                                                                    \
                      : (void)((reader)->failed = !error_set((reader)->error, __VA_ARGS__)))

static void fail_malformed(struct reader *reader) {
    FAIL(reader, "not a pprof profile, or a damaged one: its protobuf encoding is invalid");
}

static void require_memory(struct reader *reader, bool had_memory) {
    if (!had_memory && !reader->failed)
        reader->failed = !error_out_of_memory(reader->error);
}

static void append(struct reader *reader, struct buffer *buffer, const void *item, size_t bytes) {
    buffer_append(buffer, item, bytes);
    require_memory(reader, !buffer->failed);
}

static struct message message_of_bytes(const uint8_t *bytes, size_t size) {
    return (struct message){pb_istream_from_buffer(bytes, size), bytes + size};
}

static const uint8_t *message_position(const struct message *message) {
    return message->end - message->stream.bytes_left;
}

static bool decode_field(struct message *message, struct field *field) {
    pb_istream_t *stream = &message->stream;
    bool at_end;
    if (!pb_decode_tag(stream, &field->type, &field->number, &at_end) || field->number == 0)
        return false;
    if (field->type != PB_WT_VARINT && field->type != PB_WT_STRING)
        return pb_skip_field(stream, field->type);
    if (!pb_decode_varint(stream, &field->value))
        return false;
    if (field->type == PB_WT_VARINT)
        return true;
    if (field->value > stream->bytes_left)
        return false;
    field->content = message_of_bytes(message_position(message), field->value);
    return pb_read(stream, NULL, field->value);
}

static bool next_field(struct reader *reader, struct message *message, struct field *field) {
    if (reader->failed || message->stream.bytes_left == 0)
        return false;
    *field = (struct field){.content.end = message->end};
    if (!decode_field(message, field))
        FAIL(reader, "not a pprof profile, or a truncated one: a protobuf field is incomplete");
    return !reader->failed;
}

static uint64_t number_of(struct reader *reader, const struct field *field) {
    if (field->type != PB_WT_VARINT)
        fail_malformed(reader);
    return field->value;
}

static struct message *message_of(struct reader *reader, struct field *field) {
    if (field->type != PB_WT_STRING)
        fail_malformed(reader);
    return &field->content;
}

/* Appends a repeated field's numbers, packed or not, as uint64_t. Stops one past `max_count`. */
static void append_numbers(struct reader *reader, struct field *field, size_t max_count,
                           struct buffer *numbers) {
    if (field->type != PB_WT_STRING) {
        append(reader, numbers, &(uint64_t){number_of(reader, field)}, sizeof(uint64_t));
        return;
    }
    const uint8_t *at = message_position(&field->content);
    size_t room = MIN(field->content.stream.bytes_left, max_count + 1);
    uint64_t *added = buffer_extend(numbers, room * sizeof *added);
    require_memory(reader, added);
    if (!added)
        return;
    /* Nearly all of a file's bytes pass here, and nanopb's callback for each would add half to
     * the time of a report. */
    size_t count = 0;
    uint64_t number = 0;
    unsigned shift = 0;
    for (; at < field->content.end && count < room && shift < 64; at++) {
        number |= (uint64_t)(*at & 0x7f) << shift;
        shift += 7;
        if (*at < 0x80) {
            added[count++] = number;
            number = shift = 0;
        }
    }
    numbers->size -= (room - count) * sizeof *added;
    if (shift > 0)
        fail_malformed(reader);
}

static uint32_t string_at(struct reader *reader, uint64_t index) {
    if (index >= BUFFER_COUNT(&reader->strings, uint32_t)) {
        FAIL(reader, "the profile is truncated or damaged: string %" PRIu64 " is missing", index);
        return 0;
    }
    uint32_t id = BUFFER_ITEMS(&reader->strings, uint32_t)[index];
    if (__builtin_sub_overflow(reader->name_bytes_left,
                               interner_size(&reader->profile->strings, id),
                               &reader->name_bytes_left))
        FAIL(reader, "the profile's names repeat beyond the limit of %d times its size",
             SOURCE_MAX_NAME_EXPANSION);
    return id;
}

static uint32_t string_of(struct reader *reader, const struct field *field) {
    return string_at(reader, number_of(reader, field));
}

static void id_map_add(struct reader *reader, struct id_map *map, uint64_t file_id, uint32_t id) {
    uint32_t order = interner_add(&map->ids, &file_id, sizeof file_id);
    require_memory(reader, order);
    if (file_id == 0 || order <= BUFFER_COUNT(&map->entries, struct id_entry))
        FAIL(reader, "the profile is damaged: id %" PRIu64 " is reserved or used twice", file_id);
    append(reader, &map->entries, &(struct id_entry){file_id, id}, sizeof(struct id_entry));
}

static uint32_t id_map_find(struct reader *reader, const struct id_map *map, uint64_t file_id,
                            const char *kind) {
    const struct id_entry *entries = map->entries.data;
    /* Nearly every producer counts from 1. */
    if (file_id - 1 < BUFFER_COUNT(&map->entries, *entries) &&
        entries[file_id - 1].file_id == file_id)
        return entries[file_id - 1].id;
    uint32_t order = interner_find(&map->ids, &file_id, sizeof file_id);
    if (order && order <= BUFFER_COUNT(&map->entries, *entries))
        return entries[order - 1].id;
    FAIL(reader, "the profile is truncated or damaged: %s %" PRIu64 " is missing", kind, file_id);
    return 0;
}

static void id_map_deinit(struct id_map *map) {
    buffer_deinit(&map->entries);
    interner_deinit(&map->ids);
}

static void read_string(struct reader *reader, struct message *message) {
    reader->text.size = 0;
    utf8_append_valid(&reader->text, message_position(message), message->stream.bytes_left);
    if (reader->strings.size == 0 && reader->text.size > 0)
        FAIL(reader, "not a pprof profile: its first string is not empty");
    uint32_t id = profile_add_string(reader->profile, buffer_string(&reader->text));
    append(reader, &reader->strings, &id, sizeof id);
}

static struct profile_column read_value_type(struct reader *reader, struct message *message) {
    struct profile_column column = {0};
    for (struct field field; next_field(reader, message, &field);) {
        if (field.number == PPROF_VALUE_TYPE_TYPE)
            column.type = string_of(reader, &field);
        else if (field.number == PPROF_VALUE_TYPE_UNIT)
            column.unit = string_of(reader, &field);
    }
    return column;
}

static void read_column(struct reader *reader, struct message *message) {
    struct profile *profile = reader->profile;
    struct profile_column column = read_value_type(reader, message);
    if (profile->column_count == PROFILE_MAX_COLUMNS)
        FAIL(reader, "the profile has more than the limit of %d columns", PROFILE_MAX_COLUMNS);
    reader->text.size = 0;
    buffer_append_string(&reader->text, profile_string(profile, column.type));
    /* pprof allows two columns one name, but ours are found by it. */
    while (!reader->text.failed && profile_find_column(profile, buffer_string(&reader->text)) >= 0)
        buffer_printf(&reader->text, "_%u", profile->column_count + 1);
    int index = profile_add_column(profile, buffer_string(&reader->text), "");
    require_memory(reader, index >= 0 && !reader->text.failed);
    if (!reader->failed)
        profile->columns[index].unit = column.unit;
}

static void add_comment(struct reader *reader, uint32_t string) {
    uint32_t new_id = interner_count(&reader->comments);
    if (interner_add(&reader->comments, &string, sizeof string) != new_id) {
        require_memory(reader, !reader->comments.failed);
        return;
    }
    reader->text.size = 0;
    buffer_append_string(&reader->text, profile_string(reader->profile, string));
    const char *comment = buffer_string(&reader->text);
    const char *equals = strchr(comment, '=');
    size_t prefix_length = strlen(PPROF_FACT_PREFIX);
    if (!equals || strncmp(comment, PPROF_FACT_PREFIX, prefix_length) != 0) {
        profile_add_note(reader->profile, "%s", comment);
        return;
    }
    BUFFER_ITEMS(&reader->text, char)[equals - comment] = '\0';
    profile_set_fact(reader->profile, comment + prefix_length, "%s", equals + 1);
}

static void read_comments(struct reader *reader, struct field *field) {
    reader->values.size = 0;
    append_numbers(reader, field, PPROF_MAX_COMMENTS, &reader->values);
    size_t count = BUFFER_COUNT(&reader->values, uint64_t);
    reader->comment_count += count;
    if (reader->comment_count > PPROF_MAX_COMMENTS)
        FAIL(reader, "the profile has more than the limit of %d comments", PPROF_MAX_COMMENTS);
    for (size_t i = 0; i < count && !reader->failed; i++)
        add_comment(reader, string_at(reader, BUFFER_ITEMS(&reader->values, uint64_t)[i]));
}

static void read_header(struct reader *reader, struct message file) {
    struct profile *profile = reader->profile;
    for (struct field field; next_field(reader, &file, &field);) {
        switch (field.number) {
        case PPROF_SAMPLE_TYPE:
            read_column(reader, message_of(reader, &field));
            break;
        case PPROF_DEFAULT_SAMPLE_TYPE:
            reader->default_type = string_of(reader, &field);
            break;
        case PPROF_PERIOD_TYPE:
            profile->period_type = read_value_type(reader, message_of(reader, &field));
            break;
        case PPROF_PERIOD:
            profile->period = (int64_t)number_of(reader, &field);
            break;
        case PPROF_TIME_NANOS:
            profile->start_unix_nanos = (int64_t)number_of(reader, &field);
            break;
        case PPROF_DURATION_NANOS:
            profile->duration_nanos = (int64_t)number_of(reader, &field);
            break;
        case PPROF_COMMENT:
            read_comments(reader, &field);
            break;
        default:
            break;
        }
    }
}

static void check_header(struct reader *reader) {
    struct profile *profile = reader->profile;
    const char *version = profile_fact(profile, FACT_FORMAT);
    if (version && profile_fact_number(profile, FACT_FORMAT, INT64_MAX) > RECORDING_FORMAT_VERSION)
        FAIL(reader, "the recording has format %s, but this jtally reads up to %d: use a newer one",
             version, RECORDING_FORMAT_VERSION);
    if (profile->column_count == 0)
        FAIL(reader, "not a pprof profile: it has no sample types");
    int named = profile_find_column(profile, profile_string(profile, reader->default_type));
    profile->default_column = named >= 0 ? (uint32_t)named : MAX(profile->column_count, 1) - 1;
}

static void read_function(struct reader *reader, struct message *message) {
    uint64_t file_id = 0;
    struct profile_function function = {0};
    for (struct field field; next_field(reader, message, &field);) {
        if (field.number == PPROF_FUNCTION_ID)
            file_id = number_of(reader, &field);
        else if (field.number == PPROF_FUNCTION_NAME)
            function.name = string_of(reader, &field);
        else if (field.number == PPROF_FUNCTION_SYSTEM_NAME)
            function.system_name = string_of(reader, &field);
        else if (field.number == PPROF_FUNCTION_FILE)
            function.file = string_of(reader, &field);
    }
    if (!function.name)
        function.name = function.system_name;
    if (function.system_name == function.name)
        function.system_name = 0;
    id_map_add(reader, &reader->functions, file_id,
               profile_add_function(reader->profile, function));
}

static void read_line(struct reader *reader, struct message *message) {
    uint64_t function_id = 0;
    struct profile_line line = {0};
    for (struct field field; next_field(reader, message, &field);) {
        if (field.number == PPROF_LINE_FUNCTION)
            function_id = number_of(reader, &field);
        else if (field.number == PPROF_LINE_NUMBER)
            line.number = (int32_t)number_of(reader, &field);
    }
    if (function_id == 0)
        return;
    line.function = id_map_find(reader, &reader->functions, function_id, "function");
    append(reader, &reader->lines, &line, sizeof line);
}

static void read_location(struct reader *reader, struct message *message) {
    uint64_t file_id = 0;
    uint64_t address = 0;
    reader->lines.size = 0;
    for (struct field field; next_field(reader, message, &field);) {
        if (field.number == PPROF_LOCATION_ID)
            file_id = number_of(reader, &field);
        else if (field.number == PPROF_LOCATION_ADDRESS)
            address = number_of(reader, &field);
        else if (field.number == PPROF_LOCATION_LINE)
            read_line(reader, message_of(reader, &field));
    }
    uint32_t id = profile_add_location(reader->profile, reader->lines.data,
                                       BUFFER_COUNT(&reader->lines, struct profile_line));
    if (reader->lines.size == 0) {
        char name[sizeof "0x0123456789abcdef"];
        snprintf(name, sizeof name, "0x%" PRIx64, address);
        id = profile_add_named_location(reader->profile, name);
    }
    id_map_add(reader, &reader->locations, file_id, id);
}

static struct profile_label read_label(struct reader *reader, struct message *message) {
    struct profile_label label = {0};
    for (struct field field; next_field(reader, message, &field);) {
        if (field.number == PPROF_LABEL_KEY) {
            label.key = string_of(reader, &field);
        } else if (field.number == PPROF_LABEL_STRING && field.value) {
            label.value = string_of(reader, &field);
        } else if (field.number == PPROF_LABEL_NUMBER && !label.value) {
            char digits[sizeof "-9223372036854775808"];
            snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number_of(reader, &field));
            label.value = profile_add_string(reader->profile, digits);
        }
    }
    return label;
}

static void count_frames(struct reader *reader, size_t depth, uint64_t frame_count) {
    reader->location_count += depth;
    reader->frame_count += frame_count;
    if (reader->frame_count > SOURCE_TRUSTED_FRAMES &&
        reader->frame_count / SOURCE_MAX_MEAN_INLINING > reader->location_count)
        FAIL(reader, "the stacks have more than the limit of %d inlined frames for each location",
             SOURCE_MAX_MEAN_INLINING);
}

/* Adds the stack whose locations, leaf first, are in `location_ids`. */
static uint32_t add_stack(struct reader *reader) {
    const uint64_t *ids = reader->location_ids.data;
    size_t depth = BUFFER_COUNT(&reader->location_ids, uint64_t);
    size_t known_depth = BUFFER_COUNT(&reader->known_frames, struct known_frame);
    reader->known_frames.size = 0;
    struct known_frame *frames = buffer_extend(&reader->known_frames, depth * sizeof *frames);
    require_memory(reader, frames);
    struct known_frame top = {0};
    for (size_t i = 0; frames && i < depth && !reader->failed; i++) {
        uint64_t file_id = ids[depth - 1 - i];
        if (i >= known_depth || frames[i].location_file_id != file_id) {
            known_depth = 0;
            uint32_t location = id_map_find(reader, &reader->locations, file_id, "location");
            size_t line_count;
            profile_lines(reader->profile, location, &line_count);
            frames[i] = (struct known_frame){
                file_id, profile_add_stack(reader->profile, top.stack, location),
                top.frame_count + line_count};
        }
        top = frames[i];
        require_memory(reader, top.stack);
    }
    count_frames(reader, depth, top.frame_count);
    if (profile_stack_count(reader->profile) > PPROF_MAX_TREE_NODES)
        FAIL(reader, "the call tree has more than the limit of %d nodes", PPROF_MAX_TREE_NODES);
    return top.stack;
}

static void read_sample(struct reader *reader, struct message *message) {
    struct profile *profile = reader->profile;
    struct profile_label labels[PPROF_MAX_LABELS];
    size_t label_count = 0;
    reader->location_ids.size = reader->values.size = 0;
    for (struct field field; next_field(reader, message, &field);) {
        if (field.number == PPROF_SAMPLE_LOCATION)
            append_numbers(reader, &field, PPROF_MAX_DEPTH, &reader->location_ids);
        else if (field.number == PPROF_SAMPLE_VALUE)
            append_numbers(reader, &field, profile->column_count, &reader->values);
        else if (field.number == PPROF_SAMPLE_LABEL && label_count < PPROF_MAX_LABELS)
            labels[label_count++] = read_label(reader, message_of(reader, &field));
        else if (field.number == PPROF_SAMPLE_LABEL)
            FAIL(reader, "a sample has more than the limit of %d labels", PPROF_MAX_LABELS);
        if (BUFFER_COUNT(&reader->location_ids, uint64_t) > PPROF_MAX_DEPTH)
            FAIL(reader, "a stack is deeper than the limit of %d frames", PPROF_MAX_DEPTH);
        if (BUFFER_COUNT(&reader->values, int64_t) > profile->column_count)
            break;
    }
    if (BUFFER_COUNT(&reader->values, int64_t) != profile->column_count)
        FAIL(reader, "the profile is damaged: a sample does not have one value for each column");
    if (reader->failed)
        return;
    uint32_t stack = add_stack(reader);
    uint32_t sample =
        profile_add_sample(profile, stack, profile_add_labels(profile, labels, label_count));
    int64_t *sums = profile_values(profile, sample);
    for (uint32_t i = 0; i < profile->column_count; i++)
        sums[i] = add_saturating(sums[i], BUFFER_ITEMS(&reader->values, int64_t)[i]);
}

static void read_each(struct reader *reader, struct message file, uint32_t number,
                      void (*read_one)(struct reader *, struct message *)) {
    for (struct field field; next_field(reader, &file, &field);)
        if (field.number == number)
            read_one(reader, message_of(reader, &field));
}

bool pprof_read(const void *bytes, size_t size, struct profile *profile, struct error *error) {
    struct reader reader = {
        .profile = profile,
        .error = error,
        .name_bytes_left = MAX(size * SOURCE_MAX_NAME_EXPANSION, SOURCE_TRUSTED_BYTES),
    };
    struct message file = message_of_bytes(bytes, size);
    /* Fields may come in any order, so each pass reads what the next ones refer to. */
    read_each(&reader, file, PPROF_STRING, read_string);
    if (reader.strings.size == 0)
        FAIL(&reader, "not a pprof profile, or a truncated one: it has no string table");
    read_header(&reader, file);
    check_header(&reader);
    read_each(&reader, file, PPROF_FUNCTION, read_function);
    read_each(&reader, file, PPROF_LOCATION, read_location);
    read_each(&reader, file, PPROF_SAMPLE, read_sample);
    require_memory(&reader, !profile_failed(profile) && !reader.text.failed);

    interner_deinit(&reader.comments);
    id_map_deinit(&reader.functions);
    id_map_deinit(&reader.locations);
    struct buffer *buffers[] = {&reader.strings,      &reader.text,   &reader.lines,
                                &reader.location_ids, &reader.values, &reader.known_frames};
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        buffer_deinit(buffers[i]);
    return !reader.failed;
}
