#include "profiles.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "format/format.h"
#include "format/numeral.h"
#include "format/page.h"
#include "format/pprof.h"
#include "format/source.h"
#include "format/unicode.h"
#include "profile/utf8.h"

#define SEEDS 100

/* Returns a file in memory. */
static int write_file(const struct profile *profile, const char *name) {
    int fd = memfd_create(name, 0);
    struct error error;
    assert_true(format_write(format_for_path(name, &error), profile, fd, &error));
    return fd;
}

static bool read_file(int fd, struct profile *profile, struct error *error) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return format_read_path(path, profile, error);
}

static struct buffer write_text(const struct profile *profile, const char *name) {
    int fd = write_file(profile, name);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    struct buffer text = {0};
    assert_int_equal(pread(fd, buffer_extend(&text, size), size, 0), size);
    close(fd);
    return text;
}

static struct buffer write_unzipped(const struct profile *profile) {
    int fd = write_file(profile, "a.pprof");
    struct buffer bytes = {0};
    struct error error;
    lseek(fd, 0, SEEK_SET);
    assert_true(source_load(fd, &bytes, &error));
    close(fd);
    return bytes;
}

/* Reads from a block of just that size, so that the sanitizer sees any overrun. */
static bool read_bytes(const void *bytes, size_t size, struct profile *profile) {
    void *exact = memcpy(memory_allocate(size), bytes, size);
    struct error error = {{0}};
    assert_true(profile_init(profile));
    bool ok = pprof_read(exact, size, profile, &error);
    assert_int_equal(ok, error.message[0] == '\0');
    memory_free(exact);
    return ok;
}

static void assert_same_column(const struct profile *a, struct profile_column in_a,
                               const struct profile *b, struct profile_column in_b) {
    const char *type = profile_string(a, in_a.type);
    assert_string_equal(type, profile_string(b, in_b.type));
    assert_string_equal(profile_string(a, in_a.unit), profile_string(b, in_b.unit));
    assert_int_equal(column_fingerprint(a, type), column_fingerprint(b, type));
}

static void assert_survives_a_round_trip(const struct profile *profile) {
    int fd = write_file(profile, "a.pb.gz");
    struct profile read;
    struct error error;
    assert_true(read_file(fd, &read, &error));
    close(fd);
    assert_int_equal(read.column_count, profile->column_count);
    for (uint32_t i = 0; i < read.column_count; i++)
        assert_same_column(&read, read.columns[i], profile, profile->columns[i]);
    assert_same_column(&read, read.period_type, profile, profile->period_type);
    assert_int_equal(read.period, profile->period);
    /* The JSON holds the rest: times, facts, notes and the default column. */
    struct buffer expected = write_text(profile, "a.json");
    struct buffer actual = write_text(&read, "a.json");
    assert_string_equal(buffer_string(&actual), buffer_string(&expected));
    buffer_deinit(&expected);
    buffer_deinit(&actual);
    profile_deinit(&read);
}

static void write_then_read_is_the_identity(void **state) {
    (void)state;
    size_t held_before = memory_held_bytes();
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct profile profile;
        random_profile_init(&profile, seed, seed == SEEDS - 1 ? 8000 : seed * 2);
        assert_survives_a_round_trip(&profile);
        profile_deinit(&profile);
    }
    assert_int_equal(memory_held_bytes(), held_before);
}

static void a_very_deep_stack_survives(void **state) {
    (void)state;
    uint64_t seed = 3;
    struct profile profile;
    random_profile_init(&profile, seed, 0);
    uint32_t stack = 0;
    for (int depth = 1; depth <= 30000; depth++) {
        stack = profile_add_stack(&profile, stack, random_location(&profile, &seed));
        if (depth % 10000 == 0)
            *profile_values(&profile, profile_add_sample(&profile, stack, 0)) = depth;
    }
    assert_survives_a_round_trip(&profile);
    profile_deinit(&profile);
}

static void every_truncation_is_refused(void **state) {
    (void)state;
    struct profile profile;
    struct profile read;
    random_profile_init(&profile, 4, 12);
    int fd = write_file(&profile, "a.pb.gz");
    for (off_t size = lseek(fd, 0, SEEK_END) - 1; size >= 0; size--) {
        struct error error;
        assert_int_equal(ftruncate(fd, size), 0);
        assert_false(read_file(fd, &read, &error));
        assert_non_null(strstr(error.message, size ? "truncated" : "empty"));
        profile_deinit(&read);
    }
    close(fd);
    struct buffer bytes = write_unzipped(&profile);
    for (size_t size = 0; size <= bytes.size; size++) {
        assert_int_equal(read_bytes(bytes.data, size, &read), size == bytes.size);
        profile_deinit(&read);
    }
    buffer_deinit(&bytes);
    profile_deinit(&profile);
}

static void assert_fits_a_terminal(const struct profile *profile) {
    struct buffer text = write_text(profile, "a.txt");
    const char *line = buffer_string(&text);
    assert_null(strchr(line, '\x1b'));
    for (const char *end; (end = strchr(line, '\n')); line = end + 1)
        assert_in_range(unicode_width(line, (size_t)(end - line)), 0, PAGE_WIDTH);
    buffer_deinit(&text);
}

