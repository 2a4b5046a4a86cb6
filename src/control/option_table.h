/* Every option, described once for the parser, the flags, the help text and the serialiser.
 * Private to src/control; constant.
 *
 * To add an option, give it a field in struct options, a row in option_table.c and a line in
 * docs/options.md. */
#pragma once

#include "control/options.h"
#include "control/quantity.h"

enum option_kind {
    OPTION_NUMBER,      /* an integer of 32 or 64 bits: a quantity, or a word for its index */
    OPTION_ALLOC,       /* the same, kept as a mode and an interval */
    OPTION_PERMISSIONS, /* a uint32_t, written in octal */
    OPTION_TEXT,        /* a char *, NULL until given */
    OPTION_LIST         /* a buffer of char *, to which each repeat adds */
};

#define OPTION_MAX_WORDS 4

struct option_row {
    const char *name;
    const char *syntax;
    const char *initial; /* the default, as it would be typed; NULL leaves the field zero */
    const char *help;    /* NULL for an option that is no flag */
    enum option_kind kind;
    size_t field_offset, field_size;
    const char *words[OPTION_MAX_WORDS]; /* indexed by the value that each stands for */
    bool (*check)(const char *value, struct error *error); /* for a text or a list; may be NULL */
    const struct unit *units;                              /* NULL when only words will do */
    uint64_t minimum, maximum; /* a list may have a maximum too, of its length */
    bool may_hold_secret;      /* by mistake, so an error does not quote the value */
};

/* Ends with a row that has no name. */
extern const struct option_row option_table[];

/* What to write instead of one of async-profiler's options; NULL when it is none of them. */
const char *option_advice_for_foreign(const char *name, const char *value);
