#include "engine/net/wire.h"

#include "engine/base/text_file.h"
#include "engine/base/units.h"
#include "engine/trace/chunked/layout.h"
#include "runtime/format/stream.h"

#include <zstd.h>

struct WireParser {
    const char *token;
    size_t max_size;
    ZSTD_DCtx *zstd;
    ARRAY(char) raw;
};

static const WireItem incomplete = {WIRE_INCOMPLETE};

#define REFUSE(kind, error, ...) (error_set(error, ERROR_BAD_INPUT, __VA_ARGS__), (WireItem){kind})

WireParser *wire_parser_create(const char *token, size_t max_size)
{
    WireParser *parser = NEW(WireParser);
    *parser = (WireParser){token, max_size, ZSTD_createDCtx()};
    if (!parser->zstd)
        memory_exhausted();
    return parser;
}

void wire_parser_free(WireParser *parser)
{
    ZSTD_freeDCtx(parser->zstd);
    ARRAY_FREE(&parser->raw);
    free(parser);
}

static void load(const WireStream *stream, void *fields, const char *bytes, size_t size,
                 const char *layout)
{
    memcpy(fields, bytes, size);
    if (stream->is_swapped)
        swap_fields(fields, size, layout);
}

static WireItem parse_hello(const WireParser *parser, WireStream *stream, const char *bytes,
                            size_t size, Error *error)
{
    struct trace_wire_hello hello;
    if (memcmp(bytes, TRACE_WIRE_MAGIC, MIN(size, sizeof hello.magic)) != 0)
        return REFUSE(WIRE_MALFORMED, error, "it is not a trace stream");
    if (size < sizeof hello)
        return incomplete;
    memcpy(&hello, bytes, sizeof hello);
    stream->is_swapped = version_is_swapped(hello.version);
    load(stream, &hello, bytes, sizeof hello, OPENING_LAYOUT);

    bool is_legacy = hello.version == 2;
    if (!is_legacy && hello.version != TRACE_VERSION)
        return REFUSE(WIRE_MALFORMED, error, "its stream version, %u, is unknown", hello.version);
    if (hello.event_size != (is_legacy ? sizeof(LegacyRecord) : sizeof(uint32_t)))
        return REFUSE(WIRE_MALFORMED, error, "its event size, %u, is wrong", hello.event_size);
    if (is_legacy && parser->token)
        return REFUSE(WIRE_BAD_TOKEN, error, "a version 2 client cannot send the token");
    if (!is_legacy && hello.token_size > TRACE_WIRE_TOKEN_MAX)
        return REFUSE(WIRE_MALFORMED, error, "its token is too long");
    size_t whole = is_legacy ? sizeof stream->legacy : sizeof hello + hello.token_size;
    if (size < whole)
        return incomplete;
    if (parser->token && !secret_matches(parser->token, bytes + sizeof hello, hello.token_size))
        return REFUSE(WIRE_BAD_TOKEN, error, "it sent %s token",
                      hello.token_size ? "the wrong" : "no");
    if (is_legacy) {
        load(stream, &stream->legacy, bytes, whole, LEGACY_HEADER_LAYOUT);
        stream->legacy.opening = (FileOpening){.flags = hello.flags};
    }
    stream->version = hello.version;
    return (WireItem){WIRE_HELLO, whole};
}

static struct trace_chunk chunk_header(const WireStream *stream, const char *data)
{
    struct trace_chunk chunk;
    memcpy(&chunk, data, sizeof chunk);
    chunk_header_swap(&chunk, stream->is_swapped);
    return chunk;
}

size_t wire_unit_size(const WireStream *stream, const char *data)
{
    return stream->version == TRACE_VERSION ? chunk_header(stream, data).size
                                            : sizeof(LegacyRecord);
}

static bool holds_whole_units(const WireStream *stream, const char *data, size_t size)
{
    if (stream->version != TRACE_VERSION)
        return size % sizeof(LegacyRecord) == 0;
    while (size >= sizeof(struct trace_chunk)) {
        struct trace_chunk chunk = chunk_header(stream, data);
        if (!TRACE_CHUNK_IS_VALID(&chunk) || chunk.size > size)
            return false;
        data += chunk.size;
        size -= chunk.size;
    }
    return size == 0;
}

static WireItem parse_body(WireParser *parser, const WireStream *stream,
                           const struct trace_wire_message *message, const char *body, Error *error)
{
    WireItem item = {WIRE_DATA, sizeof *message + message->packed_size, body, message->raw_size};
    size_t unpacked = message->packed_size;
    if (message->type != TRACE_WIRE_PLAIN) {
        item.data = ARRAY_RESERVE(&parser->raw, item.size);
        unpacked = ZSTD_decompressDCtx(parser->zstd, parser->raw.items, item.size, body, unpacked);
    }
    if (ZSTD_isError(unpacked) || unpacked != item.size)
        return REFUSE(WIRE_MALFORMED, error, "a chunk is damaged, or not of its stated size");
    if (message->type == TRACE_WIRE_DROPPED && item.size == sizeof item.dropped) {
        load(stream, &item.dropped, item.data, item.size, "8");
        item.kind = WIRE_DROPPED;
    } else if (message->type == TRACE_WIRE_DROPPED ||
               !holds_whole_units(stream, item.data, item.size)) {
        return REFUSE(WIRE_MALFORMED, error, "a chunk does not hold whole records");
    }
    return item;
}

WireItem wire_parse(WireParser *parser, WireStream *stream, const char *bytes, size_t size,
                    Error *error)
{
    struct trace_wire_message message;
    if (size > 0 && !stream->version)
        return parse_hello(parser, stream, bytes, size, error);
    if (size < sizeof message)
        return incomplete;
    load(stream, &message, bytes, sizeof message, "4");
    uint32_t other_type = stream->version == TRACE_VERSION ? TRACE_WIRE_PLAIN : TRACE_WIRE_DROPPED;
    if (message.type != TRACE_WIRE_PACKED && message.type != other_type)
        return REFUSE(WIRE_MALFORMED, error, "a chunk's type, %u, is unknown", message.type);
    uint32_t largest = MAX(message.raw_size, message.packed_size);
    if (largest > parser->max_size)
        return REFUSE(WIRE_MALFORMED, error, "a chunk of %s is over --chunk-mb",
                      format_bytes(largest).text);
    if (size - sizeof message < message.packed_size)
        return incomplete;
    return parse_body(parser, stream, &message, bytes + sizeof message, error);
}

char *wire_read_token(const char *path, Error *error)
{
    Text text = {0};
    char *token = NULL;
    if (text_file_read(path, 2 * TRACE_WIRE_TOKEN_MAX, &text, error)) {
        const char *start = text_string(&text), *end = start + text.length;
        if (trace_wire_find_token(&start, &end))
            token = string_copy_bytes(start, (size_t)(end - start));
        if (!token) {
            error_set(error, ERROR_BAD_INPUT,
                      "the token file %s must hold one line of text, of 1 to %d bytes", path,
                      TRACE_WIRE_TOKEN_MAX);
            error_hint(error, "`" MAKE_TOKEN_COMMAND "` makes one");
        }
    }
    text_free(&text);
    return token;
}
