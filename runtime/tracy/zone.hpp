/* Tracy's C++ zone, which ends with its scope. */
#ifndef CALLSIGHT_TRACY_ZONE_HPP
#define CALLSIGHT_TRACY_ZONE_HPP

#include "entries.h"

#ifdef CALLSIGHT_ENABLE

namespace tracy
{

struct SourceLocationData {
    const char *name, *function, *file;
    uint32_t line, color;
};

class ScopedZone
{
  public:
    /* For the macros, which begin the zone by its cached number. */
    struct Begun {
        bool is_active;
    };
    CALLSIGHT_TRACY_INLINE_ explicit ScopedZone(Begun begun) : active(begun.is_active)
    {
    }

    CALLSIGHT_TRACY_INLINE_ ScopedZone(const SourceLocationData *at, int32_t = -1,
                                       bool is_active = true)
        : active(is_active && callsight_is_on_())
    {
        if (active)
            callsight_zone_begin_at(at->name, at->function, at->file, at->line, at->color);
    }

    CALLSIGHT_TRACY_INLINE_ ScopedZone(uint32_t line, const char *file, size_t file_size,
                                       const char *function, size_t function_size, const char *name,
                                       size_t name_size, uint32_t color, int32_t = -1,
                                       bool is_active = true)
        : active(is_active && callsight_is_on_() &&
                 ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc_name(line, file, file_size,
                                                                           function, function_size,
                                                                           name, name_size, color),
                                                1)
                     .active)
    {
    }

    CALLSIGHT_TRACY_INLINE_ ScopedZone(uint32_t line, const char *file, size_t file_size,
                                       const char *function, size_t function_size, const char *name,
                                       size_t name_size, int32_t depth, bool is_active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0, depth,
                     is_active)
    {
    }

    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;

    CALLSIGHT_TRACY_INLINE_ ~ScopedZone()
    {
        if (active)
            callsight_end_();
    }

    CALLSIGHT_TRACY_INLINE_ bool IsActive() const
    {
        return active;
    }

    CALLSIGHT_TRACY_INLINE_ TracyCZoneCtx Context() const
    {
        return TracyCZoneCtx{0, active};
    }

    CALLSIGHT_TRACY_INLINE_ void Text(const char *text, size_t size) const
    {
        if (active)
            callsight_zone_text(text, size);
    }

    CALLSIGHT_TRACY_INLINE_ void Name(const char *name, size_t size) const
    {
        if (active)
            callsight_zone_name(name, size);
    }

    CALLSIGHT_TRACY_INLINE_ void Color(uint32_t color) const
    {
        if (active)
            callsight_zone_color(color);
    }

    CALLSIGHT_TRACY_INLINE_ void Value(uint64_t value) const
    {
        if (active)
            callsight_zone_value(value);
    }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-security"
    template <class... Values>
    CALLSIGHT_TRACY_INLINE_ void TextFmt(const char *form, Values... values) const
    {
        ___tracy_emit_zone_text_fmt(Context(), form, values...);
    }

    template <class... Values>
    CALLSIGHT_TRACY_INLINE_ void NameFmt(const char *form, Values... values) const
    {
        ___tracy_emit_zone_name_fmt(Context(), form, values...);
    }
#pragma GCC diagnostic pop

  private:
    const bool active;
};

} // namespace tracy

#endif

#endif
