#include "relay/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void say(const char *format, ...) {
    struct error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "%s\n", line.message);
}

void say_if_new(const struct error *trouble, struct error *said) {
    if (strcmp(trouble->message, said->message) != 0)
        say("%s", trouble->message);
    *said = *trouble;
}
