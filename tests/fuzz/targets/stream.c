/* What a device sends to `callsight serve`: parsed, stored within small bounds, and read back. */
#include "engine/base/hash.h"
#include "engine/net/stream_files.h"
#include "tests/fuzz/fuzz.h"

enum {
    LARGEST_MESSAGE = 64 << 10,
    LARGEST_CONNECTION = 32 << 10,
    LARGEST_SEGMENT = 2 << 10
};

static bool receive(WireParser *parser, WireStream *stream, StreamFiles *files, const char *data,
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
        if (item.kind != WIRE_HELLO && stream_files_store(files, &item, &error) != STORE_DONE)
            return fuzz_verdict(false, &error);
        PROMISE(files->size <= LARGEST_CONNECTION);
        data += item.taken;
        size -= item.taken;
    }
}

bool fuzz_stream(const char *data, size_t size)
{
    fuzz_clear_traces();
    StreamFolder folder = {
        .path = FUZZ_TRACES, .max_connection = LARGEST_CONNECTION, .max_segment = LARGEST_SEGMENT};
    PROMISE(stream_folder_survey(&folder, NULL));
    uint64_t variant = hash_bytes(HASH_SEED, data, size);
    WireParser *parser = wire_parser_create(size % 16 == 1 ? "secret" : NULL, LARGEST_MESSAGE);
    WireStream stream = {0};
    StreamFiles files = stream_files_open(&folder, &stream);
    bool accepted = receive(parser, &stream, &files, data, size);
    stream_files_close(&files);
    wire_parser_free(parser);
    return fuzz_analyze(variant, NULL) && accepted;
}
