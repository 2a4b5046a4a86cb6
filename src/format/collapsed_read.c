#include "format/collapsed.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "format/pprof.h"
#include "format/source.h"
#include "profile/estimate.h"
#include "profile/keyed.h"

#define BLANKS " \t"

struct reader {
    struct profile *profile;
    /* A frame's text leads to its location by one look-up here, and by three in the profile. */
    struct interner frames;
    struct buffer locations; /* uint32_t */
};

/* PowerShell's `>` writes UTF-16. */
static bool convert_from_utf16(struct buffer *text, struct error *error) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return error_set_errno(error, "cannot read UTF-16 here; save the file as UTF-8");
    struct buffer converted = {0};
    size_t left = text->size, room = text->size / 2 * 3;
    char *in = text->data;
    char *out = buffer_extend(&converted, room);
    bool ok = out ? iconv(converter, &in, &left, &out, &room) != (size_t)-1 ||
                        error_set(error, "the file's UTF-16 is damaged")
                  : error_out_of_memory(error);
    iconv_close(converter);
    if (ok)
        converted.size -= room;
    buffer_deinit(text);
    *text = converted;
    return ok;
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

/* Such as "_[j]" for compiled code and "_[i]" for inlined, which would split a method's weight. */
static char *without_suffix(char *frame) {
    size_t length = strlen(frame);
    char *suffix = frame + length - MIN(length, strlen("_[j]"));
    if (suffix > frame && suffix[0] == '_' && suffix[1] == '[' && suffix[3] == ']' &&
        strchr("jikw01", suffix[2]))
        *suffix = '\0';
    return frame;
}

/* 0 when memory runs out. */
static uint32_t add_frame(struct reader *reader, uint32_t caller, const char *frame) {
    uint32_t *location =
        keyed_item(&reader->frames, frame, strlen(frame), &reader->locations, sizeof *location);
    if (!location)
        return 0;
    if (!*location)
        *location = profile_add_named_location(reader->profile, frame);
    return profile_add_stack(reader->profile, caller, *location);
}

static bool add_stack(struct reader *reader, char *frames, int64_t count, struct error *error) {
    struct profile *profile = reader->profile;
    uint32_t stack = 0;
    size_t depth = 0;
    for (char *frame; (frame = strsep(&frames, ";"));) {
        frame = without_suffix(trim(frame));
        if (*frame)
            stack = add_frame(reader, stack, frame);
        if (*frame && !stack)
            return error_out_of_memory(error);
        if (++depth > PPROF_MAX_DEPTH)
            return error_set(error, "the stack is deeper than the limit of %d frames",
                             PPROF_MAX_DEPTH);
    }
    if (profile_stack_count(profile) > PPROF_MAX_TREE_NODES)
        return error_set(error, "the call tree is past the limit of %d nodes",
                         PPROF_MAX_TREE_NODES);
    int64_t *sum = profile_values(profile, profile_add_sample(profile, stack, 0));
    *sum = add_saturating(*sum, count);
    return true;
}

static bool read_line(struct reader *reader, char *line, struct error *error) {
    /* Files that were joined together have a mark in the middle, too. */
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line = trim(line);
    if (*line == '\0' || *line == '#')
        return true;
    char *word = line + strlen(line);
    while (word > line && !strchr(BLANKS, word[-1]))
        word--;
    char *end;
    errno = 0;
    int64_t count = strtoll(word, &end, 10);
    if (word == line || end == word || *end || errno)
        return error_set(error,
                         "not a pprof profile, and not collapsed stacks, whose lines end with a "
                         "space and a whole number: this one ends with '%.40s'",
                         word);
    word[-1] = '\0';
    return add_stack(reader, line, count, error);
}

static bool read_lines(struct reader *reader, struct buffer *text, struct error *error) {
    buffer_string(text);
    char *line = text->data;
    const char *text_end = line + text->size;
    for (size_t number = 1; line < text_end; number++) {
        char *end = line + strcspn(line, "\r\n");
        if (*end == '\0' && end < text_end)
            return error_set(error, "line %zu: a zero byte has no place in collapsed stacks",
                             number);
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
        *end = '\0';
        if (!read_line(reader, line, error))
            return error_prefix(error, "line %zu", number);
        line = next;
    }
    return true;
}

bool collapsed_read(struct buffer *text, struct profile *profile, struct error *error) {
    if (source_is_utf16(text) && !convert_from_utf16(text, error))
        return false;
    if (profile_add_column(profile, COLLAPSED_COLUMN, "count") < 0)
        return error_out_of_memory(error);
    struct reader reader = {.profile = profile};
    bool is_read = read_lines(&reader, text, error);
    interner_deinit(&reader.frames);
    buffer_deinit(&reader.locations);
    if (!is_read)
        return false;
    if (profile_failed(profile))
        return error_out_of_memory(error);
    return profile_sample_count(profile) > 1 || error_set(error, "the file holds no stacks");
}
