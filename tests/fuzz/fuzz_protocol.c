/* The control protocol, over a real socket. */
#include "fuzz.h"

#include "control/protocol.h"
#include "os/channel.h"

enum {
    NEAR,
    FAR
};

static int end(int which) {
    static int ends[2];
    if (!ends[NEAR])
        REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0);
    return ends[which];
}

static size_t send_and_capture(const struct message *message, char bytes[MESSAGE_MAX_BYTES]) {
    struct error error;
    REQUIRE(message_send(message, end(FAR), &error));
    ssize_t size = channel_receive(end(NEAR), bytes, MESSAGE_MAX_BYTES, NULL);
    REQUIRE(size > 0);
    return (size_t)size;
}

/* What is accepted is sent on as the same bytes, so no two messages read alike. */
static void run_bytes(struct input *input) {
    static char echo[MESSAGE_MAX_BYTES];
    struct message message;
    struct error error = {""};
    REQUIRE(channel_send(end(NEAR), input->bytes, input->size, -1));
    if (message_receive(&message, end(FAR), true, &error)) {
        REQUIRE(message.verb < VERB_COUNT && message.fd < 0);
        REQUIRE(send_and_capture(&message, echo) == input->size);
        REQUIRE(memcmp(echo, input->bytes, input->size) == 0);
        REQUIRE(message_field(&message, FIELD_AGE_NANOS, 0) ||
                message_number(&message, FIELD_AGE_NANOS) == 0);
    } else {
        REQUIRE(!error.message[0] == !input->size);
    }
    message_deinit(&message);
}

static void seed_bytes(void) {
    static char bytes[MESSAGE_MAX_BYTES];
    for (enum verb verb = 0; verb < VERB_COUNT; verb++) {
        struct message message = message_create(verb);
        message_add(&message, FIELD_OPTIONS, "alloc=64k");
        message_add(&message, FIELD_IS_OWNED, "");
        message_add_number(&message, FIELD_AGE_NANOS, verb);
        seed_put(bytes, send_and_capture(&message, bytes));
        seed_save();
        message_deinit(&message);
    }
}

/* Every field arrives under its key and in its order, with the descriptor if it is wanted. */
static void run_fields(struct input *input) {
    struct message sent = message_create(take_number(input, 1) % VERB_COUNT), received;
    uint64_t choices = take_number(input, 1);
    bool has_fd = choices & 1, takes_fd = choices & 2;
    int64_t number = (int64_t)take_number(input, sizeof number);
    const char *keys[64], *values[64];
    size_t count = 0;
    for (; input->size && count < ARRAY_LENGTH(keys); count++) {
        keys[count] = take_text(input);
        values[count] = take_text(input);
        message_add(&sent, keys[count], values[count]);
    }
    bool is_key_taken = message_field(&sent, FIELD_COST_NANOS, 0);
    message_add_number(&sent, FIELD_COST_NANOS, number);
    sent.fd = has_fd ? fuzz_file("", 0) : -1;
    struct error error;
    REQUIRE(message_send(&sent, end(NEAR), &error));
    REQUIRE(message_receive(&received, end(FAR), takes_fd, &error));
    REQUIRE(received.verb == sent.verb && (received.fd >= 0) == (has_fd && takes_fd));
    REQUIRE(is_key_taken || message_number(&received, FIELD_COST_NANOS) == number);
    for (size_t i = 0; i < count; i++) {
        size_t index = 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            index += is_same_text(keys[earlier], keys[i]);
        REQUIRE(is_same_text(message_field(&received, keys[i], index), values[i]));
    }
    message_deinit(&sent);
    message_deinit(&received);
}

static void seed_fields(void) {
    seed_put_number(VERB_DONE, 1);
    seed_put_number(3, 1);
    seed_put_number(INT64_MAX, 8);
    for (int i = 0; i < 4; i++)
        seed_put_text(FIELD_FILE);
    seed_save();
}

const struct fuzz_part fuzz_parts[] = {{run_bytes, seed_bytes}, {run_fields, seed_fields}, {0}};
