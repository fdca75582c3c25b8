/* Tracy's C++ interface, for code that is already marked for it. callsight records the zones,
 * frames, plots, messages, locks and names; the rest is accepted and not recorded. It compiles to
 * nothing unless CALLSIGHT_ENABLE or TRACY_ENABLE is defined. */
#ifndef CALLSIGHT_TRACY_HPP
#define CALLSIGHT_TRACY_HPP

#include "colors.hpp"
#include "lockable.hpp"

#include <stdarg.h>
#include <stdio.h>

namespace tracy
{

enum class PlotFormatType : uint8_t {
    Number,
    Memory,
    Percentage,
    Watt
};

CALLSIGHT_TRACY_INLINE_ void SetThreadName(const char *name)
{
    callsight_thread_name(name);
}

CALLSIGHT_TRACY_INLINE_ void SetThreadNameWithHint(const char *name, int32_t)
{
    callsight_thread_name(name);
}

#ifdef CALLSIGHT_ENABLE

CALLSIGHT_TRACY_INLINE_ void StartupProfiler()
{
    callsight_start();
}

CALLSIGHT_TRACY_INLINE_ void ShutdownProfiler()
{
    callsight_stop();
}

/* Ends a zone that has begun. Its name is not Tracy's, whose client may be in the same link. */
class CallsightZone
{
  public:
    CALLSIGHT_TRACY_INLINE_ explicit CallsightZone(bool has_begun) : active(has_begun)
    {
    }
    CallsightZone(const CallsightZone &) = delete;
    CallsightZone &operator=(const CallsightZone &) = delete;

    CALLSIGHT_TRACY_INLINE_ ~CallsightZone()
    {
        if (active)
            callsight_end_();
    }

    CALLSIGHT_TRACY_INLINE_ bool IsActive() const
    {
        return active;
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

    __attribute__((no_instrument_function, format(printf, 3, 4))) void
    Format(void (*mark)(const char *, size_t), const char *format, ...) const
    {
        char text[2050]; /* longer than what is kept, so that a cut is marked */
        va_list arguments;
        if (!active || !callsight_is_recording())
            return;
        va_start(arguments, format);
        if (vsnprintf(text, sizeof text, format, arguments) >= 0)
            mark(text, CALLSIGHT_UNTIL_NUL);
        va_end(arguments);
    }

  private:
    const bool active;
};

#endif

} // namespace tracy

#ifdef CALLSIGHT_ENABLE
#define ZoneTextVF(zone, ...) zone.Format(callsight_zone_text, __VA_ARGS__)
#define ZoneNameVF(zone, ...) zone.Format(callsight_zone_name, __VA_ARGS__)
#define ZoneIsActiveV(zone) zone.IsActive()
#define TracyIsStarted true
/* One scoped zone may lie in the block of another. */
#define ZoneScopedNC(name, color)                                                                  \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")                  \
        ZoneNamedNC(___tracy_scoped_zone, name, color, true);                                      \
    _Pragma("GCC diagnostic pop") static_cast<void>(0)
#else
#define ZoneTextVF(zone, ...)
#define ZoneNameVF(zone, ...)
#define ZoneIsActiveV(zone) false
#define TracyIsStarted false
#define ZoneScopedNC(name, color)
#endif

#define ZoneNamedNC(zone, name, color, active)                                                     \
    CALLSIGHT_TRACY_(tracy::CallsightZone zone(CALLSIGHT_LITERAL_(active, name, color)))
#define ZoneNamed(zone, active) ZoneNamedNC(zone, "", 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, "", color, active)
#define ZoneTransientNC(zone, name, color, active)                                                 \
    CALLSIGHT_TRACY_(tracy::CallsightZone zone(CALLSIGHT_COMPUTED_(active, name, color)))
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneScoped ZoneScopedNC("", 0)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC("", color)

#define ZoneTextV(zone, text, size) CALLSIGHT_TRACY_((zone).Text(text, size))
#define ZoneNameV(zone, name, size) CALLSIGHT_TRACY_((zone).Name(name, size))
#define ZoneColorV(zone, color) CALLSIGHT_TRACY_((zone).Color(color))
#define ZoneValueV(zone, value) CALLSIGHT_TRACY_((zone).Value(value))
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(name, size) ZoneNameV(___tracy_scoped_zone, name, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define FrameMark CALLSIGHT_TRACY_(CALLSIGHT_FRAME())
#define FrameMarkNamed(name) CALLSIGHT_TRACY_(callsight_frame(name))
#define FrameMarkStart(name) CALLSIGHT_TRACY_(callsight_frame_begin(name))
#define FrameMarkEnd(name) CALLSIGHT_TRACY_(callsight_frame_end(name))
#define TracyPlot(name, value) CALLSIGHT_TRACY_(CALLSIGHT_PLOT(name, value))
#define TracyPlotConfig(name, format, step, fill, color)                                           \
    CALLSIGHT_TRACY_(callsight_plot_config(name, static_cast<int>(format), step, fill, color))
#define TracyMessageC(text, size, color) CALLSIGHT_TRACY_(callsight_message(text, size, color))
#define TracyMessage(text, size) TracyMessageC(text, size, 0)
#define TracyMessageL(text) TracyMessageC(text, CALLSIGHT_UNTIL_NUL, 0)
#define TracyMessageLC(text, color) TracyMessageC(text, CALLSIGHT_UNTIL_NUL, color)
#define TracyAppInfo(text, size) CALLSIGHT_TRACY_(callsight_app_info(text, size))
#define TracySetProgramName(name) TracyAppInfo(name, CALLSIGHT_UNTIL_NUL)
#define TracyIsConnected (callsight_is_recording() != 0)

/* The hooks give the callers, so the depth of a call stack is not used. */
#define ZoneNamedS(zone, depth, active) ZoneNamed(zone, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedN(zone, name, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedC(zone, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)
#define ZoneTransientS(zone, depth, active) ZoneTransient(zone, active)
#define ZoneTransientNS(zone, name, depth, active) ZoneTransientN(zone, name, active)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScopedC(color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)
#define TracyMessageS(text, size, depth) TracyMessage(text, size)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, size, color, depth) TracyMessageC(text, size, color)
#define TracyMessageLCS(text, color, depth) TracyMessageLC(text, color)

/* Not recorded. */
#define TracyAlloc(pointer, size)
#define TracyAllocS(pointer, size, depth)
#define TracyAllocN(pointer, size, name)
#define TracyAllocNS(pointer, size, depth, name)
#define TracyFree(pointer)
#define TracyFreeS(pointer, depth)
#define TracyFreeN(pointer, name)
#define TracyFreeNS(pointer, depth, name)
#define TracySecureAlloc(pointer, size)
#define TracySecureAllocS(pointer, size, depth)
#define TracySecureAllocN(pointer, size, name)
#define TracySecureAllocNS(pointer, size, depth, name)
#define TracySecureFree(pointer)
#define TracySecureFreeS(pointer, depth)
#define TracySecureFreeN(pointer, name)
#define TracySecureFreeNS(pointer, depth, name)
#define TracyMemoryDiscard(name)
#define TracyMemoryDiscardS(name, depth)
#define TracySecureMemoryDiscard(name)
#define TracySecureMemoryDiscardS(name, depth)
#define FrameImage(image, width, height, offset, flip)
#define TracySourceCallbackRegister(callback, data)
#define TracyParameterRegister(callback, data)
#define TracyParameterSetup(index, name, is_boolean, value)
#define TracyFiberEnter(name)
#define TracyFiberEnterHint(name, group)
#define TracyFiberLeave
#define TracyNoop

#endif
