/* What a device sends to `callsight serve`: parsed, stored within small bounds, and read back. */
#include "engine/base/hash.h"
#include "engine/net/spool.h"
#include "tests/fuzz/fuzz.h"

enum {
    LARGEST_MESSAGE = 64 << 10,
    LARGEST_CONNECTION = 32 << 10,
    LARGEST_SEGMENT = 2 << 10
};

static bool receive(WireParser *parser, WireStream *stream, Spool *spool, const char *data,
                    size_t size)
{
    for (;;) {
        Error error = {0};
        WireItem item = wire_parse(parser, stream, data, size, &error);
        if (item.kind == WIRE_INCOMPLETE)
            return true;
        if (item.kind == WIRE_BAD_TOKEN || item.kind == WIRE_MALFORMED)
            return fuzz_verdict(false, &error);
        PROMISE(item.taken > 0 && item.taken <= size && item.size <= LARGEST_MESSAGE);
        if (item.kind != WIRE_HELLO && spool_store(spool, &item, &error) != SPOOL_STORED)
            return fuzz_verdict(false, &error);
        PROMISE(spool->size <= LARGEST_CONNECTION);
        data += item.taken;
        size -= item.taken;
    }
}

bool fuzz_stream(const char *data, size_t size)
{
    fuzz_clear_traces();
    SpoolFolder folder = {
        .path = FUZZ_TRACES, .max_connection = LARGEST_CONNECTION, .max_segment = LARGEST_SEGMENT};
    PROMISE(spool_folder_survey(&folder, NULL));
    uint64_t variant = hash_bytes(HASH_SEED, data, size);
    WireParser *parser = wire_parser_create(size % 16 == 1 ? "secret" : NULL, LARGEST_MESSAGE);
    WireStream stream = {0};
    Spool spool = spool_open(&folder, &stream);
    bool accepted = receive(parser, &stream, &spool, data, size);
    spool_close(&spool);
    wire_parser_free(parser);
    return fuzz_analyze(variant, NULL) && accepted;
}
