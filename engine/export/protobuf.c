#include "engine/export/protobuf.h"

enum {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_SIZED = 2,
    MAX_VARINT_BYTES = 10
};

static size_t encode_varint(uint8_t *bytes, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size] = (uint8_t)value;
    return size + 1;
}

static void add_varint(Protobuf *buffer, uint64_t value)
{
    ARRAY_RESERVE(buffer, buffer->count + MAX_VARINT_BYTES);
    buffer->count += encode_varint(buffer->items + buffer->count, value);
}

void protobuf_integer(Protobuf *buffer, unsigned field, uint64_t value)
{
    add_varint(buffer, field << 3 | WIRE_VARINT);
    add_varint(buffer, value);
}

void protobuf_packed_integer(Protobuf *buffer, uint64_t value)
{
    add_varint(buffer, value);
}

void protobuf_double(Protobuf *buffer, unsigned field, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    add_varint(buffer, field << 3 | WIRE_64_BITS);
    for (int shift = 0; shift < 64; shift += 8)
        ARRAY_PUSH(buffer, (uint8_t)(bits >> shift));
}

void protobuf_string(Protobuf *buffer, unsigned field, const char *string)
{
    size_t length = strlen(string);
    add_varint(buffer, field << 3 | WIRE_SIZED);
    add_varint(buffer, length);
    ARRAY_RESERVE(buffer, buffer->count + length + 1);
    memcpy(buffer->items + buffer->count, string, length + 1);
    buffer->count += length;
}

/* One byte is kept for the size, which is enough for nearly every message. */
size_t protobuf_begin(Protobuf *buffer, unsigned field)
{
    add_varint(buffer, field << 3 | WIRE_SIZED);
    add_varint(buffer, 0);
    return buffer->count;
}

void protobuf_end(Protobuf *buffer, size_t start)
{
    size_t length = buffer->count - start;
    uint8_t size[MAX_VARINT_BYTES];
    size_t extra = encode_varint(size, length) - 1;
    if (extra) {
        ARRAY_RESERVE(buffer, buffer->count + extra);
        memmove(buffer->items + start + extra, buffer->items + start, length);
        memcpy(buffer->items + start, size + 1, extra);
        buffer->count += extra;
    }
    buffer->items[start - 1] = size[0];
}
