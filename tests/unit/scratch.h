/* A working folder for each test. */
#pragma once

#include <glob.h>
#include <unistd.h>

#include "control/owner.h"

/* An owner's folder is as good a scratch folder as any, and cleans up after itself. */
static struct owner owner;
static struct error error;

static int enter_folder(void **state) {
    (void)state;
    return owner_init(&owner, &error) ? chdir(buffer_string(&owner.folder)) : -1;
}

static int leave_folder(void **state) {
    (void)state;
    owner_deinit(&owner);
    return chdir("/");
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}
