#include "control/option_table.h"

#include <string.h>

#include "control/relay_options.h"
#include "control/selectors.h"

#define FIELD(field_kind, member)                                                                  \
    .kind = (field_kind), .field_offset = offsetof(struct options, member),                        \
    .field_size = sizeof(((struct options *)NULL)->member)
#define RANGE(unit_table, least, most) .units = (unit_table), .minimum = (least), .maximum = (most)

const struct option_row option_table[] = {
    {"alloc", "SIZE|auto|all|off", "auto", "mean bytes between samples; auto is 512k to 8m",
     FIELD(OPTION_ALLOC, alloc), RANGE(size_units, 64, GIB),
     .words = {[ALLOC_AUTO] = "auto", [ALLOC_ALL] = "all", [ALLOC_OFF] = "off"}},
    {"budget", "PERCENT", "0.25", "share of the CPU time that alloc=auto may take",
     FIELD(OPTION_NUMBER, budget_millionths), RANGE(percent_units, 10, 1000000)},
    {"live", "on|off", "on", "follow sampled objects until they die", FIELD(OPTION_NUMBER, live),
     .words = {[LIVE_ON] = "on", [LIVE_OFF] = "off"}},
    {"cpu", "TIME|off", "10ms", "CPU time between samples", FIELD(OPTION_NUMBER, cpu_nanos),
     RANGE(time_units, NANOS_PER_MILLI / 10, 3600 * NANOS_PER_SECOND), .words = {"off"}},
    {"threads", "GLOB[@SIZE]|none", NULL,
     "threads to sample, by name; !GLOB leaves out; may be repeated", FIELD(OPTION_LIST, threads),
     .check = selector_check_threads},
    {"account", "KEY[:MAX]", NULL, "keep exact totals for each value of this scope label",
     FIELD(OPTION_LIST, accounts), .check = selector_check_account},
    {"file", "PATH", NULL, "where to write; the ending picks the format; may be repeated",
     FIELD(OPTION_LIST, files)},
    {"mode", "OCTAL", "600", "permissions of the files", FIELD(OPTION_PERMISSIONS, file_mode)},
    {"flush", "TIME|off", "60s", "how often the files are brought up to date",
     FIELD(OPTION_NUMBER, flush_nanos),
     RANGE(time_units, 10 * NANOS_PER_MILLI, NANOS_PER_SECOND * 86400 * 365), .words = {"off"}},
    {"loop", "TIME|off", "off", "begin new files this often", FIELD(OPTION_NUMBER, loop_nanos),
     RANGE(time_units, NANOS_PER_SECOND, NANOS_PER_SECOND * 86400 * 365), .words = {"off"}},
    {"maxfiles", "N|off", "off", "keep this many files of each pattern",
     FIELD(OPTION_NUMBER, max_files), RANGE(count_units, 1, 1000000), .words = {"off"}},
    {"maxsize", "SIZE|off", "off", "keep this many bytes of each pattern",
     FIELD(OPTION_NUMBER, max_size_bytes), RANGE(size_units, KIB, 65536 * GIB), .words = {"off"}},
    {"maxage", "TIME|off", "off", "keep files this long", FIELD(OPTION_NUMBER, max_age_nanos),
     RANGE(time_units, NANOS_PER_SECOND, NANOS_PER_SECOND * 86400 * 36500), .words = {"off"}},
    {"memory", "SIZE", "32m", "cap on the agent's memory", FIELD(OPTION_NUMBER, memory_bytes),
     RANGE(size_units, 4 * MIB, 64 * GIB)},
    {"depth", "N", "2048", "frames kept of a stack, from its leaf", FIELD(OPTION_NUMBER, depth),
     RANGE(count_units, 1, 8192)},
    {"stacks", "fast|jvmti|verify", "fast", "our stack walker, the JVM's, or both compared",
     FIELD(OPTION_NUMBER, stacks),
     .words = {[STACKS_FAST] = "fast", [STACKS_JVMTI] = "jvmti", [STACKS_VERIFY] = "verify"}},
    {"http", "[HOST:]PORT", NULL, "serve profiles, the report and metrics; HOST is 127.0.0.1",
     FIELD(OPTION_TEXT, relay.http_address), .check = relay_check_address},
    {"httptoken", "FILE", NULL, "holds the token that requests must bring",
     FIELD(OPTION_TEXT, relay.http_token_path)},
    {"httpgc", "on|off", "off", "let a request force a collection with ?gc=1",
     FIELD(OPTION_NUMBER, relay.http_may_collect), .words = {"off", "on"}},
    {"push", "URL", NULL, "push profiles to Pyroscope or an OpenTelemetry receiver",
     FIELD(OPTION_TEXT, relay.push_url), .check = relay_check_url, .may_hold_secret = true},
    {"pushformat", "auto|pyroscope|otlp", "auto", "auto is otlp for a URL with OTLP's path",
     FIELD(OPTION_NUMBER, relay.push_format),
     .words = {[PUSH_AUTO] = "auto", [PUSH_PYROSCOPE] = "pyroscope", [PUSH_OTLP] = "otlp"}},
    {"pushperiod", "TIME", "15s", "between pushes", FIELD(OPTION_NUMBER, relay.push_nanos),
     RANGE(time_units, 100 * NANOS_PER_MILLI, 1800 * NANOS_PER_SECOND)},
    {"pushlabel", "KEY", NULL, "a scope label to keep in what is pushed; may be repeated",
     FIELD(OPTION_LIST, relay.push_label_keys), .check = relay_check_label_key,
     .maximum = RELAY_MAX_SCOPE_LABELS},
    {"pushsecret", "FILE", NULL, "holds the server's bearer token, or the user's password",
     FIELD(OPTION_TEXT, relay.push_secret_path)},
    {"pushuser", "NAME", NULL, "the user, for basic authentication",
     FIELD(OPTION_TEXT, relay.push_user), .check = relay_check_name, .may_hold_secret = true},
    {"pushtenant", "ID", NULL, "sent as X-Scope-OrgID", FIELD(OPTION_TEXT, relay.push_tenant),
     .check = relay_check_name},
    {"pushca", "FILE", NULL, "certificates to trust instead of the system's",
     FIELD(OPTION_TEXT, relay.push_ca_path)},
    {"service", "NAME", NULL, "the name to push under; the main class or jar by default",
     FIELD(OPTION_TEXT, relay.service), .check = relay_check_service},
    {"label", "KEY:VALUE", NULL, "a label for all that is pushed; may be repeated",
     FIELD(OPTION_LIST, relay.labels), .check = relay_check_label, .maximum = RELAY_MAX_LABELS},
    {"relay", "PATH", NULL, "where jtally-relay is, if not installed with the rest",
     FIELD(OPTION_TEXT, relay.program)},
    {"main", "GLOB", NULL, "record only JVMs whose main class or jar matches",
     FIELD(OPTION_TEXT, main_pattern)},
    {"onerror", "exit|continue", "exit", "what the JVM does after a bad option",
     FIELD(OPTION_NUMBER, onerror),
     .words = {[ONERROR_EXIT] = "exit", [ONERROR_CONTINUE] = "continue"}},
    {"owner", "FOLDER", NULL, NULL, FIELD(OPTION_TEXT, owner_folder)},
    {0},
};