static void damage_is_refused_or_gives_a_sound_profile(void **state) {
    (void)state;
    uint64_t seed = 5;
    struct profile profile;
    random_profile_init(&profile, seed, 12);
    struct buffer bytes = write_unzipped(&profile);
    size_t accepted = 0;
    for (int round = 0; round < 600; round++) {
        uint8_t *victim = (uint8_t *)bytes.data + random_below(&seed, (uint32_t)bytes.size);
        uint8_t original = *victim;
        *victim = (uint8_t)random_below(&seed, 256);
        struct profile read;
        if (read_bytes(bytes.data, bytes.size, &read)) {
            assert_survives_a_round_trip(&read);
            accepted++;
        }
        profile_deinit(&read);
        *victim = original;
    }
    assert_in_range(accepted, 1, 599);
    buffer_deinit(&bytes);
    profile_deinit(&profile);
}

static void text_fits_and_collapsed_stacks_add_up(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile profile;
        random_profile_init(&profile, seed, 100);
        /* Only subtraction gives negative values, and then a share can be of any width. */
        int64_t left = 0;
        for (uint32_t id = 0; id < profile_sample_count(&profile); id++) {
            int64_t *values = profile_values(&profile, id);
            for (uint32_t i = 0; i < profile.column_count; i++)
                values[i] = llabs(values[i]);
            left += values[profile.default_column];
        }
        assert_fits_a_terminal(&profile);
        struct buffer text = write_text(&profile, "a.collapsed");
        struct interner stacks = {0};
        const char *line = buffer_string(&text);
        for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
            const char *space = memrchr(line, ' ', (size_t)(end - line));
            uint32_t next_id = interner_count(&stacks);
            assert_int_equal(interner_add(&stacks, line, (size_t)(space - line)), next_id);
            left -= strtoll(space, NULL, 10);
        }
        assert_int_equal(left, 0);
        interner_deinit(&stacks);
        buffer_deinit(&text);
        profile_deinit(&profile);
    }
}

/* The peak only ever rises, so a block of its size first lifts what is held up to it. */
static void collapsing_takes_little_memory(void **state) {
    (void)state;
    struct profile profile;
    random_profile_init(&profile, 7, 50000);
    void *ballast = memory_allocate(memory_peak_bytes());
    size_t peak_before = memory_peak_bytes();
    close(write_file(&profile, "a.collapsed"));
    assert_in_range(memory_peak_bytes() - peak_before, 1, 128 * KIB);
    memory_free(ballast);
    profile_deinit(&profile);
}

static void every_format_tells_of_a_full_disk(void **state) {
    (void)state;
    static const char *const names[] = {"a.pb.gz", "a.collapsed", "a.txt",
                                        "a.json",  "a.html",      "a.jfr"};
    struct profile profile;
    random_profile_init(&profile, 6, 1000);
    int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        struct error error;
        assert_false(format_write(format_for_path(names[i], &error), &profile, fd, &error));
        assert_string_equal(error.message, "cannot write: No space left on device");
    }
    close(fd);
    profile_deinit(&profile);
}

static void numerals_round_across_their_units(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *unit, *expected;
    } cases[] = {
        {0, "bytes", "0 B"},           {999, "bytes", "999 B"},
        {1000, "bytes", "0.98 KiB"},   {524288, "bytes", "512 KiB"},
        {10238, "bytes", "10.0 KiB"},  {-1572864, "bytes", "-1.50 MiB"},
        {9.3e18, "bytes", "8.07 EiB"}, {999600, "count", "1.00M"},
        {12, "widgets", "12"},         {59.99e9, "nanoseconds", "1.00 min"},
        {0.25, "count", "0.25"},       {3.6e15, "nanoseconds", "1000 h"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(numeral_scaled(cases[i].value, cases[i].unit, NUMERAL_DIGITS).text,
                            cases[i].expected);
    assert_string_equal(numeral_count(-123456).text, "-123,456");
    assert_string_equal(numeral_count(INT64_MAX).text, "9,223,372,036,854,775,807");
    assert_string_equal(numeral_percent(0.1234, true).text, "12.3%");
    assert_string_equal(numeral_percent(0.9999, true).text, "100%");
    assert_string_equal(numeral_percent(1e-9, false).text, "<0.1%");
}

static void unicode_is_repaired_and_disarmed(void **state) {
    (void)state;
    static const char broken[] = "a\0é\xc0\x80\xf0\x9f";
    struct buffer text = {0};
    utf8_append_valid(&text, broken, sizeof broken - 1);
    assert_string_equal(buffer_string(&text), "a\ufffdé\ufffd\ufffd\ufffd\ufffd");
    text.size = 0;
    unicode_append_harmless(&text, "\x1b[0m\r\x7f\xc2\x9b\u2028\xff🙂");
    assert_string_equal(buffer_string(&text), "\\x1b[0m\\x0d\\x7f\\u009b\\u2028\\xff🙂");
    buffer_deinit(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(write_then_read_is_the_identity),
        cmocka_unit_test(a_very_deep_stack_survives),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(damage_is_refused_or_gives_a_sound_profile),
        cmocka_unit_test(text_fits_and_collapsed_stacks_add_up),
        cmocka_unit_test(collapsing_takes_little_memory),
        cmocka_unit_test(every_format_tells_of_a_full_disk),
        cmocka_unit_test(numerals_round_across_their_units),
        cmocka_unit_test(unicode_is_repaired_and_disarmed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
