/* A line's first letter says what it is:
 *
 *     cNAME UNIT                   a column; 'C' for the default one
 *     fKEY=VALUE                   a fact
 *     nTEXT                        a note
 *     tSTART DURATION PERIOD
 *     sVALUE...|KEY=VALUE,...|FRAME;...
 *
 * Frames go from the root, read NAME@FILE@LINE, and are joined by '+' where one is inlined. */
#include "recipe.h"

#include <stdlib.h>

const char *const recipes[] = {
    "fformat=1\nfrun=a\nfmain=Shop\nfend=exit\nfalloc_interval_bytes=524288\nfcount.fallbacks=3\n"
    "fpid=4\nfjvm=17\nfgc=G1\nfmax_heap_bytes=99999999\nfcount.lost_samples=1\nfcount.folds=1\n"
    "nThe disk was full\nt1700000000000000000 9000000000 524288\n"
    "calloc_objects count\nCalloc_space bytes\ncalloc_samples count\n"
    "calloc_space_variance square_kibibytes\ncexact_alloc_space bytes\n"
    "caccount_alloc_space bytes\ncaccount_scopes count\n"
    "s90 9000000 18 4000000|thread=http-1,tenant=a|a.Shop.main@Shop.java@5;java.util.List.add@L@2"
    "+a.Cart.add@C@7;byte[]\n"
    "s1 500000 1 250000|thread=log|[truncated];a.Log.put@L@1;int[]\n"
    "s0 0 0 0 9100000|thread=http-1|[thread total]\n"
    "s0 0 0 0 0 9000000 12|tenant=a|[account total]\n",

    "fformat=1\nfrun=b\nfcpu_interval_nanos=10000000\nfcount.process_cpu_nanos=900000000\n"
    "fcount.user_nanos=800000000\nfcount.system_nanos=100000000\nfcpu_limit_millicores=1500\n"
    "fcount.cpu_periods=9\nfcount.throttled_periods=2\nfcount.throttled_nanos=5000000\n"
    "t1 2000000000 10000000\ncsamples count\nCcpu nanoseconds\ncexact_cpu nanoseconds\n"
    "s40 "
    "400000000|thread=http-2,activity=java|a.Shop.serve@S.java@9@a.Shop.serve([IJ)V;inflate@libz."
    "so.1\n"
    "s20 200000000|thread=VM Thread,activity=gc,vm_operation=Full|G1::drain@libjvm.so\n"
    "s20 200000000|thread=C2 Compiler0,activity=jit|[C2 tier 4];[compiling a.Shop.serve];Split\n"
    "s0 40000000|activity=gc|[unsampled]\ns0 0 410000000|thread=http-2|[thread total]\n",

    "fformat=1\nfrun=c\nfgc=Z\nfalloc_interval_bytes=524288\nfmax_heap_bytes=900000000\n"
    "flive.collections=9\nflive.millis=9000\nflive.peak_millis=8000\nflive.followed=7\n"
    "flive.heap_used_bytes=95000000\nflive.heap_before_bytes=5\nflive.out_of_memory=heap\n"
    "flive.timeline.millis=1000 2000 3000 4000 5000 6000 7000 8000 9000 9900\n"
    "flive.timeline.collections=1 2 3 4 5 6 7 8 9 10\n"
    "flive.timeline.alloc_bytes=1 2 3 4 5 6 7 8 9 10\n"
    "flive.timeline.live_bytes=1 10000000 20000000 30000000 40000000 50000000 60000000 70000000 "
    "80000000 90000000\n"
    "flive.timeline.direct_bytes=1 10000000 20000000 30000000 40000000 50000000 60000000 70000000 "
    "80000000 90000000\n"
    "flive.timeline.resident_bytes=9 9 9\nflive.timeline.heap_committed_bytes=1 1 1\n"
    "flive.site.0=byte[]\ta.Cache.put\tC\t3 90000000 5000 1 10000000 20000000 30000000 40000000 "
    "50000000 60000000 70000000 80000000 90000000\n"
    "flive.site.1=int[]\ta.Log.put\tL\t3 9000000 5000 1 1000000 2000000 3000000 4000000 5000000 "
    "6000000 7000000 8000000 9000000\n"
    "t1 9900000000 1\ncalloc_space bytes\nCinuse_space bytes\ncinuse_objects count\n"
    "cinuse_space_variance square_kibibytes\ncpeak_space bytes\ncdead_space bytes\n"
    "cdead_young_space bytes\ncdead_time kibibyte_seconds\ncinuse_time kibibyte_seconds\n"
    "cdead_collections kibibyte_collections\n"
    "s95000000 90000000 9 400 90000000 5000000 4000000 70 900 "
    "80|survived=4|a.Cache.put@C@3;byte[]\n",

    NULL,
};

/* What is left before the next separator; "" at the end. */
static char *cut(char **text, const char *separator) {
    return *text ? strsep(text, separator) : "";
}

static uint32_t add_location(struct profile *profile, char *frames) {
    struct profile_line lines[8];
    size_t count = 0;
    for (; frames && count < ARRAY_LENGTH(lines); count++) {
        char *frame = cut(&frames, "+");
        struct profile_function function = {.name = profile_add_string(profile, cut(&frame, "@"))};
        function.file = profile_add_string(profile, cut(&frame, "@"));
        lines[count].number = (int32_t)strtol(cut(&frame, "@"), NULL, 10);
        function.system_name = profile_add_string(profile, cut(&frame, "@"));
        lines[count].function = profile_add_function(profile, function);
    }
    return profile_add_location(profile, lines, count);
}

static void add_sample(struct profile *profile, char *line) {
    char *values = cut(&line, "|");
    char *pairs = cut(&line, "|");
    struct profile_label labels[8];
    size_t count = 0;
    while (pairs && *pairs && count < ARRAY_LENGTH(labels)) {
        char *pair = cut(&pairs, ",");
        const char *key = cut(&pair, "=");
        labels[count++] = profile_make_label(profile, key, pair ? pair : "");
    }
    uint32_t stack = 0;
    while (line)
        stack = profile_add_stack(profile, stack, add_location(profile, cut(&line, ";")));
    uint32_t sample =
        profile_add_sample(profile, stack, profile_add_labels(profile, labels, count));
    for (uint32_t i = 0; i < profile->column_count; i++)
        profile_values(profile, sample)[i] = strtoll(values, &values, 0);
}

void recipe_cook(struct input *recipe, struct profile *profile) {
    REQUIRE(profile_init(profile));
    while (recipe->size) {
        uint64_t letter = take_number(recipe, 1);
        char *line = take_until(recipe, '\n');
        if (letter == 'c' || letter == 'C') {
            const char *name = cut(&line, " ");
            int column = profile_add_column(profile, name, cut(&line, " "));
            if (letter == 'C' && column >= 0)
                profile->default_column = (uint32_t)column;
        } else if (letter == 'f') {
            const char *key = cut(&line, "=");
            profile_set_fact(profile, key, "%s", line ? line : "");
        } else if (letter == 'n') {
            profile_add_note(profile, "%s", line);
        } else if (letter == 't') {
            profile->start_unix_nanos = strtoll(line, &line, 0);
            profile->duration_nanos = strtoll(line, &line, 0);
            profile->period = strtoll(line, &line, 0);
        } else if (letter == 's') {
            add_sample(profile, line);
        }
    }
}
