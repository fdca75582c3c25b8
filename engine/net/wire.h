/* Parses what a device sends, in version 2 or 3 and either byte order. It knows no socket and no
 * file, and trusts nothing: the bytes may be anyone's. */
#ifndef ENGINE_NET_WIRE_H
#define ENGINE_NET_WIRE_H

#include "engine/base/error.h"
#include "engine/trace/legacy/format.h"

/* What any number of streams share, one call at a time: the rules, and room to decompress. */
typedef struct WireParser WireParser;

/* One connection. It starts as all zeros. */
typedef struct {
    uint32_t version; /* 0 until the hello has come */
    bool is_swapped;
    LegacyHeader legacy; /* the clock of version 2, in the host's byte order */
} WireStream;

typedef enum {
    WIRE_INCOMPLETE, /* call again with more bytes */
    WIRE_HELLO,
    WIRE_DATA,    /* whole chunks or records, in the device's byte order; perhaps none */
    WIRE_DROPPED, /* version 2 */
    WIRE_BAD_TOKEN,
    WIRE_MALFORMED,
} WireKind;

typedef struct {
    WireKind kind;
    size_t taken;     /* bytes of input */
    const char *data; /* valid until the next call, while the input stays */
    size_t size;
    uint64_t dropped; /* so far */
} WireItem;

/* `token` is NULL if none is asked for, and must outlive the parser. No message may be larger than
 * `max_size`, before or after decompression. */
WireParser *wire_parser_create(const char *token, size_t max_size);
void wire_parser_free(WireParser *parser);

/* The item at the start of `bytes`. The last two kinds fill `error`, and end the stream. A size
 * that is out of bounds is refused from its header alone. */
WireItem wire_parse(WireParser *parser, WireStream *stream, const char *bytes, size_t size,
                    Error *error);

/* The size of the first chunk or record of data that wire_parse gave. */
size_t wire_unit_size(const WireStream *stream, const char *data);

#define MAKE_TOKEN_COMMAND "(umask 77; head -c 24 /dev/urandom | base64 >token)"

/* The one line of a token file, without the blanks around it. The caller frees it. */
char *wire_read_token(const char *path, Error *error);

#endif
