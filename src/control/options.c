#include "control/options.h"

#include <string.h>

#include "base/memory.h"
#include "control/option_value.h"
#include "control/spelling.h"

#define ESCAPABLE ",=\\"
#define HELP_COLUMN 30
/* Keeps the advice at the end of a message, however long the input. */
#define QUOTED "'%.100s'"

void options_init(struct options *options) {
    *options = (struct options){0};
    struct error error;
    for (const struct option_row *row = option_table; row->name; row++)
        if (row->initial && !option_value_parse(row, row->initial, options, &error))
            break;
}

void options_deinit(struct options *options) {
    for (const struct option_row *row = option_table; row->name; row++)
        option_value_free(row, options);
    *options = (struct options){0};
}

/* `dashes` is "--" for a flag and "" for an agent option, here and below. */
static bool explain_unknown(const char *dashes, const char *name, const char *value,
                            struct error *error) {
    const char *advice = option_advice_for_foreign(name, value);
    struct spelling spelling = {.typed = name + strspn(name, "-")};
    struct buffer names = {0};
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->help) {
            spelling_consider(&spelling, row->name);
            buffer_printf(&names, "%s%s%s", names.size ? ", " : "", dashes, row->name);
        }
    }
    if (advice)
        error_set(error, "%s", advice);
    else if (spelling.best)
        error_set(error, "did you mean '%s%s'?", dashes, spelling.best);
    else
        error_set(error, "the options are %s", buffer_string(&names));
    buffer_deinit(&names);
    return error_prefix(error, "unknown option '%s%.100s'", dashes, name);
}

/* What was typed may hold a line break, and a message is one line. */
static bool flatten(struct error *error) {
    for (char *at = error->message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return false;
}

static bool apply(struct options *options, const char *dashes, const char *name, const char *value,
                  struct error *error) {
    const struct option_row *row = option_table;
    while (row->name && (strcmp(row->name, name) != 0 || (*dashes && !row->help)))
        row++;
    if (!row->name)
        explain_unknown(dashes, name, value, error);
    else if (!value || !*value)
        error_set(error, "option '%s%s' needs a value: write %s%s=%s", dashes, name, dashes, name,
                  row->syntax);
    else if (option_value_parse(row, value, options, error))
        return true;
    else if (row->may_hold_secret)
        error_prefix(error, "bad value for %s%s", dashes, name);
    else
        error_prefix(error, "bad value " QUOTED " for %s%s", value, dashes, name);
    return flatten(error);
}

bool options_set(struct options *options, const char *name, const char *value,
                 struct error *error) {
    return apply(options, "", name, value, error);
}

/* Ends the name in place and returns the value, or NULL. */
static char *split_value(char *option) {
    char *equals = strchr(option, '=');
    if (!equals)
        return NULL;
    *equals = '\0';
    return equals + 1;
}

bool options_set_flag(struct options *options, char **argv, int *index, struct error *error) {
    char *name = memory_copy_string(argv[(*index)++] + strlen("--"));
    if (!name)
        return error_out_of_memory(error);
    const char *value = split_value(name);
    if (!value && argv[*index] && strncmp(argv[*index], "--", 2) != 0)
        value = argv[(*index)++];
    bool applied = apply(options, "--", name, value, error);
    memory_free(name);
    return applied;
}

/* Copies the next option without its escapes, and returns the text after it. */
static const char *take_option(const char *text, char *option) {
    for (text += strspn(text, " \t\r\n"); *text && *text != ','; text++) {
        if (text[0] == '\\' && text[1] && strchr(ESCAPABLE, text[1]))
            text++;
        *option++ = *text;
    }
    *option = '\0';
    return text + (*text == ',');
}

bool options_parse(struct options *options, const char *text, struct error *error) {
    if (!text)
        return true;
    char *option = memory_allocate(strlen(text) + 1);
    if (!option)
        return error_out_of_memory(error);
    bool all_good = true;
    while (*text) {
        text = take_option(text, option);
        if (!*option)
            continue;
        struct error later_error;
        const char *value = split_value(option);
        if (!options_set(options, option, value, all_good ? error : &later_error))
            all_good = false;
    }
    memory_free(option);
    return all_good;
}

static void append_escaped(struct buffer *text, const char *value) {
    for (; *value; value++) {
        if (strchr(ESCAPABLE, *value))
            buffer_append_string(text, "\\");
        buffer_append(text, value, 1);
    }
}

void options_serialize(const struct options *options, struct buffer *text) {
    struct options defaults;
    options_init(&defaults);
    const char *separator = "";
    for (const struct option_row *row = option_table; row->name; row++) {
        struct buffer initial = {0}, value = {0};
        option_value_print(row, &defaults, 0, &initial);
        for (size_t i = 0; option_value_print(row, options, i, &value); i++, value.size = 0) {
            if (strcmp(buffer_string(&value), buffer_string(&initial)) == 0)
                continue;
            buffer_printf(text, "%s%s=", separator, row->name);
            append_escaped(text, buffer_string(&value));
            separator = ",";
        }
        text->failed |= value.failed;
        buffer_deinit(&initial);
        buffer_deinit(&value);
    }
    options_deinit(&defaults);
}

void options_describe_flags(struct buffer *text) {
    for (const struct option_row *row = option_table; row->name; row++) {
        if (!row->help)
            continue;
        int syntax_width = HELP_COLUMN - (int)(strlen("  --  ") + strlen(row->name));
        buffer_printf(text, "  --%s %-*s  %s", row->name, MAX(syntax_width - 1, 0), row->syntax,
                      row->help);
        if (row->initial)
            buffer_printf(text, " [%s]", row->initial);
        buffer_append_string(text, "\n");
    }
}
