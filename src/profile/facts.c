#include "profile/facts.h"

#include <stdlib.h>
#include <string.h>

int64_t profile_fact_number(const struct profile *profile, const char *key, int64_t fallback) {
    const char *text = profile_fact(profile, key);
    if (!text)
        return fallback;
    char *end;
    int64_t number = strtoll(text, &end, 10);
    return end == text || *end ? fallback : number;
}

const char *profile_fact_or_empty(const struct profile *profile, const char *key) {
    const char *value = profile_fact(profile, key);
    return value ? value : "";
}

size_t fact_list_take(const char **list) {
    const char *separator = strstr(*list, FACT_LIST_SEPARATOR);
    size_t length = separator ? (size_t)(separator - *list) : strlen(*list);
    *list += length + (separator ? strlen(FACT_LIST_SEPARATOR) : 0);
    return length;
}
