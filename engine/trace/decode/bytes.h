/* Numbers in the other byte order. */
#ifndef ENGINE_TRACE_DECODE_BYTES_H
#define ENGINE_TRACE_DECODE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Every format has a 32-bit version that fits 16 bits in its writer's order. */
static inline bool version_is_swapped(uint32_t version)
{
    return version > UINT16_MAX;
}

/* Swaps the fields of a struct in place. `layout` has a digit for each field's size in bytes;
 * spaces are ignored, and the last digit serves for all the fields that remain. */
static inline void swap_fields(void *fields, size_t size, const char *layout)
{
    unsigned char *at = fields, *end = at + size;
    for (size_t width = 1; at < end; at += width) {
        while (*layout == ' ')
            layout++;
        if (*layout)
            width = (size_t)(*layout++ - '0');
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            unsigned char byte = at[low];
            at[low] = at[high];
            at[high] = byte;
        }
    }
}

#endif
