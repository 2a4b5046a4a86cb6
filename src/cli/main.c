/* The `jtally` command: chooses a subcommand. */
#include <stdio.h>
#include <string.h>

#include "cli/check.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/diff.h"
#include "cli/live.h"
#include "cli/report.h"
#include "cli/run.h"
#include "control/spelling.h"

const struct command commands[] = {
    {"run", run_command, "run a command, record each JVM that it starts, and print a summary"},
    {"record", record_command, "record a running JVM for a while"},
    {"top", top_command, "watch a running JVM's allocation, live heap and CPU"},
    {"list", list_command, "list the running JVMs"},
    {"start", start_command, "start a recording in a running JVM, and leave it running"},
    {"dump", dump_command, "write what a JVM has recorded so far"},
    {"stop", stop_command, "end a JVM's recording, and write it"},
    {"status", status_command, "say whether a JVM is recording, and how"},
    {"serve", serve_command, "serve a running JVM's profiles, report and metrics over HTTP"},
    {"push", push_command, "push a running JVM's profiles to Pyroscope or OpenTelemetry"},
    {"report", report_command, "print a recording, or convert it to another format"},
    {"diff", diff_command, "compare two recordings, and mark the changes that exceed noise"},
    {"check", check_command, "fail if a recording grew by more than a limit over another"},
    {"manual", manual_command, "print the manual page"},
    {"completion", completion_command, "print the completion script for bash, zsh or fish"},
    {0},
};

static void print_help(FILE *stream) {
    fputs("jtally " PRODUCT_SUMMARY ".\n\n"
          "Usage: jtally COMMAND [ARGUMENT]...\n\nCommands:\n",
          stream);
    for (size_t i = 0; commands[i].name; i++)
        fprintf(stream, "  %-11s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExamples:\n"
          "  jtally run -o app.pb.gz -- java -jar app.jar\n"
          "  jtally run --main '*surefire*' -- mvn test\n"
          "  jtally record com.acme.Main -d 30s -o app.pb.gz\n"
          "  jtally report app.pb.gz\n"
          "  jtally report app.pb.gz -o app.html\n\n"
          "'jtally COMMAND --help' explains a command; 'jtally --version' prints the version.\n",
          stream);
}

static int dispatch(int argc, char **argv) {
    struct spelling spelling = {.typed = argv[0]};
    for (size_t i = 0; commands[i].name; i++) {
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
        spelling_consider(&spelling, commands[i].name);
    }
    if (spelling.best)
        command_complain("unknown command '%s': did you mean '%s'?", argv[0], spelling.best);
    else
        command_complain("unknown command '%s': see 'jtally --help'", argv[0]);
    return EXIT_USAGE;
}

static int obey(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("jtally " JTALLY_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "help") != 0 && strcmp(argv[1], "--help") != 0 &&
        strcmp(argv[1], "-h") != 0)
        return dispatch(argc - 1, argv + 1);
    if (argc > 2)
        return dispatch(2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    int code = obey(argc, argv);
    if (fflush(stdout) == 0)
        return code;
    perror("jtally: cannot write to standard output");
    return EXIT_FAILURE;
}
