/* What a person types: options, flags, quantities, file patterns, selectors and filters. */
#include "fuzz.h"

#include <fnmatch.h>

#include "control/file_pattern.h"
#include "control/option_table.h"
#include "control/relay_options.h"
#include "control/selectors.h"
#include "os/path.h"
#include "profile/filter.h"
#include "profile/schema.h"
#include "profile/utf8.h"

#define MAX_WORDS 16
#define MAX_GLOBBED_BYTES 24

static void require_one_line(const struct error *error) {
    REQUIRE(error->message[0] && !strpbrk(error->message, "\n\r\033"));
}

static void require_same_option(const struct option_row *row, const struct options *a,
                                const struct options *b) {
    const void *in_a = (const char *)a + row->field_offset;
    const void *in_b = (const char *)b + row->field_offset;
    if (row->kind == OPTION_TEXT) {
        REQUIRE(is_same_text(*(char *const *)in_a, *(char *const *)in_b));
    } else if (row->kind == OPTION_LIST) {
        const struct buffer *list = in_a, *other = in_b;
        REQUIRE(list->size == other->size);
        for (size_t i = 0; i < BUFFER_COUNT(list, char *); i++)
            REQUIRE(is_same_text(BUFFER_ITEMS(list, char *)[i], BUFFER_ITEMS(other, char *)[i]));
    } else {
        REQUIRE(memcmp(in_a, in_b, row->field_size) == 0);
    }
}

/* Whatever was accepted reaches the agent unchanged, as `jtally start` sends it. */
static void require_round_trip(const struct options *options) {
    struct buffer text = {0};
    struct options again;
    struct error error;
    options_serialize(options, &text);
    options_init(&again);
    REQUIRE(options_parse(&again, buffer_string(&text), &error));
    for (const struct option_row *row = option_table; row->name; row++)
        require_same_option(row, options, &again);
    REQUIRE(options->alloc_interval_bytes == again.alloc_interval_bytes);
    options_deinit(&again);
    buffer_deinit(&text);
}

static void run_options(struct input *input) {
    struct options options;
    struct error error = {""};
    options_init(&options);
    if (!options_parse(&options, take_text(input), &error))
        require_one_line(&error);
    char *words[MAX_WORDS + 1] = {0};
    for (size_t i = 0; i < MAX_WORDS && input->size; i++)
        words[i] = take_text(input);
    for (int index = 0; words[index];) {
        int before = index;
        if (strncmp(words[index], "--", 2) != 0)
            index++;
        else if (!options_set_flag(&options, words, &index, &error))
            require_one_line(&error);
        REQUIRE(index == before + 1 || index == before + 2);
    }
    require_round_trip(&options);
    options_deinit(&options);
}

static void seed_options(void) {
    for (const struct option_row *row = option_table; row->name; row++) {
        struct buffer text = {0};
        buffer_printf(&text, "--%s=%s", row->name, row->initial ? row->initial : row->syntax);
        seed_put_text(buffer_string(&text) + strlen("--"));
        seed_put_text(buffer_string(&text));
        seed_save();
        buffer_deinit(&text);
    }
    seed_put_text("alloc=1.5MiB,threads=http-*@64k,threads=!a\\,b,account=tenant:50,event=cpu,"
                  "http=localhost:80,push=https://a:1/b,service=shop,label=zone:a,pushlabel=path");
    seed_put_text("--cpu");
    seed_put_text("1ms");
    seed_save();
}

static void check_quantity(const char *text, const struct unit *units) {
    uint64_t value, again;
    if (!quantity_parse(text, units, &value))
        return;
    struct buffer printed = {0};
    quantity_print(value, units, &printed);
    REQUIRE(quantity_parse(buffer_string(&printed), units, &again) && again == value);
    buffer_deinit(&printed);
}

static void check_selectors(const char *text) {
    struct error error;
    struct thread_selector threads;
    if (selector_parse_threads(text, &threads, &error)) {
        REQUIRE(threads.glob_start + threads.glob_length <= strlen(text));
        REQUIRE(threads.interval_bytes >= -1 && threads.interval_bytes <= (int64_t)GIB);
    }
    struct account_selector account;
    if (selector_parse_account(text, &account, &error))
        REQUIRE(account.key_length > 0 && account.key_length <= strlen(text) && account.max_values);
}

static void check_address(const char *text) {
    union relay_address address;
    struct error error;
    bool is_good = relay_parse_address(text, &address, &error);
    REQUIRE(!is_good || address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6);
    REQUIRE(!is_good || strchr(text, ':') || relay_address_is_loopback(&address));
}

/* Settling changes no path, and pruning knows the pattern's own file. */
static void check_series(const char *text, const char *path) {
    struct buffer settled = {0}, again = {0}, glob = {0};
    struct error error;
    REQUIRE(file_pattern_settle(text, &settled, &error));
    REQUIRE(file_pattern_expand(buffer_string(&settled), 0, &again, &error));
    REQUIRE(is_same_text(buffer_string(&again), path));
    REQUIRE(file_pattern_append_glob(text, &glob, &error));
    if (strlen(text) <= MAX_GLOBBED_BYTES)
        REQUIRE(fnmatch(buffer_string(&glob), path_name(path), FNM_EXTMATCH) == 0);
    buffer_deinit(&settled);
    buffer_deinit(&again);
    buffer_deinit(&glob);
}

