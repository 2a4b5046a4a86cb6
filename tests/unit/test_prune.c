#include <fcntl.h>
#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "control/file_pattern.h"
#include "os/file.h"
#include "os/prune.h"
#include "os/seal.h"
#include "scratch.h"

#define KEY 7

/* It has 100 bytes, and was written in the second of its number. */
static void make_file(int number, uint64_t key) {
    char name[16];
    snprintf(name, sizeof name, "%04d", number);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(fd, 100), 0);
    assert_int_equal(futimens(fd, (struct timespec[]){{number, 0}, {number, 0}}), 0);
    assert_true(seal_apply(fd, key));
    close(fd);
}

static void test_a_backlog_goes_oldest_first(void **state) {
    (void)state;
    for (int i = 0; i < 1000; i++)
        make_file(i * 617 % 1000, KEY);
    make_file(1000, KEY + 1);
    prune_folder("./", "*", KEY, (struct prune_limits){.file_count = 100});
    assert_int_equal(count_files("09??"), 100);
    assert_int_equal(count_files("0???"), 100);
    prune_folder("./", "*", KEY, (struct prune_limits){.bytes = 1099});
    assert_int_equal(count_files("099?"), 10);
    assert_int_equal(count_files("0???"), 10);
    prune_folder("./", "*", KEY, (struct prune_limits){.age_nanos = NANOS_PER_SECOND});
    assert_int_equal(count_files("0???"), 0);
    assert_int_equal(count_files("1000"), 1);
}

static bool begin_draft(struct file_draft *draft) {
    return file_draft_open(draft, "a.txt", 0600, &error) && write(draft->fd, "x", 1) == 1;
}

static void test_only_the_drafts_of_the_dead_go(void **state) {
    (void)state;
    struct file_draft draft;
    pid_t child = fork();
    if (child == 0)
        _exit(!begin_draft(&draft));
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(begin_draft(&draft));
    assert_int_equal(count_files(".jtally-*"), 2);
    prune_folder("./", "a.txt", KEY, (struct prune_limits){.file_count = 1});
    assert_int_equal(count_files(".jtally-*"), 1);
    assert_true(file_draft_publish(&draft, FILE_REPLACE, &error));
}

static void test_the_names_of_a_pattern(void **state) {
    (void)state;
    static const struct {
        const char *pattern, *name;
        bool matches;
    } cases[] = {
        {"logs/jtally-%h-%p-%t.pb.gz", "jtally-web-7f-12-20250131-235959.pb.gz", true},
        {"logs/jtally-%h-%p-%t.pb.gz", "jtally-web-12-yesterday.pb.gz", false},
        {"app.pb.gz", "app.20250131-235959-12.20250201-000000-2.pb.gz", true},
        {"app.pb.gz", "app-keep.pb.gz", false},
        {"app.pb.gz", "app.txt", false},
        {"a*[%%]+(x)\\.txt", "a*[%]+(x)\\.txt", true},
        {"a*.txt", "ab.txt", false},
        {"%{PRUNE_TEST}.txt", "%p?.txt", true},
        {"%{PRUNE_TEST}.txt", "1x.txt", false},
    };
    setenv("PRUNE_TEST", "folder/%p?", 1);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct buffer names = {0};
        assert_true(file_pattern_append_glob(cases[i].pattern, &names, &error));
        if ((fnmatch(buffer_string(&names), cases[i].name, FNM_EXTMATCH) == 0) != cases[i].matches)
            fail_msg("%s and %s", cases[i].pattern, cases[i].name);
        buffer_deinit(&names);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_backlog_goes_oldest_first, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_only_the_drafts_of_the_dead_go, enter_folder,
                                        leave_folder),
        cmocka_unit_test(test_the_names_of_a_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
