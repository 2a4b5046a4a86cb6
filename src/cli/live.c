#include "cli/live.h"

#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/deliver.h"
#include "cli/interrupt.h"
#include "control/option_list.h"
#include "control/quantity.h"

#define MIN_TIME_NANOS (10 * NANOS_PER_MILLI)
#define MAX_TIME_NANOS (365 * 86400 * NANOS_PER_SECOND)

static const struct flag {
    char letter;
    const char *name, *value, *help;
    unsigned needs;
} flags[] = {
    {'d', "duration", "TIME|off", "how long to go on; off is until Ctrl-C", LIVE_DURATION},
    {'o', "output", "FILE", "where to write; the ending picks the format; may be repeated",
     LIVE_FILES},
    {0, "gc", NULL, "collect garbage first, so that the live heap is current", LIVE_GC},
    {'i', "interval", "TIME", "between updates [2s]", LIVE_TOP},
    {0, "view", "thread|pool|site", "what the rows are [thread]", LIVE_TOP},
    {0, "sort", "alloc|live|cpu", "the column to order by [alloc]", LIVE_TOP},
    {0, "limit", "N", "rows in each update, when piped [20]", LIVE_TOP},
    {0, "json", NULL, "print JSON on standard output", LIVE_JSON},
    {'h', "help", NULL, "show this help", 0},
};

static bool is_one_of(const char *name, size_t length, const char *names) {
    for (size_t each; *names; names += each + (names[each] == '|'))
        if ((each = strcspn(names, "|")) == length && strncmp(names, name, length) == 0)
            return true;
    return false;
}

/* `name` may go on after the option's name. */
static bool takes_option(unsigned takes, const char *name) {
    size_t length = strcspn(name, "= ");
    if (is_one_of(name, length, "main|onerror"))
        return false;
    if (is_one_of(name, length, "file|mode"))
        return takes & LIVE_FILES;
    if (is_one_of(name, length, "flush|loop|maxfiles|maxsize|maxage"))
        return takes & LIVE_FLUSH;
    if (is_one_of(name, length, "http|httptoken|httpgc"))
        return takes & LIVE_HTTP;
    if (is_one_of(name, length, "push"))
        return (takes & (LIVE_PUSH | LIVE_URL)) == LIVE_PUSH;
    if (is_one_of(name, length,
                  "pushformat|pushperiod|pushsecret|pushuser|pushtenant|pushca|label"))
        return takes & LIVE_PUSH;
    if (is_one_of(name, length, "pushlabel|service|relay"))
        return takes & (LIVE_HTTP | LIVE_PUSH);
    return takes & LIVE_SAMPLING;
}

static void print_help(const struct live_command *command, const char *name) {
    printf("Usage: jtally %s%s%s [OPTION]...\n\n%s\n", name,
           command->takes & LIVE_TARGET ? " JVM" : "", command->takes & LIVE_URL ? " URL" : "",
           command->purpose);
    if (command->takes & LIVE_TARGET)
        puts("JVM is a pid, or a main class or jar as 'jtally list' shows it.\n");
    for (const struct flag *flag = flags; flag < flags + ARRAY_LENGTH(flags); flag++) {
        char form[64];
        snprintf(form, sizeof form, "-%c, --%s %s", flag->letter ? flag->letter : '-', flag->name,
                 flag->value ? flag->value : "");
        if (!(flag->needs & ~command->takes))
            printf("  %-26s  %s\n", form + (flag->letter ? 0 : strlen("-o, ")), flag->help);
    }
    struct buffer lines = {0};
    options_describe_flags(&lines);
    for (const char *line = buffer_string(&lines), *end; (end = strchr(line, '\n')); line = end + 1)
        if (takes_option(command->takes, line + strlen("  --")))
            printf("%.*s\n", (int)(end - line), line);
    buffer_deinit(&lines);
    printf("\nExamples:\n%s", command->examples);
}

/* A bare number is in seconds, as it is for sleep and top. */
static bool parse_time(const struct flag *flag, const char *text, int64_t *nanos,
                       struct error *error) {
    static const struct unit bare_seconds[] = {{"", NANOS_PER_SECOND}, {NULL, 0}};
    uint64_t value = INT64_MAX;
    if (strcmp(text, "off") != 0 || flag->letter != 'd') {
        bool is_time =
            quantity_parse(text, bare_seconds, &value) || quantity_parse(text, time_units, &value);
        if (!is_time || value < MIN_TIME_NANOS || value > MAX_TIME_NANOS)
            return error_set(error, "--%s takes a time from 10ms, such as 30s or 5m, but not '%s'",
                             flag->name, text);
    }
    *nanos = (int64_t)value;
    return true;
}

