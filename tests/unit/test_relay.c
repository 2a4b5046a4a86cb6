#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "control/options.h"
#include "control/relay_options.h"
#include "format/otlp.h"

static bool parses(const char *text) {
    struct options options;
    struct error error;
    options_init(&options);
    bool is_good = options_parse(&options, text, &error);
    options_deinit(&options);
    return is_good;
}

static void test_options_are_checked(void **state) {
    (void)state;
    assert_true(parses("http=6060,http=localhost:1,http=[::]:65535,push=https://[::1]:4040/a/,"
                       "label=k8s.pod:a:b,service=shop/web-1,pushlabel=tenant"));
    static const char *const bad[] = {
        "http=0",
        "http=65536",
        "http=:80",
        "http=::1:80",
        "http=example.com:80",
        "push=example.com",
        "push=http://",
        "push=ftp://a",
        "push=http://a b",
        "push=http://a?key=b",
        "label=zone",
        "label=zone:",
        "label=:a",
        "label=__name__:a",
        "label=pool:a",
        "service=a{b}",
        "pushlabel=thread",
        "pushuser=a:b",
        "pushtenant=a\r\nb",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        if (parses(bad[i]))
            fail_msg("%s was taken", bad[i]);
#define THREE_KEYS "pushlabel=a,pushlabel=b,pushlabel=c,"
    assert_true(parses(THREE_KEYS THREE_KEYS));
    assert_false(parses(THREE_KEYS THREE_KEYS "pushlabel=d"));
}

static bool is_loopback(const char *text) {
    union relay_address address;
    struct error error;
    assert_true(relay_parse_address(text, &address, &error));
    return relay_address_is_loopback(&address);
}

static void test_only_loopback_is_loopback(void **state) {
    (void)state;
    assert_true(is_loopback("80") && is_loopback("127.1.2.3:80") && is_loopback("[::1]:80"));
    assert_false(is_loopback("0.0.0.0:80") || is_loopback("[::]:80") ||
                 is_loopback("128.0.0.1:80"));
}

static void test_a_partial_success_is_noticed(void **state) {
    (void)state;
    static const char rejection[] = "\x0a\x06\x12\x02no\x08\x02", warning[] = "\x0a\x04\x12\x02no";
    assert_true(otlp_response_rejects(rejection, strlen(rejection)));
    assert_false(otlp_response_rejects(warning, strlen(warning)));
    for (size_t size = 0; size < strlen(rejection); size++)
        assert_false(otlp_response_rejects(rejection, size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_options_are_checked),
        cmocka_unit_test(test_only_loopback_is_loopback),
        cmocka_unit_test(test_a_partial_success_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
