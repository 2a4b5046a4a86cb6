/* Profiles, from a file's bytes on through merging, filtering, diffs and every view and writer. An
 * input's first bytes choose one such way, which keeps a run short. */
#include "fuzz.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "../unit/profiles.h"
#include "format/format.h"
#include "format/otlp.h"
#include "format/page.h"
#include "format/pprof.h"
#include "format/source.h"
#include "format/unicode.h"
#include "format/views.h"
#include "profile/diff.h"
#include "profile/facts.h"
#include "profile/filter.h"
#include "profile/merge.h"
#include "profile/utf8.h"
#include "recipe.h"

#define EXTREME_SEEDS 200

enum step {
    STEP_WRITE,
    STEP_MERGE,
    STEP_FILTER,
    STEP_DIFF,
    STEP_COUNT
};

struct way {
    uint8_t step, ending, view, choice;
};

static const char *const endings[] = {".pb.gz", ".collapsed", ".txt", ".json", ".jfr", ".html"};
static const char *const view_names[] = {"summary", "activity",  "site",  "class",       "method",
                                         "thread",  "pool",      "label", "live",        "peak",
                                         "leaks",   "lifetimes", "young", "label=tenant"};

static const char *column_name(const struct profile *profile, uint32_t column) {
    return profile_string(profile, profile->columns[column].type);
}

static uint64_t total_of(const struct profile *profile, uint32_t column) {
    uint64_t sum = 0;
    for (uint32_t id = 0; id < profile_sample_count(profile); id++)
        sum += (uint64_t)profile_values(profile, id)[column];
    return sum;
}

/* Sums stop at the ends of their range, and only these stay clear of them. */
static bool has_modest_values(const struct profile *profile) {
    const int64_t *values = profile->values.data;
    for (size_t i = 0; i < BUFFER_COUNT(&profile->values, *values); i++)
        if (values[i] > INT64_MAX >> 20 || values[i] < INT64_MIN >> 20)
            return false;
    return true;
}

static bool read_file(int fd, struct profile *profile) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct error error = {""};
    bool is_read = format_read_path(path, profile, &error);
    REQUIRE(is_read == !error.message[0]);
    return is_read;
}

static void require_same_profile(const struct profile *a, const struct profile *b) {
    REQUIRE(a->column_count == b->column_count && a->default_column == b->default_column);
    for (uint32_t i = 0; i < a->column_count; i++) {
        REQUIRE(is_same_text(column_name(a, i), column_name(b, i)));
        REQUIRE(column_fingerprint(a, column_name(a, i)) ==
                column_fingerprint(b, column_name(b, i)));
    }
    REQUIRE(a->period == b->period && a->start_unix_nanos == b->start_unix_nanos &&
            a->duration_nanos == b->duration_nanos);
    REQUIRE(a->facts.size == b->facts.size && a->notes.size == b->notes.size);
}

static void check_stacks(int fd, const char *ending, const struct profile *profile) {
    struct profile again = {0};
    if (is_same_text(ending, ".pb.gz")) {
        REQUIRE(read_file(fd, &again));
        require_same_profile(profile, &again);
    } else if (is_same_text(ending, ".collapsed") && lseek(fd, 0, SEEK_END) > 0) {
        REQUIRE(read_file(fd, &again));
        REQUIRE(!has_modest_values(profile) ||
                total_of(&again, 0) == total_of(profile, profile->default_column));
    }
    profile_deinit(&again);
}

static void check_output(int fd, const char *ending) {
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *text = fuzz_allocate(size + 1);
    REQUIRE(pread(fd, text, size, 0) == (ssize_t)size);
    if (is_same_text(ending, ".json")) {
        json_t *document = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
        REQUIRE(document);
        json_decref(document);
    } else if (is_same_text(ending, ".txt")) {
        REQUIRE(utf8_valid_bytes(text, size) == size && !strpbrk(text, "\033\r\b"));
        /* Names are cut to fit. Figures are not, so absurd ones push a line out. */
        for (char *end; (end = strchr(text, '\n')); text = end + 1)
            REQUIRE(unicode_width(text, (size_t)(end - text)) <= 2 * PAGE_WIDTH);
    } else if (is_same_text(ending, ".jfr")) {
        uint64_t stated_size;
        REQUIRE(size > 16);
        memcpy(&stated_size, text + 8, sizeof stated_size);
        REQUIRE(__builtin_bswap64(stated_size) == size);
    }
}

/* The two that only the relay uses. */
static void check_relayed(const struct profile *profile) {
    struct sink sink;
    struct error error;
    int fd = fuzz_file("", 0);
    sink_init(&sink, fd, false);
    pprof_write_with_addresses(profile, &sink);
    REQUIRE(sink_finish(&sink, &error));
    check_stacks(fd, ".pb.gz", profile);
    sink_init(&sink, fd, false);
    otlp_write(profile, &(struct otlp_attribute){"service.name", "shop"}, 1, &sink);
    REQUIRE(sink_finish(&sink, &error));
    close(fd);
}

