#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define OUT_OF_MEMORY "out of memory"

__attribute__((format(printf, 3, 0))) static void compose(struct error *error, const char *cause,
                                                          const char *format, va_list arguments) {
    vsnprintf(error->message, sizeof error->message, format, arguments);
    if (cause) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, ": %s", cause);
    }
}

bool error_set(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...) {
    char description[128];
    const char *cause = strerror_r(errno, description, sizeof description);
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause, format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...) {
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause.message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_out_of_memory(struct error *error) {
    return error_set(error, OUT_OF_MEMORY);
}

bool error_is_out_of_memory(const struct error *error) {
    size_t length = strlen(error->message);
    return length >= strlen(OUT_OF_MEMORY) &&
           strcmp(error->message + length - strlen(OUT_OF_MEMORY), OUT_OF_MEMORY) == 0;
}
