/* The few parts of the protocol buffer encoding that writing needs. */
#ifndef ENGINE_EXPORT_PROTOBUF_H
#define ENGINE_EXPORT_PROTOBUF_H

#include "engine/base/array.h"

#include <stdint.h>

/* All zeros is empty. Free it with ARRAY_FREE. */
typedef ARRAY(uint8_t) Protobuf;

void protobuf_integer(Protobuf *buffer, unsigned field, uint64_t value);
void protobuf_double(Protobuf *buffer, unsigned field, double value);
void protobuf_string(Protobuf *buffer, unsigned field, const char *string);
/* Opens a nested message. Pass the result to protobuf_end, innermost first. */
size_t protobuf_begin(Protobuf *buffer, unsigned field);
void protobuf_end(Protobuf *buffer, size_t start);
/* One of a packed list, which is opened and ended like a message. */
void protobuf_packed_integer(Protobuf *buffer, uint64_t value);

#endif