static void check_writing(struct profile *profile, const struct diff *diff, struct way way) {
    const char *ending = endings[way.ending % ARRAY_LENGTH(endings)];
    struct error error;
    const struct format *format = format_for_path(ending, &error);
    struct format_options options = {.row_limit = way.choice % 3};
    if (!diff) {
        REQUIRE(profile->column_count > 0);
        REQUIRE(
            format_choose_view(view_names[way.view % ARRAY_LENGTH(view_names)], &options, &error));
        /* As `report` does for a view of the heap, and for --column. */
        const char *heap_column = view_column(&options);
        int column = heap_column ? profile_find_column(profile, heap_column)
                                 : (int)(way.choice / 2 % profile->column_count);
        options.has_one_column = heap_column || way.choice >= 128;
        if (column < 0)
            return;
        if (options.has_one_column)
            profile->default_column = (uint32_t)column;
    } else if (!format_has_diff(format)) {
        return;
    }
    int fd = fuzz_file("", 0);
    REQUIRE(diff ? format_write_diff(format, diff, options, fd, &error)
                 : format_write_with(format, profile, options, fd, &error));
    check_output(fd, ending);
    if (!diff)
        check_stacks(fd, ending, profile);
    if (!diff && is_same_text(ending, ".pb.gz"))
        check_relayed(profile);
    close(fd);
}

/* Another run doubles every value. A later period of the same run need only merge. */
static void check_merging(const struct profile *profile, struct way way) {
    struct profile other, merged;
    struct error error;
    REQUIRE(profile_copy(profile, &other));
    bool is_another_run = way.choice % 2;
    if (is_another_run)
        profile_set_fact(&other, FACT_RUN, "%s", "");
    else
        other.start_unix_nanos = add_saturating(other.start_unix_nanos, other.duration_nanos);
    const struct merge_input inputs[] = {{"a", profile}, {"b", &other}};
    REQUIRE(profile_merge(inputs, ARRAY_LENGTH(inputs), &merged, &error));
    for (uint32_t i = 0; is_another_run && has_modest_values(profile) && i < merged.column_count;
         i++)
        REQUIRE(column_fingerprint(&merged, column_name(&merged, i)) ==
                2 * column_fingerprint(profile, column_name(&merged, i)));
    check_writing(&merged, NULL, way);
    profile_deinit(&merged);
    profile_deinit(&other);
}

static void filter_copy(const struct profile *profile, struct way way, struct profile *kept) {
    static const struct filter_term terms[] = {{FILTER_FOCUS, "a.*e"},     {FILTER_IGNORE, "^java"},
                                               {FILTER_THREAD, "http-*"},  {FILTER_ACTIVITY, "gc"},
                                               {FILTER_LABEL, "tenant=a"}, {FILTER_SURVIVED, "2"},
                                               {FILTER_IGNORE, "^$"}};
    struct filter_term term = terms[way.choice % ARRAY_LENGTH(terms)];
    struct filter filter = {0};
    struct error error;
    REQUIRE(profile_copy(profile, kept) && filter_add(&filter, term.kind, term.text, &error) &&
            filter_apply(&filter, kept, &error));
    filter_deinit(&filter);
}

/* What is kept and what is said to be left out make the whole. */
static void check_filtering(const struct profile *profile, struct way way) {
    struct profile kept;
    filter_copy(profile, way, &kept);
    bool adds_up = has_modest_values(profile);
    for (uint32_t i = 0; i < profile->column_count; i++)
        adds_up &= !strchr(column_name(profile, i), '='); /* Its fact has another spelling. */
    for (uint32_t i = 0; adds_up && i < profile->column_count; i++) {
        struct buffer key = {0};
        buffer_printf(&key, FACT_LEFT_OUT_PREFIX "%s", column_name(profile, i));
        uint64_t left_out = (uint64_t)profile_fact_number(&kept, buffer_string(&key), 0);
        REQUIRE(profile_fact(profile, buffer_string(&key)) ||
                total_of(&kept, i) + left_out == total_of(profile, i));
        buffer_deinit(&key);
    }
    check_writing(&kept, NULL, way);
    profile_deinit(&kept);
}

