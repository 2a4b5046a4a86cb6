#include "cli/run.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/run_child.h"
#include "cli/run_inject.h"
#include "cli/run_summary.h"
#include "control/file_pattern.h"
#include "format/format.h"
#include "os/file.h"

struct request {
    struct options options;
    char **command; /* NULL when help was asked for */
    bool writes_recording;
};

static int print_help(void) {
    struct buffer flags = {0};
    options_describe_flags(&flags);
    printf("Usage: jtally run [OPTION]... -- COMMAND [ARGUMENT]...\n\n"
           "Runs the command, records each JVM that it starts, and prints a summary to stderr.\n"
           "Input, output, signals and the exit code are the command's own.\n\n"
           "Options, with their defaults:\n"
           "  -o PATH                     short for --file [%s]\n%s\n"
           "Endings: .pb.gz or .pprof, .html, .jfr, .collapsed, .txt, .json.\n"
           "In a path: %%h host, %%p pid, %%t time, %%{NAME} from the environment.\n\n"
           "Examples:\n"
           "  jtally run -- java -jar app.jar\n"
           "  jtally run --alloc 64k -o app.pb.gz -o app.txt -- java -cp app.jar com.acme.Main\n"
           "  jtally run --main '*surefire*' -- mvn test\n",
           DEFAULT_FILE_PATTERN, buffer_string(&flags));
    buffer_deinit(&flags);
    return EXIT_SUCCESS;
}

static bool parse_arguments(char **argv, struct request *request, struct error *error) {
    int index = 1;
    while (argv[index] && argv[index][0] == '-') {
        const char *word = argv[index];
        if (strcmp(word, "--") == 0) {
            index++;
            break;
        }
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            return true;
        if (strcmp(word, "-o") == 0)
            argv[index] = "--file";
        else if (word[1] != '-')
            return error_set(error, "unknown option '%s': see 'jtally run --help'", word);
        if (!options_set_flag(&request->options, argv, &index, error))
            return false;
    }
    request->command = &argv[index];
    return argv[index] ||
           error_set(error, "no command to run: try jtally run -- java -jar app.jar");
}

/* Finds a mistake now, rather than in each JVM. A path that cannot be written is no mistake yet:
 * the command may be about to make its folder. */
static bool check_pattern(const char *pattern, struct request *request, struct error *error) {
    struct buffer expanded = {0};
    bool good = file_pattern_expand(pattern, 0, &expanded, error);
    const char *path = buffer_string(&expanded);
    good = good && format_for_path(path, error);
    struct error ignored;
    if (good && summary_can_read(path) && file_check_writable(path, &ignored))
        request->writes_recording = true;
    buffer_deinit(&expanded);
    return good;
}

/* A launcher may start its JVMs in other folders. */
static bool anchor_pattern(char **pattern, struct error *error) {
    struct buffer anchored = {0};
    bool good = file_pattern_anchor(*pattern, &anchored, error);
    char *copy = good && !anchored.failed ? memory_copy_string(buffer_string(&anchored)) : NULL;
    buffer_deinit(&anchored);
    if (!copy)
        return good && error_out_of_memory(error);
    memory_free(*pattern);
    *pattern = copy;
    return true;
}

static bool settle_files(struct request *request, struct error *error) {
    struct buffer *files = &request->options.files;
    if (!files->size && !options_want_relay(&request->options) &&
        !options_set(&request->options, "file", DEFAULT_FILE_PATTERN, error))
        return false;
    for (size_t i = 0; i < BUFFER_COUNT(files, char *); i++) {
        char **pattern = &BUFFER_ITEMS(files, char *)[i];
        if (!check_pattern(*pattern, request, error) || !anchor_pattern(pattern, error))
            return false;
    }
    return true;
}

/* The summary is read from a recording, so one is kept in the owner's folder if need be. */
static bool add_owner(struct request *request, const char *folder, struct error *error) {
    struct buffer scratch = {0};
    file_pattern_append_literal(&scratch, folder);
    buffer_append_string(&scratch, "/%p.pb.gz");
    bool good = options_set(&request->options, "owner", folder, error) &&
                (request->writes_recording ||
                 options_set(&request->options, "file", buffer_string(&scratch), error));
    buffer_deinit(&scratch);
    return good;
}

static int record(struct request *request) {
    struct owner owner;
    struct injection injection = {0};
    struct error error;
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    bool ran = owner_init(&owner, &error) &&
               add_owner(request, buffer_string(&owner.folder), &error) &&
               injection_prepare(&injection, request->command, &request->options, &error) &&
               child_run(BUFFER_ITEMS(&injection.words, char *), &status, &error);
    signal(SIGPIPE, SIG_IGN); /* A reader that has left must not change the exit code. */
    if (ran)
        summary_collect(&owner, &request->options);
    else
        command_complain("%s", error.message);
    injection_deinit(&injection);
    owner_deinit(&owner);
    return child_imitate_end(status);
}

int run_command(int argc, char **argv) {
    (void)argc;
    struct request request = {0};
    options_init(&request.options);
    struct error error;
    int code = EXIT_USAGE;
    if (!parse_arguments(argv, &request, &error) ||
        (request.command && !settle_files(&request, &error)))
        command_complain("%s", error.message);
    else
        code = request.command ? record(&request) : print_help();
    options_deinit(&request.options);
    return code;
}
