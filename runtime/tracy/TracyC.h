/* Tracy's C interface, for code that is already marked for it. callsight records the zones, frames,
 * plots, messages, locks and names; the rest is accepted and not recorded. It compiles to nothing
 * unless CALLSIGHT_ENABLE or TRACY_ENABLE is defined. */
#ifndef CALLSIGHT_TRACY_C_H
#define CALLSIGHT_TRACY_C_H

#include "locks.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber = CALLSIGHT_PLOT_NUMBER,
    TracyPlotFormatMemory = CALLSIGHT_PLOT_MEMORY,
    TracyPlotFormatPercentage = CALLSIGHT_PLOT_PERCENTAGE,
    TracyPlotFormatWatt = CALLSIGHT_PLOT_WATT
};

typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

#ifdef CALLSIGHT_ENABLE

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* For bindings that call the entry points themselves. */
typedef const struct ___tracy_source_location_data *callsight_tracy_location_;
uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                               const char *function, size_t function_size, uint32_t color);
uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                    const char *function, size_t function_size, const char *name,
                                    size_t name_size, uint32_t color);
TracyCZoneCtx ___tracy_emit_zone_begin(callsight_tracy_location_ location, int32_t active);
TracyCZoneCtx ___tracy_emit_zone_begin_callstack(callsight_tracy_location_ location, int32_t depth,
                                                 int32_t active);
TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t location, int32_t active);
TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t location, int32_t depth,
                                                       int32_t active);