static bool apply(const struct flag *flag, const char *value, struct live_request *request,
                  struct error *error) {
    if (flag->letter == 'o')
        return options_set(&request->options, "file", value, error);
    if (flag->letter == 'd' || flag->letter == 'i')
        return parse_time(flag, value,
                          flag->letter == 'd' ? &request->duration_nanos : &request->interval_nanos,
                          error);
    if (strcmp(flag->name, "limit") == 0) {
        uint64_t rows;
        if (!quantity_parse(value, count_units, &rows) || rows == 0)
            return error_set(error, "--limit takes a number from 1, but not '%s'", value);
        request->row_limit = rows;
        return true;
    }
    *(strcmp(flag->name, "view") == 0 ? &request->view : &request->sort) = value;
    return is_one_of(value, strlen(value), flag->value) ||
           error_set(error, "--%s takes %s, but not '%s'", flag->name, flag->value, value);
}

/* `*value` is what the word itself holds after the flag, or NULL. */
static const struct flag *find_flag(unsigned takes, const char *word, const char **value) {
    bool is_long = word[1] == '-';
    const char *end = word + (is_long ? strcspn(word, "=") : 2);
    *value = *end ? end + is_long : NULL;
    for (const struct flag *flag = flags; flag < flags + ARRAY_LENGTH(flags); flag++)
        if (!(flag->needs & ~takes) &&
            (is_long ? is_one_of(word + 2, end - word - 2, flag->name) : word[1] == flag->letter))
            return flag;
    return NULL;
}

static bool parse_agent_flag(unsigned takes, char **argv, int *index, struct live_request *request,
                             struct error *error) {
    const char *word = argv[*index];
    if (word[1] != '-' || !takes_option(takes, word + 2))
        return error_set(error, "'jtally %s' has no option '%s'", argv[0], word);
    const char *name;
    for (size_t i = 0; (name = option_list_name(i)); i++)
        if (is_one_of(word + 2, strcspn(word + 2, "="), name) && takes_option(LIVE_SAMPLING, name))
            buffer_append(&request->given, (const void *)&name, sizeof name);
    return options_set_flag(&request->options, argv, index, error);
}

static bool parse_flag(unsigned takes, char **argv, int *index, struct live_request *request,
                       struct error *error) {
    const char *value;
    const struct flag *flag = find_flag(takes, argv[*index], &value);
    if (!flag)
        return parse_agent_flag(takes, argv, index, request, error);
    ++*index;
    if (!flag->value) {
        request->wants_gc |= flag->needs == LIVE_GC;
        request->wants_json |= flag->needs == LIVE_JSON;
        request->wants_help |= flag->letter == 'h';
        return !value || error_set(error, "--%s takes no value", flag->name);
    }
    if (!value && !(value = argv[(*index)++]))
        return error_set(error, "--%s needs a value: %s", flag->name, flag->value);
    return apply(flag, value, request, error);
}

static bool parse(const struct live_command *command, char **argv, struct live_request *request,
                  struct error *error) {
    bool takes_target = command->takes & LIVE_TARGET;
    for (int index = 1; argv[index] && !request->wants_help;) {
        if (argv[index][0] == '-' && argv[index][1]) {
            if (!parse_flag(command->takes, argv, &index, request, error))
                return false;
        } else if (takes_target && !request->target_name && argv[index][0]) {
            request->target_name = argv[index++];
        } else if (command->takes & LIVE_URL && !request->options.relay.push_url) {
            if (!options_set(&request->options, "push", argv[index++], error))
                return false;
        } else {
            return error_set(error, "unexpected argument '%s'", argv[index]);
        }
    }
    if (request->wants_help)
        return true;
    if (takes_target && !request->target_name)
        return error_set(error, "name a JVM by its pid or main class: 'jtally list' shows them");
    return deliver_validate(request, error) &&
           (!command->validate || command->validate(request, error));
}

static bool run(const struct live_command *command, struct live_request *request,
                struct error *error) {
    if (!request->target_name)
        return command->run(request, error);
    if (!target_find(request->target_name, &request->target, error))
        return false;
    if (command->takes & LIVE_SAMPLING)
        interrupt_catch();
    bool is_done = command->run(request, error);
    target_deinit(&request->target);
    return is_done;
}

int live_serve(const struct live_command *command, char **argv) {
    struct live_request request = {
        .interval_nanos = 2 * NANOS_PER_SECOND, .view = "thread", .sort = "alloc", .row_limit = 20};
    struct error error;
    options_init(&request.options);
    int code = EXIT_SUCCESS;
    if (!parse(command, argv, &request, &error)) {
        command_complain("%s (see 'jtally %s --help')", error.message, argv[0]);
        code = EXIT_USAGE;
    } else if (request.wants_help) {
        print_help(command, argv[0]);
    } else if (!run(command, &request, &error)) {
        command_complain("%s", error.message);
        code = EXIT_FAILURE;
    }
    options_deinit(&request.options);
    buffer_deinit(&request.given);
    return code;
}

void live_serialize_sampling(const struct live_request *request, struct buffer *text) {
    struct options sampling = request->options;
    sampling.files = (struct buffer){0};
    options_serialize(&sampling, text);
}
