/* Scope data of both kinds, HotSpot's and the Java API's, and all else that is decoded from the
 * JVM's memory. That memory is trusted to be well formed, so most inputs are first encoded. */
#include "scopes.h"

#include "base/random.h"

static void seed_randomly(void) {
    for (uint64_t seed = 0; seed < 16; seed++) {
        uint64_t state = seed;
        for (uint64_t left = 16 * (seed + 1); left > 0; left--)
            seed_put_number(random_next(&state) >> random_next(&state) % 64, 1);
        seed_save();
    }
}

static void seed_names(void) {
    const char *names[] = {"[[Ljava/lang/String;",
                           "[J",
                           "a/B$$Lambda$12/0x00007f0000001000",
                           "jdk/proxy2/$Proxy7",
                           "jdk/internal/reflect/GeneratedMethodAccessor3",
                           "\xed\xa0\xbd\xed\xb9\x82\xc0\x80"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        seed_put(names[i], strlen(names[i]));
        seed_save();
    }
}

static void seed_instructions(void) {
    /* A prologue, a call, an epilogue with its poll, and a trampoline. */
    static const char code[] = "\x55\x48\x8b\xec\x48\x83\xec\x20\xe8\x0f\0\0\0"
                               "\x5d\x49\x3b\x67\x20\x0f\x87\0\0\0\0\xc3\x90\x90\x90"
                               "\x48\xbb\1\2\3\4\5\6\7\0\xe9\xd5\xff\xff\xff";
    for (size_t pc = 0; pc < sizeof code; pc++) {
        seed_put_number(pc, 1);
        seed_put_number(13, 1);
        seed_put_number(0, 4);
        seed_put(code, sizeof code);
        seed_save();
    }
}

const struct fuzz_part fuzz_parts[] = {
    {run_compiled_scopes, seed_randomly},
    {run_line_table, seed_randomly},
    {run_names, seed_names},
    {run_instructions, seed_instructions},
    {run_perf_data, seed_randomly},
    {run_labelled_scopes, seed_randomly},
    {0},
};
