#include "cli/target_launch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/path.h"

#define ATTACH_FLAG "DisableAttachMechanism"

/* HotSpot's layout, in the machine's byte order. A counter's name follows its header. */
struct counter_header {
    int32_t length, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    int32_t data_offset;
};

/* Takes an O_PATH descriptor, and closes it. The process chose the path, and merely opening a
 * device can do harm, so only a regular file is opened, and with the process's own rights. */
static void read_chosen(const struct process *process, int fd, struct buffer *content) {
    if (fd < 0)
        return;
    char name[32];
    struct stat status;
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    if (!process_borrow_user(process) || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !process_read_file(AT_FDCWD, name, content))
        content->size = 0;
    process_return_user();
    close(fd);
}

/* The file that it has mapped is its own, where one that merely has its pid may be stale. */
static void read_counters(const struct process *process, struct buffer *counters) {
    struct buffer maps = {0};
    const char *line = process_read(process, "maps", &maps) ? buffer_string(&maps) : "";
    char own[16];
    snprintf(own, sizeof own, "%d", process->own_pid);
    while (!counters->size && (line = strstr(line, "/tmp/hsperfdata_"))) {
        char path[PATH_MAX];
        size_t length = strcspn(line, "\n");
        snprintf(path, sizeof path, "%.*s", (int)length, line);
        if (strcmp(path_name(path), own) == 0)
            read_chosen(process, process_open_inside(process, path, O_PATH), counters);
        line += length;
    }
    buffer_deinit(&maps);
}

/* "" when absent. */
static const char *find_text_counter(struct buffer *counters, const char *name) {
    const char *start = buffer_string(counters);
    const char *found = memmem(start, counters->size, name, strlen(name) + 1);
    struct counter_header header;
    if (!found || (size_t)(found - start) < sizeof header)
        return "";
    size_t offset = (size_t)(found - start) - sizeof header;
    memcpy(&header, start + offset, sizeof header);
    offset += (uint32_t)header.data_offset;
    return header.name_offset == sizeof header && offset < counters->size ? start + offset : "";
}

/* Steps through a run of texts, each with its terminator, from NULL to NULL. */
static const char *next_word(struct buffer *words, const char *word) {
    const char *start = buffer_string(words);
    size_t offset = word ? (size_t)(word - start) + strlen(word) + 1 : 0;
    return offset < words->size ? start + offset : NULL;
}

static bool takes_next_word(const char *option) {
    static const char *const options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--add-modules",
                                          "--upgrade-module-path",
                                          "--limit-modules",
                                          "--add-exports",
                                          "--add-opens",
                                          "--add-reads",
                                          "--patch-module",
                                          "--source",
                                          "--enable-native-access"};
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
        if (strcmp(option, options[i]) == 0)
            return true;
    return false;
}

/* NULL for another launcher than `java`, and when a file of arguments may hold the answer. */
static const char *find_main_argument(struct buffer *words) {
    const char *word = next_word(words, NULL);
    if (!word || strcmp(path_name(word), "java") != 0)
        return NULL;
    while ((word = next_word(words, word)) && word[0] == '-')
        if (takes_next_word(word) && !(word = next_word(words, word)))
            return NULL;
    return word && word[0] != '@' ? word : NULL;
}

void launch_read_main(const struct process *process, char *name, size_t size) {
    struct buffer words = {0}, counters = {0};
    char main[PATH_MAX];
    const char *found =
        process_read(process, "cmdline", &words) ? find_main_argument(&words) : NULL;
    if (!found)
        read_counters(process, &counters);
    const char *command = found ? found : find_text_counter(&counters, "sun.rt.javaCommand");
    size_t length = found ? strlen(command) : strcspn(command, " ");
    snprintf(main, sizeof main, "%.*s", (int)length, command);
    bool is_jar = strlen(main) > 4 && strcmp(main + strlen(main) - 4, ".jar") == 0;
    snprintf(name, size, "%.*s", (int)size - 1, is_jar ? path_name(main) : main);
    buffer_deinit(&words);
    buffer_deinit(&counters);
}

static bool has_flag(const struct buffer *text) {
    return text->size && memmem(text->data, text->size, "+" ATTACH_FLAG, strlen("+" ATTACH_FLAG));
}

static bool names_file_with_flag(const struct process *process, const char *word) {
    static const char *const prefixes[] = {"@", "-XX:VMOptionsFile=", "-XX:Flags="};
    struct buffer content = {0}, entry = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
        if (strncmp(word, prefixes[i], strlen(prefixes[i])) != 0)
            continue;
        const char *path = word + strlen(prefixes[i]);
        buffer_printf(&entry, "cwd/%s", path);
        int fd = path[0] == '/' ? process_open_inside(process, path, O_PATH)
                                : process_open(process, buffer_string(&entry), O_PATH);
        read_chosen(process, fd, &content);
    }
    bool has_it = has_flag(&content);
    buffer_deinit(&content);
    buffer_deinit(&entry);
    return has_it;
}

bool launch_forbids_attach(const struct process *process) {
    struct buffer counters = {0}, words = {0};
    read_counters(process, &counters);
    char can_attach = find_text_counter(&counters, "sun.rt.jvmCapabilities")[0];
    bool forbids = can_attach == '0';
    if (!can_attach) {
        forbids = !process_read(process, "cmdline", &words);
        for (const char *word = NULL; !forbids && (word = next_word(&words, word));)
            forbids = names_file_with_flag(process, word);
        forbids = forbids || !process_read(process, "environ", &words) || has_flag(&words);
    }
    buffer_deinit(&counters);
    buffer_deinit(&words);
    return forbids;
}
