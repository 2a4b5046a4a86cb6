/* libc writes every counted repeat out in full, and follows each way to match nothing separately,
 * so twenty characters can take it hours or all memory. An expression is therefore measured before
 * it is compiled. Its syntax is for libc to judge. */
#include "profile/frame_pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NESTING 32
#define MAX_ELEMENTS 10000
#define MAX_CHOICES 500
#define MAX_EMPTY_WAYS 256
/* libc keeps every state that matching has visited, and searches them linearly. */
#define FRESH_AFTER_BYTES (16 * KIB)

/* Of a part, with its repeats written out. Doubles cannot wrap around. */
struct cost {
    double elements, choices;
    double empty_ways; /* bounds the paths between two characters */
    bool may_be_empty;
};

static const struct cost NOTHING = {0, 0, 1, true};
static const struct cost CHARACTER = {1, 0, 1, false};
static const struct cost ANCHOR = {1, 1, 2, true};

static struct cost in_sequence(struct cost a, struct cost b) {
    return (struct cost){a.elements + b.elements, a.choices + b.choices,
                         a.empty_ways * b.empty_ways, a.may_be_empty && b.may_be_empty};
}

static struct cost either(struct cost a, struct cost b) {
    return (struct cost){a.elements + b.elements, a.choices + b.choices + 1,
                         a.may_be_empty && b.may_be_empty ? a.empty_ways + b.empty_ways
                                                          : MAX(a.empty_ways, b.empty_ways),
                         a.may_be_empty || b.may_be_empty};
}

/* `most` is negative for no end. Even what is repeated no times is first written out. */
static struct cost repeated(struct cost part, double least, double most) {
    double copies = MAX(most < 0 ? least + 1 : MAX(least, most), 1);
    return (struct cost){part.elements * copies, part.choices * copies + copies - least,
                         pow(part.empty_ways * (part.may_be_empty ? 2 : 1), copies),
                         part.may_be_empty || least == 0};
}

static double take_count(const char **at, double fallback) {
    size_t digits = strspn(*at, "0123456789");
    double count = digits ? (double)strtoull(*at, NULL, 10) : fallback;
    *at += digits;
    return count;
}

static struct cost measure_repeats(const char **at, struct cost part) {
    while (**at && strchr("*+?{", **at)) {
        char sign = *(*at)++;
        double least = sign == '+', most = sign == '?' ? 1 : -1;
        if (sign == '{') {
            most = least = take_count(at, 0);
            /* libc takes an escaped comma too. */
            *at += strncmp(*at, "\\,", 2) == 0;
            if (**at == ',') {
                ++*at;
                most = take_count(at, -1);
            }
            /* And an escaped zero, which would hide a count from us. */
            if (**at == '\\')
                least = INFINITY;
            *at += **at == '}';
        }
        part = repeated(part, least, most);
    }
    return part;
}

/* `at` is past the opening bracket. */
static const char *skip_bracket_expression(const char *at) {
    at += *at == '^';
    at += *at == ']';
    while (*at && *at != ']') {
        const char *end = at[0] == '[' && at[1] && strchr(":.=", at[1])
                              ? strstr(at + 2, (char[]){at[1], ']', 0})
                              : NULL;
        at = end ? end + 2 : at + 1;
    }
    return at + (*at == ']');
}

static bool measure_branches(const char **at, int nesting, struct cost *cost, struct error *error);

static bool measure_atom(const char **at, int nesting, struct cost *cost, struct error *error) {
    char first = *(*at)++;
    *cost = first == '^' || first == '$' ? ANCHOR : CHARACTER;
    if (first == '(') {
        if (nesting == MAX_NESTING)
            return error_set(error, "its groups nest past the limit of %d", MAX_NESTING);
        if (!measure_branches(at, nesting + 1, cost, error))
            return false;
        cost->elements++;
        cost->choices += cost->may_be_empty;
        *at += **at == ')';
    } else if (first == '[') {
        *at = skip_bracket_expression(*at);
    } else if (first == '\\' && **at) {
        char escaped = *(*at)++;
        if (escaped >= '1' && escaped <= '9')
            return error_set(error, "back-references are not part of the extended syntax");
        *cost = strchr("bB<>`'", escaped) ? ANCHOR : CHARACTER;
    }
    return true;
}

static bool measure_branches(const char **at, int nesting, struct cost *cost, struct error *error) {
    for (bool is_first = true;; is_first = false, ++*at) {
        struct cost branch = NOTHING, atom;
        while (**at && **at != '|' && (**at != ')' || nesting == 0)) {
            if (!measure_atom(at, nesting, &atom, error))
                return false;
            branch = in_sequence(branch, measure_repeats(at, atom));
        }
        *cost = is_first ? branch : either(*cost, branch);
        if (**at != '|')
            return true;
    }
}

static bool check_cost(const char *text, struct error *error) {
    struct cost cost;
    if (!measure_branches(&text, 0, &cost, error))
        return false;
    if (!(cost.elements <= MAX_ELEMENTS))
        return error_set(error, "with its repeats written out, it is past the limit of %d elements",
                         MAX_ELEMENTS);
    if (!(cost.choices <= MAX_CHOICES))
        return error_set(error,
                         "it is past the limit of %d alternatives, anchors and optional parts",
                         MAX_CHOICES);
    return cost.empty_ways <= MAX_EMPTY_WAYS ||
           error_set(error, "it is past the limit of %d ways to match nothing", MAX_EMPTY_WAYS);
}

static bool compile(struct frame_pattern *pattern, struct error *error) {
    frame_pattern_deinit(pattern);
    int fault = regcomp(&pattern->compiled, pattern->text, REG_EXTENDED | REG_NOSUB);
    pattern->is_compiled = !fault;
    pattern->matched_bytes = 0;
    if (fault)
        regerror(fault, &pattern->compiled, error->message, sizeof error->message);
    return !fault;
}

bool frame_pattern_init(struct frame_pattern *pattern, const char *text, struct error *error) {
    *pattern = (struct frame_pattern){.text = text};
    return check_cost(text, error) && compile(pattern, error);
}

void frame_pattern_deinit(struct frame_pattern *pattern) {
    if (pattern->is_compiled)
        regfree(&pattern->compiled);
    pattern->is_compiled = false;
}

bool frame_pattern_match(struct frame_pattern *pattern, const char *name, bool *matches,
                         struct error *error) {
    if (pattern->matched_bytes > FRESH_AFTER_BYTES && !compile(pattern, error))
        return false;
    pattern->matched_bytes += strlen(name);
    int result = regexec(&pattern->compiled, name, 0, NULL, 0);
    *matches = result == 0;
    return result == 0 || result == REG_NOMATCH || error_out_of_memory(error);
}
