/* Tracy's C++ interface, for code that is already marked for it. Images, fibers and parameters are
 * accepted and not recorded. It compiles to nothing unless CALLSIGHT_ENABLE or TRACY_ENABLE is
 * defined. */
#ifndef CALLSIGHT_TRACY_HPP
#define CALLSIGHT_TRACY_HPP

#include "colors.hpp"
#include "lockable.hpp"
#include "profiler.hpp"

#ifdef CALLSIGHT_ENABLE

/* Code that is marked for Tracy counts on what its header includes. */
#include <assert.h>
#include <atomic>
#include <limits>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ZoneIsActiveV(zone) (zone).IsActive()
#define TracyIsStarted tracy::IsProfilerStarted()
#define TracySectionEnterCategory(category, ...) ___tracy_section_enter(category, __VA_ARGS__)
/* One scoped zone may lie in the block of another. The semicolon after it may be left out. */
#define SuppressVarShadowWarning(...)                                                              \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") __VA_ARGS__;     \
    _Pragma("GCC diagnostic pop")
#define ZoneScopedNC(name, color)                                                                  \
    SuppressVarShadowWarning(ZoneNamedNC(___tracy_scoped_zone, name, color, true))
#else
#define ZoneIsActiveV(zone) false
#define TracyIsStarted false
#define TracySectionEnterCategory(category, ...) 0
#define ZoneScopedNC(name, color)
#endif

#define CALLSIGHT_TRACY_ZONE_(zone, begin)                                                         \
    CALLSIGHT_TRACY_(tracy::ScopedZone zone(tracy::ScopedZone::Begun{begin}))
#define ZoneNamedNC(zone, name, color, active)                                                     \
    CALLSIGHT_TRACY_ZONE_(zone, CALLSIGHT_LITERAL_(active, name, color))
#define ZoneNamed(zone, active) ZoneNamedNC(zone, "", 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, "", color, active)
#define ZoneTransientNC(zone, name, color, active)                                                 \
    CALLSIGHT_TRACY_ZONE_(zone, CALLSIGHT_COMPUTED_(active, name, color))
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneScoped ZoneScopedNC("", 0)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC("", color)

#define ZoneTextV(zone, text, size) CALLSIGHT_TRACY_((zone).Text(text, size))
#define ZoneNameV(zone, name, size) CALLSIGHT_TRACY_((zone).Name(name, size))
#define ZoneTextVF(zone, ...)                                                                      \
    CALLSIGHT_TRACY_(___tracy_emit_zone_text_fmt((zone).Context(), __VA_ARGS__))
#define ZoneNameVF(zone, ...)                                                                      \
    CALLSIGHT_TRACY_(___tracy_emit_zone_name_fmt((zone).Context(), __VA_ARGS__))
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
#define TracySectionEnter(...) TracySectionEnterCategory(0, __VA_ARGS__)
#define TracySectionLeave(section) CALLSIGHT_TRACY_(___tracy_section_leave(section))
#define TracyPlot(name, value) CALLSIGHT_TRACY_(CALLSIGHT_PLOT(name, value))
#define TracyPlotConfig(name, format, step, fill, color)                                           \
    CALLSIGHT_TRACY_(callsight_plot_config(name, static_cast<int>(format), step, fill, color))
#define TracyMessageC(text, size, color) CALLSIGHT_TRACY_(callsight_message(text, size, color))
#define TracyMessage(text, size) TracyMessageC(text, size, 0)
#define TracyMessageL(text) TracyMessageC(text, CALLSIGHT_UNTIL_NUL, 0)
#define TracyMessageLC(text, color) TracyMessageC(text, CALLSIGHT_UNTIL_NUL, color)
#define TracyLogString(...)                                                                        \
    CALLSIGHT_TRACY_(tracy::Profiler::LogString(tracy::MessageSourceType::User, __VA_ARGS__))
#define TracyAppInfo(text, size) CALLSIGHT_TRACY_(callsight_app_info(text, size))
#define TracySetProgramName(name) CALLSIGHT_TRACY_(tracy::Profiler::SetProgramName(name);)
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

#define TracyAlloc(pointer, size) CALLSIGHT_TRACY_(___tracy_emit_memory_alloc(pointer, size, 0))
#define TracyAllocN(pointer, size, name)                                                           \
    CALLSIGHT_TRACY_(___tracy_emit_memory_alloc_named(pointer, size, 0, name))
#define TracyFree(pointer) CALLSIGHT_TRACY_(___tracy_emit_memory_free(pointer, 0))
#define TracyFreeN(pointer, name)                                                                  \
    CALLSIGHT_TRACY_(___tracy_emit_memory_free_named(pointer, 0, name))
#define TracyMemoryDiscard(name) CALLSIGHT_TRACY_(___tracy_emit_memory_discard(name, 0))
#define TracyAllocS(pointer, size, depth) TracyAlloc(pointer, size)
#define TracySecureAlloc(pointer, size) TracyAlloc(pointer, size)
#define TracySecureAllocS(pointer, size, depth) TracyAlloc(pointer, size)
#define TracyAllocNS(pointer, size, depth, name) TracyAllocN(pointer, size, name)
#define TracySecureAllocN(pointer, size, name) TracyAllocN(pointer, size, name)
#define TracySecureAllocNS(pointer, size, depth, name) TracyAllocN(pointer, size, name)
#define TracyFreeS(pointer, depth) TracyFree(pointer)
#define TracySecureFree(pointer) TracyFree(pointer)
#define TracySecureFreeS(pointer, depth) TracyFree(pointer)
#define TracyFreeNS(pointer, depth, name) TracyFreeN(pointer, name)
#define TracySecureFreeN(pointer, name) TracyFreeN(pointer, name)
#define TracySecureFreeNS(pointer, depth, name) TracyFreeN(pointer, name)
#define TracyMemoryDiscardS(name, depth) TracyMemoryDiscard(name)
#define TracySecureMemoryDiscard(name) TracyMemoryDiscard(name)
#define TracySecureMemoryDiscardS(name, depth) TracyMemoryDiscard(name)

/* Not recorded. */
#define CALLSIGHT_TRACY_ACCEPT_(...) CALLSIGHT_TRACY_(tracy::Profiler::Accept(__VA_ARGS__))
#define FrameImage(...) CALLSIGHT_TRACY_ACCEPT_(__VA_ARGS__)
#define TracySectionSetup(...) CALLSIGHT_TRACY_(___tracy_section_setup(__VA_ARGS__))
#define TracySourceCallbackRegister(...) CALLSIGHT_TRACY_ACCEPT_(__VA_ARGS__)
#define TracyParameterRegister(...) CALLSIGHT_TRACY_ACCEPT_(__VA_ARGS__)
#define TracyParameterSetup(...) CALLSIGHT_TRACY_ACCEPT_(__VA_ARGS__)
#define TracyFiberEnter(name) CALLSIGHT_TRACY_ACCEPT_(name)
#define TracyFiberEnterHint(name, group) CALLSIGHT_TRACY_ACCEPT_(name, group)
#define TracyFiberLeave CALLSIGHT_TRACY_ACCEPT_()
#define TracyNoop CALLSIGHT_TRACY_ACCEPT_()

#endif
