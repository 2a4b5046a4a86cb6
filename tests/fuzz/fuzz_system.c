/* What the kernel and other processes tell: control groups, /proc, a JVM's published counters, the
 * logs of `jtally run`, and the answer to a push. The __wrap_ functions serve every file from the
 * input. */
#include "fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/target_launch.h"
#include "control/owner.h"
#include "format/otlp.h"
#include "os/cgroup.h"
#include "os/path.h"

#define MAX_FILES 8
#define FILE_END '\f'
#define PID 7

int __real_open(const char *path, int flags, int mode);
int __wrap_open(const char *path, int flags, int mode);
int __wrap_openat(int folder, const char *path, int flags, int mode);
int __wrap_process_open_inside(const struct process *process, const char *path, int flags);

/* Each answers for its name in any folder. */
static struct served_file {
    const char *name;
    struct input content;
} files[MAX_FILES];
static size_t file_count;

int __wrap_open(const char *path, int flags, int mode) {
    if (file_count == 0 || strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0)
        return __real_open(path, flags, mode);
    for (size_t i = 0; i < file_count; i++)
        if (is_same_text(path_name(path), files[i].name))
            return fuzz_file(files[i].content.bytes, files[i].content.size);
    errno = ENOENT;
    return -1;
}

int __wrap_openat(int folder, const char *path, int flags, int mode) {
    (void)folder;
    return __wrap_open(path, flags, mode);
}

int __wrap_process_open_inside(const struct process *process, const char *path, int flags) {
    (void)process;
    return __wrap_open(path, flags, 0);
}

static void serve(struct input *input, const char *const *names, size_t count) {
    for (file_count = 0; file_count < count; file_count++) {
        const uint8_t *start = input->bytes;
        const uint8_t *end = memchr(start, FILE_END, input->size);
        files[file_count] = (struct served_file){
            names[file_count], {start, end ? (size_t)(end - start) : input->size}};
        take_until(input, FILE_END);
    }
}