#define NOT_RECORDED "leave it out: jtally records allocation and CPU time, both by default"
#define STARTS_BY_ITSELF "leave it out: jtally records from launch to exit"
#define TEXT_REPORT "write file=NAME.txt"

static const struct {
    const char *name;
    const char *value; /* NULL for any */
    const char *advice;
} foreign_options[] = {
    {"event", "alloc", "write alloc=SIZE, or leave it out: allocation is recorded by default"},
    {"event", "cpu", "write cpu=TIME, or leave it out: CPU time is recorded by default"},
    {"event", NULL, NOT_RECORDED},
    {"wall", NULL, NOT_RECORDED},
    {"lock", NULL, NOT_RECORDED},
    {"nativemem", NULL, NOT_RECORDED},
    {"interval", NULL, "write cpu=TIME or alloc=SIZE"},
    {"start", NULL, STARTS_BY_ITSELF},
    {"resume", NULL, STARTS_BY_ITSELF},
    {"stop", NULL, STARTS_BY_ITSELF},
    {"timeout", NULL, STARTS_BY_ITSELF},
    {"dump", NULL, "write flush=TIME"},
    {"jstackdepth", NULL, "write depth=N"},
    {"cstack", NULL, "write stacks=fast|jvmti|verify"},
    {"features", NULL, "write stacks=fast|jvmti|verify"},
    {"memlimit", NULL, "write memory=SIZE"},
    {"collapsed", NULL, "write file=NAME.collapsed"},
    {"flamegraph", NULL, "write file=NAME.html"},
    {"jfr", NULL, "write file=NAME.jfr"},
    {"flat", NULL, TEXT_REPORT},
    {"traces", NULL, TEXT_REPORT},
    {"tree", NULL, TEXT_REPORT},
    {"total", NULL, "leave it out: both bytes and objects are recorded"},
    {"quiet", NULL, "leave it out: the agent prints only trouble"},
};

const char *option_advice_for_foreign(const char *name, const char *value) {
    for (size_t i = 0; i < ARRAY_LENGTH(foreign_options); i++) {
        const char *wanted = foreign_options[i].value;
        if (strcmp(name, foreign_options[i].name) == 0 &&
            (!wanted || (value && strcmp(value, wanted) == 0)))
            return foreign_options[i].advice;
    }
    return NULL;
}