/* Nothing differs from itself. */
static void check_diff(struct profile *profile, struct way way) {
    struct profile kept;
    profile->default_column = (profile->default_column + way.view / 16) % profile->column_count;
    filter_copy(profile, way, &kept);
    bool is_with_itself = way.view & 8;
    struct diff_request request = {
        {"old", "new"}, {profile, is_with_itself ? profile : &kept}, way.view % BASIS_COUNT, NULL};
    if (way.view & 4)
        request = (struct diff_request){
            {"old", "new"}, {request.profiles[DIFF_NEW], profile}, request.basis, "tenant"};
    struct diff diff;
    struct error error;
    if (diff_init(&diff, &request, &error)) {
        size_t count;
        const struct diff_method *methods = diff_methods(&diff, &count);
        for (size_t i = 0; is_with_itself && i < count; i++)
            REQUIRE(diff_growth(&methods[i].change) == 0 && !methods[i].change.exceeds_noise);
        if (way.choice >= 128 && diff_check(&diff, 0, &error))
            REQUIRE(!is_with_itself || diff.verdict == VERDICT_WITHIN_LIMIT);
        check_writing(NULL, &diff, way);
    }
    diff_deinit(&diff);
    profile_deinit(&kept);
}

static void follow(int fd, struct way way) {
    struct profile profile;
    if (read_file(fd, &profile)) {
        if (way.step % STEP_COUNT == STEP_WRITE)
            check_writing(&profile, NULL, way);
        else if (way.step % STEP_COUNT == STEP_MERGE)
            check_merging(&profile, way);
        else if (way.step % STEP_COUNT == STEP_FILTER)
            check_filtering(&profile, way);
        else
            check_diff(&profile, way);
    }
    profile_deinit(&profile);
    close(fd);
}

static int cook(struct input *recipe, const char *ending) {
    struct profile profile;
    struct error error;
    recipe_cook(recipe, &profile);
    int fd = fuzz_file("", 0);
    REQUIRE(format_write(format_for_path(ending, &error), &profile, fd, &error));
    profile_deinit(&profile);
    return fd;
}

static void run_file(struct input *input) {
    struct way way = *(struct way *)take_bytes(input, sizeof way);
    follow(fuzz_file(input->bytes, input->size), way);
}

static void run_recipe(struct input *input) {
    struct way way = *(struct way *)take_bytes(input, sizeof way);
    follow(cook(input, ".pb.gz"), way);
}

static struct input input_of(const char *text) {
    return (struct input){(const uint8_t *)text, strlen(text)};
}

static void seed_each_way(const void *bytes, size_t size) {
    for (size_t i = 0; i < STEP_COUNT * ARRAY_LENGTH(endings); i++) {
        seed_put(&(struct way){i / ARRAY_LENGTH(endings), i, i, i * 11}, sizeof(struct way));
        seed_put(bytes, size);
        seed_save();
    }
}

static void seed_files(void) {
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        for (size_t ending = 0; ending < 2; ending++) {
            struct input input = input_of(*recipe);
            struct buffer plain = {0};
            struct error error;
            int fd = cook(&input, endings[ending]);
            seed_put_number(0, sizeof(struct way));
            seed_put_file(fd);
            seed_save();
            REQUIRE(lseek(fd, 0, SEEK_SET) == 0 && source_load(fd, &plain, &error));
            seed_each_way(plain.data, plain.size);
            buffer_deinit(&plain);
            close(fd);
        }
    }
    static const uint16_t utf16[] = u"\ufeffmain;run_[j] 7\r\n";
    seed_each_way(utf16, sizeof utf16 - sizeof *utf16);
}

/* Mutation seldom grows a number to the end of its range, where arithmetic goes wrong. */
static void seed_extremes(const char *recipe, uint64_t seed) {
    static const char *const extremes[] = {"9223372036854775807", "-9223372036854775808", "-1",
                                           "0"};
    seed_put_number(random_below(&seed, UINT32_MAX), sizeof(struct way));
    for (const char *at = recipe; *at;) {
        size_t digits = strspn(at, "0123456789"), length = MAX(digits, 1);
        const char *extreme = extremes[random_below(&seed, ARRAY_LENGTH(extremes))];
        if (digits && at > recipe + strlen("fformat=1") && random_below(&seed, 4) == 0)
            seed_put(extreme, strlen(extreme));
        else
            seed_put(at, length);
        at += length;
    }
    seed_save();
}

static void seed_recipes(void) {
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        seed_each_way(*recipe, strlen(*recipe));
        for (uint64_t seed = 0; seed < EXTREME_SEEDS; seed++)
            seed_extremes(*recipe, seed);
        for (size_t view = 0; view < ARRAY_LENGTH(view_names); view++) {
            seed_put(&(struct way){STEP_WRITE, 2 + view % 2, view, 0}, sizeof(struct way));
            seed_put(*recipe, strlen(*recipe));
            seed_save();
        }
    }
}

const struct fuzz_part fuzz_parts[] = {{run_file, seed_files}, {run_recipe, seed_recipes}, {0}};