static void run_cgroup(struct input *input) {
    static const char *const names[] = {"cgroup",  "mountinfo",        "cpu.stat",
                                        "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
    serve(input, names, ARRAY_LENGTH(names));
    struct cgroup_cpu cpu;
    if (cgroup_read_cpu("", &cpu))
        REQUIRE(cpu.limit_millicores > 0 && cpu.throttled_nanos >= 0);
    else
        REQUIRE(memcmp(&cpu, &(struct cgroup_cpu){0}, sizeof cpu) == 0);
    file_count = 0;
}

static void seed_cgroup(void) {
    seed_put_text("0::/\n\f1 1 0:1 / /c rw - cgroup2 none rw\n"
                  "\fthrottled_usec 9223372036854775807\n\f9223372036854775807 1\n");
    seed_save();
    seed_put_text("0::/pods/a b\n\f30 20 0:26 /pods /sys/fs/c\\040g rw shared:4 - cgroup2 none rw\n"
                  "\fnr_periods 100\nnr_throttled 18\nthrottled_usec 1200000\n\f150000 100000\n");
    seed_save();
    seed_put_text("4:cpu,cpuacct:/../a\n\f31 20 0:27 /.. /sys/cpu rw - cgroup none rw,cpu\n"
                  "\fthrottled_time 5\n\f\f50000\n\f100000\n");
    seed_save();
}

/* Whatever the process has put in its name, the numbers are the kernel's. */
static void check_status(struct input *input) {
    uint32_t uid = take_number(input, sizeof uid);
    uint64_t caught = take_number(input, sizeof caught);
    const char *name = take_until(input, '\n'); /* The kernel escapes a line break. */
    char status[256];
    int size = snprintf(status, sizeof status,
                        "Name:\t%.15s\nState:\tS (sleeping)\nTgid:\t%d\nUid:\t0\t%u\t0\t0\n"
                        "Gid:\t0\t5\t0\t0\nNSpid:\t%d\t1\nThreads:\t9\nSigCgt:\t%016" PRIx64 "\n",
                        name, PID, uid, PID, caught);
    files[0] = (struct served_file){"7", {0}};
    files[1] = (struct served_file){"status", {(const uint8_t *)status, (size_t)size}};
    file_count = 2;
    struct process process;
    struct error error;
    REQUIRE(process_init(&process, PID, &error));
    REQUIRE(process.uid == uid && process.gid == 5 && process.caught_signals == caught);
    REQUIRE(process.own_pid == 1 && process.state == 'S' && process.thread_count == 9);
    process_deinit(&process);
}

static void run_process(struct input *input) {
    static const char *const names[] = {"status", "cmdline", "environ", "maps", "flags", "7"};
    check_status(input);
    serve(input, names, ARRAY_LENGTH(names));
    struct process process;
    struct error error;
    if (process_init(&process, PID, &error)) {
        REQUIRE(strlen(process.name) < sizeof process.name && process.own_pid != 0);
        process.uid = geteuid();
        process.gid = getegid();
        char main_name[24];
        launch_read_main(&process, main_name, sizeof main_name);
        REQUIRE(strlen(main_name) < sizeof main_name);
        REQUIRE(launch_forbids_attach(&process) == launch_forbids_attach(&process));
        process_deinit(&process);
    }
    file_count = 0;
}

static void seed_counter(const char *name, const char *value) {
    const int32_t header_bytes = 20, data_offset = header_bytes + (int32_t)strlen(name) + 1;
    const int32_t header[] = {data_offset + (int32_t)strlen(value) + 1, header_bytes, 0, 'B',
                              data_offset};
    seed_put(header, sizeof header);
    seed_put_text(name);
    seed_put_text(value);
}

static void seed_process(void) {
    static const char words[] = "0123456789abjava\n"
                                "Name:\tjava\nState:\tS\nTgid:\t7\nUid:\t1\t1\nNSpid:\t7\n\f"
                                "/bin/java\0-cp\0a.jar\0-XX:Flags=/flags\0@flags\0Main\0\fA=b\0\f"
                                "7f00-7f08 rw-s 0 08:01 9 /tmp/hsperfdata_me/7\n\f"
                                "-XX:+DisableAttachMechanism\f";
    for (int has_counters = 0; has_counters < 2; has_counters++) {
        seed_put(words, sizeof words);
        if (has_counters) {
            seed_counter("sun.rt.javaCommand", "/opt/app.jar --port 1");
            seed_counter("sun.rt.jvmCapabilities", "1100");
        }
        seed_save();
    }
}

/* Only whole entries count, however the writer died. */
static void run_member_log(struct input *input) {
    files[0] = (struct served_file){"1", *input};
    file_count = 1;
    struct owner owner = {.lock_fd = -1};
    struct member member;
    REQUIRE(owner_read_member(&owner, 1, &member));
    REQUIRE(member.files.size <= input->size);
    REQUIRE(!member.files.size || BUFFER_ITEMS(&member.files, char)[member.files.size - 1] == 0);
    member_deinit(&member);
    file_count = 0;
}

static void seed_member_log(void) {
    struct membership membership = {1, fuzz_file("", 0)};
    membership_log_file(&membership, "/tmp/a.pb.gz");
    membership_log_finish(&membership);
    seed_put_file(membership.fd);
    seed_save();
    membership_deinit(&membership);
}

/* OTLP counts rejected profiles in field 1 of field 1, which takes four bytes at least. */
static void run_answer(struct input *input) {
    uint8_t count = take_number(input, 1) % 128;
    const uint8_t answer[] = {1 << 3 | 2, 2, 1 << 3, count};
    REQUIRE(otlp_response_rejects(answer, sizeof answer) == (count > 0));
    size_t size = input->size;
    REQUIRE(!otlp_response_rejects(take_bytes(input, size), size) || size >= sizeof answer);
}

static void seed_answer(void) {
    seed_put_text("\1\12\5\22\1x\10\3");
    seed_save();
}

const struct fuzz_part fuzz_parts[] = {{run_cgroup, seed_cgroup},
                                       {run_process, seed_process},
                                       {run_member_log, seed_member_log},
                                       {run_answer, seed_answer},
                                       {0}};
