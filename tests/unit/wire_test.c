/* The stream parser on bytes alone, and the warning about an address that others can reach. */
#include "engine/base/text.h"
#include "engine/net/server.h"
#include "engine/net/wire.h"
#include "runtime/format/stream.h"
#include "tests/support/support.h"

#include <netdb.h>
#include <zstd.h>

enum {
    MAX_SIZE = 4096
};

typedef struct {
    struct trace_chunk header;
    uint32_t words[4];
} SmallChunk;

static const SmallChunk chunk = {{TRACE_CHUNK_MAGIC, TRACE_CHUNK_EVENTS, 0, sizeof chunk, 16},
                                 {1 << 14, 0, 1 << 14, 0}};

static Text hello_with(const char *token)
{
    Text wire = {0};
    struct trace_wire_hello hello = {TRACE_WIRE_MAGIC, TRACE_VERSION, 4, 0, strlen(token)};
    text_add_bytes(&wire, &hello, sizeof hello);
    text_add(&wire, token);
    return wire;
}

static void add_message(Text *wire, uint32_t type, const void *raw, size_t size, size_t stated)
{
    char body[MAX_SIZE];
    struct trace_wire_message message = {type, stated, size};
    if (type == TRACE_WIRE_PLAIN)
        memcpy(body, raw, size);
    else
        message.packed_size = ZSTD_compress(body, sizeof body, raw, size, 1);
    text_add_bytes(wire, &message, sizeof message);
    text_add_bytes(wire, body, message.packed_size);
}

/* Feeds `step` more bytes at a time, each time from a block of just that size. Frees the wire. */
static WireKind parse_all(Text wire, const char *token, size_t step, size_t *data_size)
{
    WireParser *parser = wire_parser_create(token, MAX_SIZE);
    WireStream stream = {0};
    WireItem item = {0};
    *data_size = 0;
    for (size_t done = 0, have = 0; item.kind < WIRE_BAD_TOKEN && done < wire.length;) {
        if (item.kind == WIRE_INCOMPLETE && have == wire.length)
            break;
        have = MIN(have + step, wire.length);
        char *bytes = memory_copy(wire.data + done, have - done);
        item = wire_parse(parser, &stream, bytes, have - done, NULL);
        cr_assert_leq(item.taken, have - done);
        size_t at = 0;
        while (item.kind == WIRE_DATA && at < item.size)
            at += wire_unit_size(&stream, item.data + at);
        cr_assert(item.kind != WIRE_DATA || at == item.size);
        *data_size += at;
        done += item.taken;
        free(bytes);
    }
    wire_parser_free(parser);
    text_free(&wire);
    return item.kind;
}

static Text good_wire(void)
{
    Text wire = hello_with("key");
    add_message(&wire, TRACE_WIRE_PACKED, &chunk, sizeof chunk, sizeof chunk);
    add_message(&wire, TRACE_WIRE_PLAIN, "", 0, 0);
    add_message(&wire, TRACE_WIRE_PLAIN, &chunk, sizeof chunk, sizeof chunk);
    return wire;
}

Test(wire, bytes_may_come_in_any_portions)
{
    for (size_t step = 1, size; step < 300; step += 7) {
        cr_assert_eq(parse_all(good_wire(), "key", step, &size), WIRE_DATA);
        cr_assert_eq(size, 2 * sizeof chunk);
    }
}

Test(wire, only_the_whole_token_passes)
{
    const char *wrong[] = {"", "ke", "keykey", "kez"};
    size_t size;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        cr_assert_eq(parse_all(hello_with(wrong[i]), "key", 1, &size), WIRE_BAD_TOKEN);
    cr_assert_eq(parse_all(hello_with("unasked"), NULL, 1, &size), WIRE_HELLO);
}

Test(wire, sizes_are_bounded_and_checked)
{
    static const char zeros[1 << 20];
    const struct {
        uint32_t type;
        const void *raw;
        size_t size, stated;
    } cases[] = {{TRACE_WIRE_PACKED, zeros, sizeof zeros, sizeof zeros},
                 {TRACE_WIRE_PACKED, zeros, sizeof zeros, sizeof chunk},
                 {TRACE_WIRE_PACKED, &chunk, sizeof chunk, 2 * sizeof chunk},
                 {TRACE_WIRE_PLAIN, &chunk, sizeof chunk, 2 * sizeof chunk},
                 {TRACE_WIRE_PLAIN, &chunk, sizeof chunk - 8, sizeof chunk - 8},
                 {TRACE_WIRE_PLAIN, zeros, 48, 48},
                 {TRACE_WIRE_DROPPED, zeros, 8, 8}};
    size_t size;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text wire = hello_with("");
        add_message(&wire, cases[i].type, cases[i].raw, cases[i].size, cases[i].stated);
        cr_assert_eq(parse_all(wire, NULL, 1000, &size), WIRE_MALFORMED, "case %zu", i);
    }
    Text wire = hello_with("");
    text_add_bytes(&wire, &(struct trace_wire_message){TRACE_WIRE_PACKED, 64, MAX_SIZE + 1}, 12);
    cr_assert_eq(parse_all(wire, NULL, 1000, &size), WIRE_MALFORMED);
}

Test(wire, damage_never_yields_a_broken_chunk)
{
    uint64_t seed = 3, refused = 0;
    for (int round = 0; round < 3000; round++) {
        Text wire = good_wire();
        size_t size;
        for (uint64_t changes = 1 + random_below(&seed, 3); changes > 0; changes--)
            wire.data[random_below(&seed, wire.length)] = (char)random_below(&seed, 256);
        refused += parse_all(wire, NULL, 1 + random_below(&seed, 200), &size) == WIRE_MALFORMED;
    }
    cr_assert_gt(refused, 1000);
}

static bool warns(const char *host, bool has_token)
{
    struct addrinfo *found;
    cr_assert_eq(getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found),
                 0);
    bool is_loopback = address_is_loopback(found->ai_addr);
    freeaddrinfo(found);
    return server_exposure_warning(is_loopback, has_token) != NULL;
}

Test(wire, warns_beyond_loopback_without_a_token)
{
    cr_assert(warns("0.0.0.0", false) && warns("::", false) && warns("192.0.2.1", false));
    cr_assert(warns("::ffff:192.0.2.1", false));
    cr_assert_not(warns("127.0.0.1", false) || warns("127.9.9.9", false) || warns("::1", false));
    cr_assert_not(warns("::ffff:127.0.0.1", false) || warns("0.0.0.0", true));
}

Test(wire, only_a_host_or_a_token_opens_the_door)
{
    cr_assert_str_eq(listener_choose_host(NULL, false), "127.0.0.1");
    cr_assert_str_eq(listener_choose_host(NULL, true), "0.0.0.0");
    cr_assert_str_eq(listener_choose_host("::1", true), "::1");
    cr_assert_str_eq(listener_choose_host("192.0.2.1", false), "192.0.2.1");
}
