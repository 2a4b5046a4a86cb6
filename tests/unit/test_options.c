#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "control/option_value.h"

static struct options parsed(const char *text) {
    struct options options;
    struct error error;
    options_init(&options);
    if (!options_parse(&options, text, &error))
        fail_msg("%s: %s", text, error.message);
    return options;
}

static void test_defaults(void **state) {
    (void)state;
    struct options options = parsed(NULL);
    assert_int_equal(options.alloc, ALLOC_AUTO);
    assert_int_equal(options.alloc_interval_bytes, 512 * KIB);
    assert_int_equal(options.files.size, 0);
    assert_int_equal(options.file_mode, 0600);
    assert_int_equal(options.flush_nanos, 60 * NANOS_PER_SECOND);
    assert_int_equal(options.memory_bytes, 32 * MIB);
    assert_int_equal(options.depth, 2048);
    assert_int_equal(options.stacks, STACKS_FAST);
    assert_int_equal(options.onerror, ONERROR_EXIT);
    assert_null(options.main_pattern);

    struct error error;
    for (const struct option_row *row = option_table; row->name; row++)
        assert_true(!row->initial || option_value_parse(row, row->initial, &options, &error));
    options_deinit(&options);
}

static void test_values_reach_their_fields(void **state) {
    (void)state;
    struct options options = parsed("alloc=all,flush=off,depth=7,mode=0640,stacks=verify,"
                                    "file=a\\,b\\\\,file=c=d\\e,main=x,main=y");
    assert_int_equal(options.alloc, ALLOC_ALL);
    assert_int_equal(options.alloc_interval_bytes, 0);
    assert_int_equal(options.flush_nanos, 0);
    assert_int_equal(options.depth, 7);
    assert_int_equal(options.file_mode, 0640);
    assert_int_equal(options.stacks, STACKS_VERIFY);
    assert_int_equal(BUFFER_COUNT(&options.files, char *), 2);
    assert_string_equal(BUFFER_ITEMS(&options.files, char *)[0], "a,b\\");
    assert_string_equal(BUFFER_ITEMS(&options.files, char *)[1], "c=d\\e");
    assert_string_equal(options.main_pattern, "y");
    options_deinit(&options);
    assert_int_equal(memory_held_bytes(), 0);
}

static void test_spellings_of_one_value(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"alloc=65536", "alloc=64k"},
        {"alloc=64KiB", "alloc=64k"},
        {"alloc=64B", "alloc=64"},
        {"alloc=512k", "alloc=512k"},
        {"alloc=1.5M", "alloc=1536k"},
        {"alloc=1024mb", "alloc=1g"},
        {"alloc=1k,alloc=AUTO", ""},
        {"alloc=Off", "alloc=off"},
        {"flush=0.5S", "flush=500ms"},
        {"flush=120min", "flush=2h"},
        {"flush=1m", ""},
        {",depth=1,, memory=4m,", "memory=4m,depth=1"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct options options = parsed(cases[i][0]);
        struct buffer text = {0};
        options_serialize(&options, &text);
        assert_string_equal(buffer_string(&text), cases[i][1]);
        buffer_deinit(&text);
        options_deinit(&options);
    }
}

static void test_mistakes_get_advice(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"aloc=1m", "did you mean 'alloc'?"},
        {"ALLOC=1m", "did you mean 'alloc'?"},
        {"--alloc=1m", "did you mean 'alloc'?"},
        {"flie=a", "did you mean 'file'?"},
        {"filename=a", "did you mean 'file'?"},
        {"zebra", "the options are alloc, budget, live, cpu,"},
        {"stacks=fats", "did you mean 'fast'?"},
        {"stacks=1", "expected fast|jvmti|verify"},
        {"alloc", "write alloc=SIZE"},
        {"file=", "write file=PATH"},
        {"alloc=0", "64 to 1g"},
        {"alloc=63", "64 to 1g"},
        {"alloc=1073741825", "64 to 1g"},
        {"alloc=-1", "64 to 1g"},
        {"alloc=100.5", "64 to 1g"},
        {"alloc=.k", "64 to 1g"},
        {"alloc=18446744073709552640", "64 to 1g"}, /* 1k after wrapping */
        {"alloc=17179869185g", "64 to 1g"},         /* 1g after wrapping */
        {"flush=60", "with ms, s, m, h or d"},
        {"memory=4095k", "4m to 64g"},
        {"depth=0", "1 to 8192"},
        {"depth=8193", "1 to 8192"},
        {"mode=4755", "such as 640"},
        {"mode=68", "such as 640"},
        {"event=alloc", "write alloc=SIZE"},
        {"jstackdepth=9", "write depth=N"},
        {"a\nb=1", "'a?b'"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct options options = parsed(NULL);
        struct error error;
        assert_false(options_parse(&options, cases[i][0], &error));
        if (!strstr(error.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error.message);
        options_deinit(&options);
    }
}

static void test_good_options_apply_after_a_bad_one(void **state) {
    (void)state;
    struct options options = parsed(NULL);
    struct error error;
    assert_false(options_parse(&options, "depth=0,zebra,onerror=continue", &error));
    assert_non_null(strstr(error.message, "for depth"));
    assert_int_equal(options.depth, 2048);
    assert_int_equal(options.onerror, ONERROR_CONTINUE);
    options_deinit(&options);
}

static void test_any_text_survives_serialising(void **state) {
    (void)state;
    static const char alphabet[] = ",\\= a'\"%\n";
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        char value[9] = "";
        for (int i = rand_r(&seed) % 8; i >= 0; i--)
            value[i] = alphabet[(size_t)rand_r(&seed) % strlen(alphabet)];
        struct options options = parsed("depth=3");
        struct error error;
        assert_true(options_set(&options, "file", value, &error));
        struct buffer text = {0};
        options_serialize(&options, &text);

        struct options copy = parsed(buffer_string(&text));
        assert_int_equal(BUFFER_COUNT(&copy.files, char *), 1);
        assert_string_equal(BUFFER_ITEMS(&copy.files, char *)[0], value);
        assert_int_equal(copy.depth, 3);
        buffer_deinit(&text);
        options_deinit(&copy);
        options_deinit(&options);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_values_reach_their_fields),
        cmocka_unit_test(test_spellings_of_one_value),
        cmocka_unit_test(test_mistakes_get_advice),
        cmocka_unit_test(test_good_options_apply_after_a_bad_one),
        cmocka_unit_test(test_any_text_survives_serialising),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
