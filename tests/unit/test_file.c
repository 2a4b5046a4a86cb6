#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "os/file.h"
#include "scratch.h"

static off_t size_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

/* Every file is dated 1970-01-02. */
static struct file_identity publish(const char *path, off_t size, enum file_precedent precedent) {
    struct file_draft draft;
    assert_true(file_draft_open(&draft, path, 0600, &error));
    assert_int_equal(fcntl(draft.fd, F_GETFD), FD_CLOEXEC);
    assert_int_equal(ftruncate(draft.fd, size), 0);
    assert_int_equal(futimens(draft.fd, (struct timespec[]){{86400, 0}, {86400, 0}}), 0);
    assert_true(file_draft_publish(&draft, precedent, &error));
    return draft.identity;
}

static void test_earlier_files_are_all_kept(void **state) {
    (void)state;
    for (off_t size = 1; size <= 3; size++)
        publish("a.b.pb.gz", size, FILE_SET_ASIDE);
    assert_int_equal(size_of("a.b.19700102-000000.pb.gz"), 1);
    assert_int_equal(size_of("a.b.19700102-000000-2.pb.gz"), 2);
    assert_int_equal(size_of("a.b.pb.gz"), 3);
}

static void test_replacing_leaves_one_file(void **state) {
    (void)state;
    struct file_identity first = publish("a.txt", 1, FILE_REPLACE);
    assert_false(file_was_displaced("a.txt", first));
    publish("a.txt", 2, FILE_REPLACE);
    assert_true(file_was_displaced("a.txt", first));
    assert_int_equal(size_of("a.txt"), 2);
    assert_int_equal(count_files("a*"), 1);
}

static void test_failure_leaves_no_draft(void **state) {
    (void)state;
    struct file_draft draft;
    assert_true(file_draft_open(&draft, "a.txt", 0600, &error));
    assert_int_equal(count_files(".jtally*"), 1);
    assert_int_equal(mkdir("a.txt", 0700), 0);
    assert_false(file_draft_publish(&draft, FILE_REPLACE, &error));
    assert_non_null(strstr(error.message, "cannot write a.txt"));
    assert_int_equal(rmdir("a.txt"), 0);
    assert_true(file_check_writable("a.txt", &error));
    assert_int_equal(count_files(".jtally*") + count_files("a*"), 0);
}

static void test_members_follow_their_owner(void **state) {
    (void)state;
    struct options options = {0};
    assert_true(owner_is_present(&options));
    options.owner_folder = owner.folder.data;
    assert_true(owner_is_present(&options));

    struct membership first, second;
    assert_true(membership_init(&first, options.owner_folder, &error));
    assert_true(membership_init(&second, options.owner_folder, &error));
    membership_log_file(&second, "a\nb");
    membership_log_finish(&second);
    membership_deinit(&first);

    struct member member;
    assert_true(owner_read_member(&owner, 1, &member));
    assert_false(member.is_alive || member.has_finished || member.files.size);
    member_deinit(&member);
    assert_true(owner_read_member(&owner, 2, &member));
    assert_true(member.is_alive && member.has_finished);
    assert_int_equal(member.pid, getpid());
    assert_string_equal(member.files.data, "a\nb");
    member_deinit(&member);
    assert_false(owner_read_member(&owner, 3, &member));

    owner_leave(&owner);
    assert_false(owner_is_present(&options));
    membership_deinit(&second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_earlier_files_are_all_kept, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_replacing_leaves_one_file, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(test_failure_leaves_no_draft, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(test_members_follow_their_owner, enter_folder,
                                        leave_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