void ___tracy_emit_zone_end(TracyCZoneCtx zone);
void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size);
void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *name, size_t size);
void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color);
void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value);
void ___tracy_emit_frame_mark(const char *name);
void ___tracy_emit_frame_mark_start(const char *name);
void ___tracy_emit_frame_mark_end(const char *name);
void ___tracy_emit_plot(const char *name, double value);
void ___tracy_emit_plot_float(const char *name, float value);
void ___tracy_emit_plot_int(const char *name, int64_t value);
void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                               uint32_t color);
void ___tracy_emit_message(const char *text, size_t size, int32_t depth);
void ___tracy_emit_messageL(const char *text, int32_t depth);
void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color, int32_t depth);
void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth);
void ___tracy_emit_message_appinfo(const char *text, size_t size);
void ___tracy_set_thread_name(const char *name);
int32_t ___tracy_connected(void);
void ___tracy_startup_profiler(void);
void ___tracy_shutdown_profiler(void);
int32_t ___tracy_profiler_started(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#define TracyCZoneNC(zone, name, color, is_active)                                                 \
    TracyCZoneCtx zone = {0, CALLSIGHT_LITERAL_(is_active, name, color)};
#define TracyCZoneEnd(zone) ((zone).active ? callsight_end_() : (void)0);
#define TracyCZoneText(zone, text, size) ___tracy_emit_zone_text(zone, text, size);
#define TracyCZoneName(zone, name, size) ___tracy_emit_zone_name(zone, name, size);
#define TracyCZoneColor(zone, color) ___tracy_emit_zone_color(zone, color);
#define TracyCZoneValue(zone, value) ___tracy_emit_zone_value(zone, value);
#define TracyCIsStarted ___tracy_profiler_started()

#else

#define TracyCZoneNC(zone, name, color, is_active)
#define TracyCZoneEnd(zone)
#define TracyCZoneText(zone, text, size)
#define TracyCZoneName(zone, name, size)
#define TracyCZoneColor(zone, color)
#define TracyCZoneValue(zone, value)
#define TracyCIsStarted 0

#endif

#define TracyCLockAnnounce(lock) CALLSIGHT_TRACY_((lock) = ___tracy_announce_lockable_ctx(0);)
#define TracyCLockTerminate(lock) CALLSIGHT_TRACY_(___tracy_terminate_lockable_ctx(lock);)
#define TracyCLockBeforeLock(lock) CALLSIGHT_TRACY_(___tracy_before_lock_lockable_ctx(lock);)
#define TracyCLockAfterLock(lock) CALLSIGHT_TRACY_(___tracy_after_lock_lockable_ctx(lock);)
#define TracyCLockAfterUnlock(lock) CALLSIGHT_TRACY_(___tracy_after_unlock_lockable_ctx(lock);)
#define TracyCLockAfterTryLock(lock, was_taken)                                                    \
    CALLSIGHT_TRACY_(___tracy_after_try_lock_lockable_ctx(lock, was_taken);)
#define TracyCLockCustomName(lock, name, size)                                                     \
    CALLSIGHT_TRACY_(___tracy_custom_name_lockable_ctx(lock, name, size);)

#define TracyCZone(zone, active) TracyCZoneNC(zone, "", 0, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, "", color, active)

/* Code that is marked for Tracy may leave out the semicolon after these. */
#define TracyCFrameMark CALLSIGHT_TRACY_(CALLSIGHT_FRAME();)
#define TracyCFrameMarkNamed(name) CALLSIGHT_TRACY_(callsight_frame(name);)
#define TracyCFrameMarkStart(name) CALLSIGHT_TRACY_(callsight_frame_begin(name);)
#define TracyCFrameMarkEnd(name) CALLSIGHT_TRACY_(callsight_frame_end(name);)
#define TracyCPlot(name, value) CALLSIGHT_TRACY_(CALLSIGHT_PLOT(name, value);)
#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) TracyCPlot(name, value)
#define TracyCPlotConfig(name, format, step, fill, color)                                          \
    CALLSIGHT_TRACY_(callsight_plot_config(name, format, step, fill, color);)
#define TracyCMessageC(text, size, color) CALLSIGHT_TRACY_(callsight_message(text, size, color);)
#define TracyCMessage(text, size) TracyCMessageC(text, size, 0)
#define TracyCMessageL(text) TracyCMessageC(text, CALLSIGHT_UNTIL_NUL, 0)
#define TracyCMessageLC(text, color) TracyCMessageC(text, CALLSIGHT_UNTIL_NUL, color)
#define TracyCAppInfo(text, size) CALLSIGHT_TRACY_(callsight_app_info(text, size);)
#define TracyCSetThreadName(name) CALLSIGHT_TRACY_(callsight_thread_name(name);)
#define TracyCIsConnected callsight_is_recording()

/* The hooks give the callers, so the depth of a call stack is not used. */
#define TracyCZoneS(zone, depth, active) TracyCZone(zone, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneN(zone, name, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneC(zone, color, active)
#define TracyCZoneNCS(zone, name, color, depth, active) TracyCZoneNC(zone, name, color, active)
#define TracyCMessageS(text, size, depth) TracyCMessage(text, size)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, size, color, depth) TracyCMessageC(text, size, color)
#define TracyCMessageLCS(text, color, depth) TracyCMessageLC(text, color)

/* Not recorded. */
#define TracyCAlloc(pointer, size)
#define TracyCAllocS(pointer, size, depth)
#define TracyCAllocN(pointer, size, name)
#define TracyCAllocNS(pointer, size, depth, name)
#define TracyCFree(pointer)
#define TracyCFreeS(pointer, depth)
#define TracyCFreeN(pointer, name)
#define TracyCFreeNS(pointer, depth, name)
#define TracyCSecureAlloc(pointer, size)
#define TracyCSecureAllocS(pointer, size, depth)
#define TracyCSecureAllocN(pointer, size, name)
#define TracyCSecureAllocNS(pointer, size, depth, name)
#define TracyCSecureFree(pointer)
#define TracyCSecureFreeS(pointer, depth)
#define TracyCSecureFreeN(pointer, name)
#define TracyCSecureFreeNS(pointer, depth, name)
#define TracyCMemoryDiscard(name)
#define TracyCMemoryDiscardS(name, depth)
#define TracyCSecureMemoryDiscard(name)
#define TracyCSecureMemoryDiscardS(name, depth)
#define TracyCFrameImage(image, width, height, offset, flip)
#define TracyCLockCtx(lock)
#define TracyCLockMark(lock)
#define TracyCFiberEnter(name)
#define TracyCFiberLeave
#define TracyCBeginSamplingProfiling() 0
#define TracyCEndSamplingProfiling()

#endif
