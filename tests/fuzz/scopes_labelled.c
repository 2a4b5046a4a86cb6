/* Opens and closes the Java API's scopes under any labels, beside a plain stack that says what
 * each should count, which labels a sample gets, and what the accounts hold. */
#include "scopes.h"

#include "control/selectors.h"
#include "jvm/names.h"
#include "profile/utf8.h"
#include "sample/labels.h"
#include "sample/scopes.h"

#define MAX_OPEN 40
#define ACCOUNTED_KEY "k"

struct model {
    struct thread_record *self;
    struct {
        uint64_t allocated_bytes, zero;
    } vm_thread;
    struct open_scope {
        int64_t handle, bytes;
        char text[LABEL_TEXT_BYTES];
        size_t text_bytes;
        bool is_boundary;
    } open[MAX_OPEN];
    size_t count;
    struct account_totals billed;
};

static char *take_java_string(struct input *input) {
    char *text = take_text(input);
    names_repair(text);
    return text;
}

static void open_scope(struct model *model, struct input *input, uint64_t choice) {
    const char *key = choice & 8 ? take_java_string(input) : choice & 16 ? ACCOUNTED_KEY : "other";
    const char *value = take_java_string(input);
    struct error error;
    if (model->count == MAX_OPEN || !selector_check_label_key(key, strlen(key), &error))
        return;
    struct open_scope *scope = &model->open[model->count++];
    *scope = (struct open_scope){.is_boundary = choice >= 224};
    scope->text_bytes = label_join(key, value, scope->text);
    const char *kept = scope->text + strlen(key) + 1;
    REQUIRE(utf8_valid_bytes(kept, strlen(kept)) == strlen(kept) && *kept);
    REQUIRE(!*value || strlen(value) >= LABEL_VALUE_BYTES || is_same_text(kept, value));

    uint64_t stale = label_define(choice, key, "");
    uint64_t label = label_define(choice, key, value);
    REQUIRE(scopes_open(model->self, stale, 0) == SCOPE_STALE_LABEL);
    scope->handle = scopes_open(model->self, label, scope->is_boundary ? SCOPE_BOUNDARY : 0);
    REQUIRE(scope->handle > 0);
    model->billed.scopes += is_same_text(key, ACCOUNTED_KEY);
}

static void close_scopes(struct model *model, size_t index) {
    const struct open_scope *scope = &model->open[index];
    REQUIRE(scopes_close(model->self, scope->handle).bytes == scope->bytes);
    REQUIRE(scopes_close(model->self, scope->handle).bytes == -1);
    REQUIRE(scopes_read(scope->handle, false) == -1);
    model->count = index;
}

/* Those from here up are running. */
static size_t first_running(const struct model *model) {
    size_t first = model->count;
    while (first > 0 && !model->open[--first].is_boundary)
        continue;
    return first;
}

static void allocate(struct model *model, int64_t bytes) {
    bool is_billed = false;
    for (size_t i = first_running(model); i < model->count; i++) {
        model->open[i].bytes += bytes;
        is_billed |= is_same_text(model->open[i].text, ACCOUNTED_KEY);
    }
    model->billed.bytes += is_billed ? bytes : 0;
    model->vm_thread.allocated_bytes += bytes;
}

static void check_labels(const struct model *model) {
    char labels[SCOPE_LABELS_BYTES];
    size_t size = scopes_copy_labels(thread_strand(model->self), labels), offset = 0, count = 0;
    for (size_t i = model->count; i-- > first_running(model) && count < SCOPE_MAX_LABELS;) {
        const struct open_scope *scope = &model->open[i];
        bool is_hidden = false;
        for (size_t inner = i + 1; inner < model->count; inner++)
            is_hidden |= is_same_text(model->open[inner].text, scope->text);
        if (is_hidden || offset + scope->text_bytes > sizeof labels)
            continue;
        REQUIRE(offset < size && memcmp(labels + offset, scope->text, scope->text_bytes) == 0);
        offset += scope->text_bytes;
        count++;
    }
    REQUIRE(offset == size);
}

static void add_account(void *context, const char *key, const char *value,
                        struct account_totals totals) {
    struct account_totals *sum = context;
    REQUIRE(is_same_text(key, ACCOUNTED_KEY) && *value);
    sum->bytes += totals.bytes;
    sum->scopes += totals.scopes;
}

static void check_counts(const struct model *model) {
    for (size_t i = 0; i < model->count; i++)
        REQUIRE(scopes_read(model->open[i].handle, false) == model->open[i].bytes);
    struct account_totals sum = {0};
    scopes_visit_accounts(add_account, &sum);
    REQUIRE(sum.bytes == model->billed.bytes && sum.scopes == model->billed.scopes);
}

void run_labelled_scopes(struct input *input) {
    static struct thread_record self; /* It keeps spare frames. */
    struct model *model = fuzz_allocate(sizeof *model);
    model->self = &self;
    self.vm_thread = (uintptr_t)&model->vm_thread;
    self.strand = &self.platform;
    layout = (struct layout){.thread = {.tlab_start = WORD_BYTES, .tlab_top = WORD_BYTES}};
    accounts_lock();
    accounts_configure(&(struct account_key){ACCOUNTED_KEY, 3}, 1);
    accounts_unlock();
    for (int steps = 0; input->size && steps < 4 * MAX_OPEN; steps++) {
        uint64_t choice = take_number(input, 1);
        if (choice % 8 < 4)
            open_scope(model, input, choice);
        else if (choice % 8 == 4 && model->count)
            close_scopes(model, model->count - 1 - choice / 8 % model->count);
        else if (choice % 8 < 7)
            allocate(model, (int64_t)choice);
        else
            check_counts(model);
        check_labels(model);
    }
    scopes_close_all(&self, &self.platform);
    model->count = 0;
    check_counts(model);
}
