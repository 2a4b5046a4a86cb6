#include "relay/secret.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "os/process.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define WHITE_SPACE " \t\r\n"

static bool take(struct secret *secret, const char *text, struct error *error) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    while (length > 0 && strchr(WHITE_SPACE, text[length - 1]))
        length--;
    if (length > SECRET_MAX_BYTES)
        return error_set(error, "the secret is over %d bytes", SECRET_MAX_BYTES);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ')
            return error_set(error, "the secret must be one line of text");
    memcpy(secret->text, text, length);
    return true;
}

bool secret_read(struct secret *secret, const char *path, const char *variable,
                 struct error *error) {
    *secret = (struct secret){{0}};
    if (!path) {
        const char *text = getenv(variable);
        return !text || take(secret, text, error) || error_prefix(error, "%s", variable);
    }
    struct buffer content = {0};
    errno = EINVAL; /* for what is no regular file */
    bool is_read =
        (process_read_file(AT_FDCWD, path, &content) || error_set_errno(error, "cannot read it")) &&
        take(secret, buffer_string(&content), error) &&
        (secret->text[0] || error_set(error, "it is empty"));
    buffer_deinit(&content);
    /* Not by its path, which may be the secret itself, given by mistake. */
    return is_read || error_prefix(error, "the secret's file");
}

bool secret_matches(const struct secret *secret, const char *guess) {
    size_t length = strnlen(guess, SECRET_MAX_BYTES + 1);
    if (length > SECRET_MAX_BYTES)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i <= length; i++)
        difference |= (unsigned char)(secret->text[i] ^ guess[i]);
    return difference == 0;
}
