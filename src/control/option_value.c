#include "control/option_value.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "control/spelling.h"

static void *field_of(const struct option_row *row, const struct options *options) {
    return (char *)options + row->field_offset;
}

static void store_number(const struct option_row *row, struct options *options, uint64_t number) {
    if (row->field_size == sizeof(uint32_t))
        *(uint32_t *)field_of(row, options) = (uint32_t)number;
    else
        *(uint64_t *)field_of(row, options) = number;
}

static uint64_t load_number(const struct option_row *row, const struct options *options) {
    if (row->field_size == sizeof(uint32_t))
        return *(uint32_t *)field_of(row, options);
    return *(uint64_t *)field_of(row, options);
}

static bool explain_number(const struct option_row *row, const char *value, struct error *error) {
    struct spelling spelling = {.typed = value};
    for (size_t i = 0; i < OPTION_MAX_WORDS; i++)
        if (row->words[i])
            spelling_consider(&spelling, row->words[i]);
    if (spelling.best)
        return error_set(error, "did you mean '%s'?", spelling.best);
    if (!row->units)
        return error_set(error, "expected %s", row->syntax);

    struct buffer range = {0};
    quantity_print(row->minimum, row->units, &range);
    buffer_append_string(&range, " to ");
    quantity_print(row->maximum, row->units, &range);
    if (row->units == size_units)
        buffer_append_string(&range, ", in bytes or with k, m or g");
    else if (row->units == time_units)
        buffer_append_string(&range, ", with ms, s, m, h or d");
    error_set(error, "expected %s, where %.*s is %s", row->syntax, (int)strcspn(row->syntax, "|"),
              row->syntax, buffer_string(&range));
    buffer_deinit(&range);
    return false;
}

static bool read_number(const struct option_row *row, const char *value, uint64_t *number) {
    for (*number = 0; *number < OPTION_MAX_WORDS; ++*number)
        if (row->words[*number] && spelling_equals_folded(value, row->words[*number]))
            return true;
    return row->units && quantity_parse(value, row->units, number) && *number >= row->minimum &&
           *number <= row->maximum;
}

static bool parse_number(const struct option_row *row, const char *value, struct options *options,
                         struct error *error) {
    uint64_t number;
    if (!read_number(row, value, &number))
        return explain_number(row, value, error);
    if (row->kind == OPTION_NUMBER) {
        store_number(row, options, number);
    } else if (number >= row->minimum) {
        options->alloc = ALLOC_FIXED;
        options->alloc_interval_bytes = number;
    } else {
        options->alloc = (enum alloc_mode)number;
        options->alloc_interval_bytes = number == ALLOC_ALL ? 0 : ALLOC_DEFAULT_INTERVAL_BYTES;
    }
    return true;
}

static bool parse_permissions(const struct option_row *row, const char *value,
                              struct options *options, struct error *error) {
    unsigned long bits = strtoul(value, NULL, 8);
    if (value[strspn(value, "01234567")] || bits > 0777 || !(bits & 0400))
        return error_set(error, "expected permissions that let the owner read, such as 640");
    store_number(row, options, bits);
    return true;
}

static bool parse_text(const struct option_row *row, const char *value, struct options *options,
                       struct error *error) {
    if (row->check && !row->check(value, error))
        return false;
    if (row->maximum &&
        BUFFER_COUNT((struct buffer *)field_of(row, options), char *) >= row->maximum)
        return error_set(error, "it may be given at most %d times", (int)row->maximum);
    char *copy = memory_copy_string(value);
    char **slot = field_of(row, options);
    if (copy && row->kind == OPTION_LIST)
        slot = buffer_extend(field_of(row, options), sizeof *slot);
    if (!copy || !slot) {
        memory_free(copy);
        return error_out_of_memory(error);
    }
    if (row->kind == OPTION_TEXT)
        memory_free(*slot);
    *slot = copy;
    return true;
}

bool option_value_parse(const struct option_row *row, const char *value, struct options *options,
                        struct error *error) {
    if (row->kind == OPTION_TEXT || row->kind == OPTION_LIST)
        return parse_text(row, value, options, error);
    if (row->kind == OPTION_PERMISSIONS)
        return parse_permissions(row, value, options, error);
    return parse_number(row, value, options, error);
}

/* The strings of a text or a list. */
static char **strings_of(const struct option_row *row, const struct options *options,
                         size_t *count) {
    if (row->kind == OPTION_LIST) {
        const struct buffer *list = field_of(row, options);
        *count = BUFFER_COUNT(list, char *);
        return BUFFER_ITEMS(list, char *);
    }
    char **text = field_of(row, options);
    *count = row->kind == OPTION_TEXT && *text;
    return text;
}

bool option_value_print(const struct option_row *row, const struct options *options, size_t index,
                        struct buffer *text) {
    if (row->kind == OPTION_TEXT || row->kind == OPTION_LIST) {
        size_t count;
        char **strings = strings_of(row, options, &count);
        if (index < count)
            buffer_append_string(text, strings[index]);
        return index < count;
    }
    if (index > 0)
        return false;
    uint64_t number = load_number(row, options);
    if (row->kind == OPTION_ALLOC && number == ALLOC_FIXED)
        number = options->alloc_interval_bytes;
    if (row->kind == OPTION_PERMISSIONS)
        buffer_printf(text, "%o", (unsigned)number);
    else if (number < OPTION_MAX_WORDS && row->words[number])
        buffer_append_string(text, row->words[number]);
    else
        quantity_print(number, row->units, text);
    return true;
}

void option_value_free(const struct option_row *row, struct options *options) {
    size_t count;
    char **strings = strings_of(row, options, &count);
    for (size_t i = 0; i < count; i++)
        memory_free(strings[i]);
    if (row->kind == OPTION_LIST)
        buffer_deinit(field_of(row, options));
}
