/* `jtally serve` and `jtally push`: a relay for as long as the command runs. */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/watch.h"
#include "control/relay_keeper.h"

#define DEFAULT_PORT "6060"

static void say(const char *line) {
    command_complain("%s", line);
}

/* Becomes readable at Ctrl-C, SIGTERM or a hang-up. */
static int open_stop_fd(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* As by nohup. */
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool keep_relay(const struct watch *watch, const struct options *options,
                       struct error *error) {
    char self[PATH_MAX];
    struct buffer text = {0};
    options_serialize(options, &text);
    struct relay_keeper keeper = {
        .options = buffer_string(&text),
        .program = options->relay.program,
        .neighbour = realpath("/proc/self/exe", self),
        .is_command = true,
        .stop_fd = open_stop_fd(),
        .say = say,
    };
    bool is_done = keeper.neighbour && keeper.stop_fd >= 0;
    if (!is_done)
        error_set_errno(error, "cannot start the relay");
    else if (!interrupt_has_come())
        is_done =
            relay_keeper_run(&keeper, watch->link.channel) || error_set(error, "the relay failed");
    if (is_done && !interrupt_has_come() && !relay_keeper_await_stop(&keeper, 0))
        command_complain("the JVM exited, or its recording was stopped");
    buffer_deinit(&text);
    return is_done;
}

/* What was recorded before the command may have been pushed by an earlier one. */
static bool skip_the_past(struct watch *watch, const struct options *options, struct error *error) {
    if (watch->is_own || !options->relay.push_url)
        return true;
    struct message request = message_create(VERB_SNAPSHOT);
    message_add(&request, FIELD_WANTS_PERIOD, relay_reader_name(true));
    message_add(&request, FIELD_WANTS_SITES, "");
    return link_ask_recording(&watch->link, request, error);
}

/* --memory bounds the relay, so it is met even when a running recording has another cap. */
static void count_memory_as_met(struct buffer *given) {
    const char **names = BUFFER_ITEMS(given, const char *);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(given, const char *); i++)
        if (strcmp(names[i], "memory") != 0)
            names[kept++] = names[i];
    given->size = kept * sizeof *names;
}

static bool run(struct live_request *request, struct error *error) {
    if (!options_want_relay(&request->options) &&
        !options_set(&request->options, "http", DEFAULT_PORT, error))
        return false;
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C also ends whatever our output is piped to. */
    signal(SIGCHLD, SIG_DFL); /* If it came to us ignored, the status would be thrown away. */
    count_memory_as_met(&request->given);

    /* The relay is ours, so the agent must not start one too. */
    struct options defaults;
    options_init(&defaults);
    struct live_request sampling = *request;
    sampling.options.relay = defaults.relay;
    struct watch watch;
    bool is_done = watch_begin(&watch, &sampling, error) &&
                   skip_the_past(&watch, &request->options, error) &&
                   keep_relay(&watch, &request->options, error);
    watch_end(&watch);
    options_deinit(&defaults);
    return is_done;
}

static bool validate_push(const struct live_request *request, struct error *error) {
    return request->options.relay.push_url || error_set(error, "name the JVM, and then the URL");
}

int serve_command(int argc, char **argv) {
    static const struct live_command command = {
        "Serves a running JVM's live report at /, Go's /debug/pprof/heap, allocs and profile, and\n"
        "Prometheus /metrics, until Ctrl-C. The address is 127.0.0.1:" DEFAULT_PORT
        " by default; any\n"
        "but a loopback one needs a token, in a file or in JTALLY_HTTP_TOKEN.\n",
        "  jtally serve 4242\n"
        "  jtally serve com.acme.Main --http 0.0.0.0:7070 --httptoken /run/secrets/token\n",
        LIVE_TARGET | LIVE_SAMPLING | LIVE_HTTP, NULL, run};
    (void)argc;
    return live_serve(&command, argv);
}

int push_command(int argc, char **argv) {
    static const struct live_command command = {
        "Pushes a running JVM's profiles to Pyroscope or an OpenTelemetry receiver, from now "
        "until\n"
        "Ctrl-C. The server's token or password comes from a file, or from JTALLY_PUSH_SECRET.\n",
        "  jtally push 4242 http://localhost:4040 --service shop --label region:eu\n"
        "  jtally push com.acme.Main https://otel.example.com:4318 --pushformat otlp\n",
        LIVE_TARGET | LIVE_SAMPLING | LIVE_HTTP | LIVE_PUSH | LIVE_URL, validate_push, run};
    (void)argc;
    return live_serve(&command, argv);
}
