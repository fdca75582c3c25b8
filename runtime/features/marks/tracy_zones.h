/* The zones of Tracy's C interface, 0.11 to 0.14. tracy_marks.h has the rest. */
#ifndef CALLSIGHT_FEATURES_MARKS_TRACY_ZONES_H
#define CALLSIGHT_FEATURES_MARKS_TRACY_ZONES_H

#include "marks.h"

struct tracy_context {
    uint32_t id;
    int32_t active;
};

/* A zone that begins while nothing records is inactive, so its end does nothing. */
#define TRACY_ZONE_BEGIN(name, parameters, label)                                                  \
    EXPORTED struct tracy_context name parameters {                                                \
        struct tracy_context context = {0, 0};                                                     \
        if (active && location && marks_are_wanted()) {                                            \
            zone_begin(label, CALLER);                                                             \
            context.active = 1;                                                                    \
        }                                                                                          \
        return context;                                                                            \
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

EXPORTED void ___tracy_emit_zone_text(struct tracy_context context, const char *text, size_t size)
{
    if (context.active)
        zone_add_text(TRACE_OP_TEXT, text, size, CALLER);
}

EXPORTED void ___tracy_emit_zone_name(struct tracy_context context, const char *name, size_t size)
{
    if (context.active)
        zone_add_text(TRACE_OP_NAME, name, size, CALLER);
}

EXPORTED void ___tracy_emit_zone_color(struct tracy_context context, uint32_t color)
{
    if (context.active)
        zone_set_color(color, CALLER);
}

EXPORTED void ___tracy_emit_zone_value(struct tracy_context context, uint64_t value)
{
    if (context.active)
        zone_add_value(value, CALLER);
}

#endif
