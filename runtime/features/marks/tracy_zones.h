/* The zones of Tracy's C interface, 0.11 to 0.14. tracy_marks.h has the rest. */
#ifndef CALLSIGHT_FEATURES_MARKS_TRACY_ZONES_H
#define CALLSIGHT_FEATURES_MARKS_TRACY_ZONES_H

#include "marks.h"

struct tracy_context {
    uint32_t id;
    int32_t active;
};

/* Under TRACY_ON_DEMAND, 0.14 has a second word in its context, which moves each later argument by
 * one register. Every caller is given this as that word, and such a caller passes it back. */
#if (defined(__x86_64__) || defined(__aarch64__)) && defined(__LP64__)
#define TRACY_CONNECTION 0x7f3a9c5de1b24c69U
#define TRACY_IS_CONNECTION(value) ((value) == (__typeof__(value))TRACY_CONNECTION)
struct tracy_begun {
    struct tracy_context context;
    uint64_t connection;
};
#define TRACY_NOT_BEGUN                                                                            \
    {                                                                                              \
        {0, 0}, TRACY_CONNECTION                                                                   \
    }
#else
#define TRACY_IS_CONNECTION(value) false
struct tracy_begun {
    struct tracy_context context;
};
#define TRACY_NOT_BEGUN                                                                            \
    {                                                                                              \
        {                                                                                          \
            0, 0                                                                                   \
        }                                                                                          \
    }
#endif

/* A zone that begins while nothing records is inactive, so its end does nothing. */
#define TRACY_ZONE_BEGIN(name, parameters, label)                                                  \
    EXPORTED struct tracy_begun name parameters {                                                  \
        struct tracy_begun begun = TRACY_NOT_BEGUN;                                                \
        if (active && location && marks_are_wanted()) {                                            \
            zone_begin(label, CALLER);                                                             \
            begun.context.active = 1;                                                              \
        }                                                                                          \
        return begun;                                                                              \
    }

#define IGNORED __attribute__((unused))

TRACY_ZONE_BEGIN(___tracy_emit_zone_begin, (const struct location *location, int32_t active),
                 location_label(location, location))
TRACY_ZONE_BEGIN(___tracy_emit_zone_begin_callstack,
                 (const struct location *location, int32_t depth IGNORED, int32_t active),
                 location_label(location, location))
TRACY_ZONE_BEGIN(___tracy_emit_zone_begin_alloc, (uint64_t location, int32_t active),
                 label_numbered(location, LABEL_ZONE))
TRACY_ZONE_BEGIN(___tracy_emit_zone_begin_alloc_callstack,
                 (uint64_t location, int32_t depth IGNORED, int32_t active),
                 label_numbered(location, LABEL_ZONE))

/* Nothing is allocated: the result is the number of the label, and may be used again. */
EXPORTED uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                             const char *function, size_t function_size,
                                             const char *name, size_t name_size, uint32_t color)
{
    const char *fields[LABEL_FIELDS];
    size_t sizes[LABEL_FIELDS];
    struct label *label;
    fields[0] = name;
    fields[1] = function;
    fields[2] = file;
    sizes[0] = name_size;
    sizes[1] = function_size;
    sizes[2] = file_size;
    label = marks_are_enabled() ? zone_label(fields, sizes, line, color) : NULL;
    return label ? label->number : 0;
}

EXPORTED uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                                        const char *function, size_t function_size, uint32_t color)
{
    return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, NULL, 0,
                                      color);
}

EXPORTED void ___tracy_emit_zone_end(struct tracy_context context)
{
    if (context.active && marks_are_on())
        zone_end(CALLER);
}

#define TRACY_ZONE_TEXT(name, type)                                                                \
    EXPORTED void name(struct tracy_context context, const char *text, size_t size, size_t later)  \
    {                                                                                              \
        bool is_moved = TRACY_IS_CONNECTION(text);                                                 \
        if (context.active)                                                                        \
            zone_add_text(type, is_moved ? (const char *)size : text, is_moved ? later : size,     \
                          CALLER);                                                                 \
    }

TRACY_ZONE_TEXT(___tracy_emit_zone_text, TRACE_OP_TEXT)
TRACY_ZONE_TEXT(___tracy_emit_zone_name, TRACE_OP_NAME)

EXPORTED void ___tracy_emit_zone_color(struct tracy_context context, uint32_t color, uint32_t later)
{
    if (context.active)
        zone_set_color(TRACY_IS_CONNECTION(color) ? later : color, CALLER);
}

EXPORTED void ___tracy_emit_zone_value(struct tracy_context context, uint64_t value, uint64_t later)
{
    if (context.active)
        zone_add_value(TRACY_IS_CONNECTION(value) ? later : value, CALLER);
}

#endif
