#include "control/quantity.h"

#include <inttypes.h>
#include <string.h>

#include "control/spelling.h"

#define DIGITS "0123456789"
#define MAX_FRACTION_DIGITS 18

/* Of the names for one factor, the first is the one printed. */
const struct unit size_units[] = {
    {"", 1},     {"b", 1},     {"k", KIB}, {"kb", KIB}, {"kib", KIB}, {"m", MIB},
    {"mb", MIB}, {"mib", MIB}, {"g", GIB}, {"gb", GIB}, {"gib", GIB}, {NULL, 0},
};

const struct unit time_units[] = {
    {"ns", 1},
    {"us", 1000},
    {"ms", NANOS_PER_MILLI},
    {"s", NANOS_PER_SECOND},
    {"m", 60 * NANOS_PER_SECOND},
    {"min", 60 * NANOS_PER_SECOND},
    {"h", 3600 * NANOS_PER_SECOND},
    {"d", 86400 * NANOS_PER_SECOND},
    {NULL, 0},
};

const struct unit count_units[] = {{"", 1}, {NULL, 0}};
const struct unit percent_units[] = {{"", 10000}, {"%", 10000}, {NULL, 0}};

static uint64_t saturate(__uint128_t value) {
    return value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

static uint64_t read_digits(const char *digits, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = saturate((__uint128_t)value * 10 + (uint64_t)(digits[i] - '0'));
    return value;
}

bool quantity_parse(const char *text, const struct unit *units, uint64_t *value) {
    size_t whole_digits = strspn(text, DIGITS);
    const char *fraction = text + whole_digits + (text[whole_digits] == '.');
    size_t fraction_digits = strspn(fraction, DIGITS);

    const struct unit *unit = units;
    while (unit->name && !spelling_equals_folded(fraction + fraction_digits, unit->name))
        unit++;
    if (!unit->name || whole_digits + fraction_digits == 0 ||
        (fraction_digits && unit->factor == 1))
        return false;

    fraction_digits = MIN(fraction_digits, MAX_FRACTION_DIGITS);
    __uint128_t part = (__uint128_t)read_digits(fraction, fraction_digits) * unit->factor;
    for (size_t i = 0; i < fraction_digits; i++)
        part /= 10;
    *value = saturate((__uint128_t)read_digits(text, whole_digits) * unit->factor + part);
    return true;
}

void quantity_print(uint64_t value, const struct unit *units, struct buffer *text) {
    const struct unit *best = units;
    for (const struct unit *unit = units; unit->name; unit++)
        if (unit->factor > best->factor && value % unit->factor == 0)
            best = unit;
    buffer_printf(text, "%" PRIu64, value / best->factor);
    if (value % best->factor)
        buffer_append_string(text, ".");
    /* Only a percentage has a rest, and its factor is a power of ten. */
    for (uint64_t rest = value % best->factor; rest; rest = rest * 10 % best->factor)
        buffer_printf(text, "%" PRIu64, rest * 10 / best->factor);
    buffer_append_string(text, best->name);
}
