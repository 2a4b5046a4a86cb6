#include "cli/run_inject.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/owner.h"
#include "os/path.h"

#define AGENT_NAME "libjtally.so"
#define TOOL_OPTIONS_VARIABLE "JAVA_TOOL_OPTIONS"

bool injection_find_agent(char agent[PATH_MAX], struct error *error) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return error_set_errno(error, "cannot find " AGENT_NAME " without /proc/self/exe");
    if (!path_find_beside(self, AGENT_NAME, agent) &&
        !path_find_beside(self, "../lib/" AGENT_NAME, agent))
        return error_set(error, "cannot find " AGENT_NAME " beside %s or in ../lib", self);
    return !strchr(agent, '=') ||
           error_set(error, "a JVM cannot load an agent from a path that holds '=': %s", agent);
}

/* The file that execvp will run, with links resolved. */
static bool find_program(const char *name, char program[PATH_MAX]) {
    if (strchr(name, '/'))
        return realpath(name, program) != NULL;
    for (const char *folder = getenv("PATH"); folder;) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return realpath(path, program) != NULL;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return false;
}

/* What to put before a JVM option in the program's arguments. NULL unless the program is a JDK's
 * own java or javac: a script of that name could do anything with an extra argument. */
static const char *find_option_prefix(const char *name) {
    char program[PATH_MAX], modules[PATH_MAX];
    if (!find_program(name, program) || !path_find_beside(program, "../lib/modules", modules))
        return NULL;
    if (strcmp(path_name(program), "java") == 0)
        return "";
    return strcmp(path_name(program), "javac") == 0 ? "-J" : NULL;
}

/* HotSpot splits the variable at white space outside quotes. It has no escapes, but joins quoted
 * runs that touch. */
static void append_quoted(struct buffer *text, const char *word) {
    buffer_append_string(text, "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_append_string(text, "'\"'\"'");
        else
            buffer_append(text, word, 1);
    }
    buffer_append_string(text, "'");
}

static bool export_option(const char *variable, const char *option) {
    struct buffer value = {0};
    const char *existing = getenv(TOOL_OPTIONS_VARIABLE);
    if (existing && *existing)
        buffer_printf(&value, "%s ", existing);
    append_quoted(&value, option);
    bool exported = !value.failed && setenv(variable, buffer_string(&value), true) == 0;
    buffer_deinit(&value);
    return exported;
}

static void append_word(struct buffer *words, const char *word) {
    buffer_append(words, (const void *)&word, sizeof word);
}

bool injection_prepare(struct injection *injection, char **command, const struct options *options,
                       struct error *error) {
    char agent[PATH_MAX];
    if (!injection_find_agent(agent, error))
        return false;
    const char *prefix = find_option_prefix(command[0]);
    buffer_printf(&injection->argument, "%s-agentpath:%s=", prefix ? prefix : "", agent);
    options_serialize(options, &injection->argument);
    if (injection->argument.failed)
        return error_out_of_memory(error);
    const char *argument = buffer_string(&injection->argument);

    append_word(&injection->words, *command);
    if (prefix)
        append_word(&injection->words, argument);
    do
        append_word(&injection->words, *++command);
    while (*command);

    bool exported = prefix ? export_option(OWNER_CHILD_OPTIONS_VARIABLE, argument + strlen(prefix))
                           : export_option(TOOL_OPTIONS_VARIABLE, argument);
    return (exported && !injection->words.failed) || error_out_of_memory(error);
}

void injection_deinit(struct injection *injection) {
    buffer_deinit(&injection->words);
    buffer_deinit(&injection->argument);
}