static void check_file_pattern(const char *text) {
    struct buffer path = {0}, anchored = {0}, again = {0}, literal = {0};
    struct error error;
    bool is_good = file_pattern_expand(text, 0, &path, &error);
    REQUIRE(file_pattern_anchor(text, &anchored, &error) == is_good);
    if (is_good) {
        REQUIRE(buffer_string(&path)[0] == '/');
        REQUIRE(file_pattern_expand(buffer_string(&anchored), 0, &again, &error));
        REQUIRE(is_same_text(buffer_string(&again), buffer_string(&path)));
        check_series(text, buffer_string(&path));
    }
    buffer_append_string(&literal, "/");
    file_pattern_append_literal(&literal, text);
    again.size = 0;
    REQUIRE(!file_pattern_has(buffer_string(&literal), 'p'));
    REQUIRE(file_pattern_expand(buffer_string(&literal), 0, &again, &error));
    REQUIRE(is_same_text(buffer_string(&again) + 1, text));
    struct buffer *buffers[] = {&path, &anchored, &again, &literal};
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        buffer_deinit(buffers[i]);
}

static void run_value(struct input *input) {
    const char *text = take_text(input);
    const struct unit *tables[] = {size_units, time_units, count_units, percent_units};
    for (size_t i = 0; i < ARRAY_LENGTH(tables); i++)
        check_quantity(text, tables[i]);
    check_selectors(text);
    check_address(text);
    check_file_pattern(text);
}

static void seed_values(void) {
    const char *values[] = {"1.5MiB",   "10ms",    "0.25%",
                            "!http-*",  "a@b@all", "tenant:10",
                            "[::1]:80", "%%",      "%{PATH}/%h-%p-%t.txt"};
    for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
        seed_put_text(values[i]);
        seed_save();
    }
}

/* The weight that a filter keeps, with a bit for each sample; -1 when it is refused. */
static int64_t filter_names(enum filter_kind kind, const char *text, const char *own_name) {
    const char *names[] = {own_name, "java.util.ArrayList.grow", "byte[]", "12",
                           "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"};
    struct profile profile;
    REQUIRE(profile_init(&profile) && profile_add_column(&profile, "value", "count") == 0);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        uint32_t stack =
            profile_add_stack(&profile, 0, profile_add_named_location(&profile, names[i]));
        struct profile_label labels[] = {profile_make_label(&profile, LABEL_THREAD, names[i]),
                                         profile_make_label(&profile, LABEL_SURVIVED, names[i])};
        uint32_t set = profile_add_labels(&profile, labels, ARRAY_LENGTH(labels));
        *profile_values(&profile, profile_add_sample(&profile, stack, set)) += 1 << i;
    }
    struct filter filter = {0};
    struct error error;
    bool is_applied =
        filter_add(&filter, kind, text, &error) && filter_apply(&filter, &profile, &error);
    int64_t kept = is_applied ? 0 : -1;
    for (uint32_t id = 0; is_applied && id < profile_sample_count(&profile); id++)
        kept += *profile_values(&profile, id);
    filter_deinit(&filter);
    profile_deinit(&profile);
    return kept;
}

/* A pattern that is accepted must also be quick: libFuzzer's limits on time and memory see to it.
 */
static void run_filter(struct input *input) {
    enum filter_kind kind = take_number(input, 1) % (FILTER_SURVIVED + 1);
    const char *text = take_text(input);
    const char *name = take_text(input);
    int64_t kept = filter_names(kind, text, name);
    if (kind == FILTER_FOCUS)
        REQUIRE(filter_names(FILTER_IGNORE, text, name) == (kept < 0 ? -1 : 0x1f - kept));
    bool takes_names = kind == FILTER_FOCUS || kind == FILTER_THREAD;
    if (takes_names && kept >= 0 && is_same_text(text, name))
        REQUIRE(kept & 1 || strlen(name) != utf8_valid_bytes(name, strlen(name)));
}

static void seed_filters(void) {
    const struct filter_term terms[] = {
        {FILTER_FOCUS, "^java\\.(util|lang)+.*[[:upper:]]{1,3}[^]a-c]?$"},
        {FILTER_FOCUS, "(\\ba*|b{2,})*\\>"},
        {FILTER_FOCUS, "byte[]"},
        {FILTER_THREAD, "[!a-c]*-?"},
        {FILTER_ACTIVITY, "gc"},
        {FILTER_LABEL, "thread=12"},
        {FILTER_SURVIVED, "3"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(terms); i++) {
        seed_put_number(terms[i].kind, 1);
        seed_put_text(terms[i].text);
        seed_put_text(terms[i].text);
        seed_save();
    }
}

const struct fuzz_part fuzz_parts[] = {
    {run_options, seed_options}, {run_value, seed_values}, {run_filter, seed_filters}, {0}};
