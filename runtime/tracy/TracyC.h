/* Tracy's C interface, for code that is already marked for it. Images, fibers and the GPU are
 * accepted and not recorded. It compiles to nothing unless CALLSIGHT_ENABLE or TRACY_ENABLE is
 * defined. */
#ifndef CALLSIGHT_TRACY_C_H
#define CALLSIGHT_TRACY_C_H

#include "entries.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber = CALLSIGHT_PLOT_NUMBER,
    TracyPlotFormatMemory = CALLSIGHT_PLOT_MEMORY,
    TracyPlotFormatPercentage = CALLSIGHT_PLOT_PERCENTAGE,
    TracyPlotFormatWatt = CALLSIGHT_PLOT_WATT
};

enum TracyMessageSeverity {
    TracyMessageSeverityTrace,
    TracyMessageSeverityDebug,
    TracyMessageSeverityInfo,
    TracyMessageSeverityWarning,
    TracyMessageSeverityError,
    TracyMessageSeverityFatal
};

#ifdef CALLSIGHT_ENABLE
#define TracyCZoneNC(zone, name, color, is_active)                                                 \
    TracyCZoneCtx zone = {0, CALLSIGHT_LITERAL_(is_active, name, color)};
#define TracyCSectionEnterCategory(category, ...) ___tracy_section_enter(category, __VA_ARGS__)
#define TracyCIsStarted ___tracy_profiler_started()
#define TracyCBeginSamplingProfiling() ___tracy_begin_sampling_profiling()
#else
#define TracyCZoneNC(zone, name, color, is_active)
#define TracyCSectionEnterCategory(category, ...) 0
#define TracyCIsStarted 0
#define TracyCBeginSamplingProfiling() 0
#endif

#define TracyCZoneEnd(zone) CALLSIGHT_TRACY_((zone).active ? callsight_end_() : (void)0;)
#define TracyCZoneText(zone, text, size)                                                           \
    CALLSIGHT_TRACY_(___tracy_emit_zone_text(zone, text, size);)
#define TracyCZoneName(zone, name, size)                                                           \
    CALLSIGHT_TRACY_(___tracy_emit_zone_name(zone, name, size);)
#define TracyCZoneTextF(zone, ...) CALLSIGHT_TRACY_(___tracy_emit_zone_text_fmt(zone, __VA_ARGS__);)
#define TracyCZoneNameF(zone, ...) CALLSIGHT_TRACY_(___tracy_emit_zone_name_fmt(zone, __VA_ARGS__);)
#define TracyCZoneColor(zone, color) CALLSIGHT_TRACY_(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) CALLSIGHT_TRACY_(___tracy_emit_zone_value(zone, value);)
#define TracyCZone(zone, active) TracyCZoneNC(zone, "", 0, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, "", color, active)

/* Code that is marked for Tracy may leave out the semicolon after these. */
#define TracyCFrameMark CALLSIGHT_TRACY_(CALLSIGHT_FRAME();)
#define TracyCFrameMarkNamed(name) CALLSIGHT_TRACY_(callsight_frame(name);)
#define TracyCFrameMarkStart(name) CALLSIGHT_TRACY_(callsight_frame_begin(name);)
#define TracyCFrameMarkEnd(name) CALLSIGHT_TRACY_(callsight_frame_end(name);)
#define TracyCSectionEnter(...) TracyCSectionEnterCategory(0, __VA_ARGS__)
#define TracyCSectionLeave(section) CALLSIGHT_TRACY_(___tracy_section_leave(section);)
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

#define TracyCLockCtx(lock)
#define TracyCLockAnnounce(lock) CALLSIGHT_TRACY_((lock) = ___tracy_announce_lockable_ctx(0);)
#define TracyCLockTerminate(lock) CALLSIGHT_TRACY_(___tracy_terminate_lockable_ctx(lock);)
#define TracyCLockCustomName(lock, name, size)                                                     \
    CALLSIGHT_TRACY_(___tracy_custom_name_lockable_ctx(lock, name, size);)
#define TracyCLockMark(lock) CALLSIGHT_TRACY_((void)(lock);)
#define TracyCLockBeforeLock(lock) CALLSIGHT_TRACY_(___tracy_before_lock_lockable_ctx(lock);)
#define TracyCLockAfterLock(lock) CALLSIGHT_TRACY_(___tracy_after_lock_lockable_ctx(lock);)
#define TracyCLockAfterUnlock(lock) CALLSIGHT_TRACY_(___tracy_after_unlock_lockable_ctx(lock);)
#define TracyCLockAfterTryLock(lock, was_taken)                                                    \
    CALLSIGHT_TRACY_(___tracy_after_try_lock_lockable_ctx(lock, was_taken);)

#define TracyCSharedLockCtx(lock)
#define TracyCSharedLockAnnounce(lock)                                                             \
    CALLSIGHT_TRACY_((lock) = ___tracy_announce_shared_lockable_ctx(0);)
#define TracyCSharedLockTerminate(lock)                                                            \
    CALLSIGHT_TRACY_(___tracy_terminate_shared_lockable_ctx(lock);)
#define TracyCSharedLockCustomName(lock, name, size)                                               \
    CALLSIGHT_TRACY_(___tracy_custom_name_shared_lockable_ctx(lock, name, size);)
#define TracyCSharedLockMark(lock) CALLSIGHT_TRACY_((void)(lock);)
#define TracyCSharedLockBeforeLock(lock)                                                           \
    CALLSIGHT_TRACY_(___tracy_before_lock_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterLock(lock)                                                            \
    CALLSIGHT_TRACY_(___tracy_after_lock_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterUnlock(lock)                                                          \
    CALLSIGHT_TRACY_(___tracy_after_unlock_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterTryLock(lock, was_taken)                                              \
    CALLSIGHT_TRACY_(___tracy_after_try_lock_shared_lockable_ctx(lock, was_taken);)
#define TracyCSharedLockBeforeSharedLock(lock)                                                     \
    CALLSIGHT_TRACY_(___tracy_before_lock_shared_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterSharedLock(lock)                                                      \
    CALLSIGHT_TRACY_(___tracy_after_lock_shared_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterSharedUnlock(lock)                                                    \
    CALLSIGHT_TRACY_(___tracy_after_unlock_shared_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterTrySharedLock(lock, was_taken)                                        \
    CALLSIGHT_TRACY_(___tracy_after_try_lock_shared_shared_lockable_ctx(lock, was_taken);)

#define TracyCAlloc(pointer, size) CALLSIGHT_TRACY_(___tracy_emit_memory_alloc(pointer, size, 0))
#define TracyCAllocN(pointer, size, name)                                                          \
    CALLSIGHT_TRACY_(___tracy_emit_memory_alloc_named(pointer, size, 0, name))
#define TracyCFree(pointer) CALLSIGHT_TRACY_(___tracy_emit_memory_free(pointer, 0))
#define TracyCFreeN(pointer, name)                                                                 \
    CALLSIGHT_TRACY_(___tracy_emit_memory_free_named(pointer, 0, name))
#define TracyCMemoryDiscard(name) CALLSIGHT_TRACY_(___tracy_emit_memory_discard(name, 0);)
#define TracyCAllocS(pointer, size, depth) TracyCAlloc(pointer, size)
#define TracyCSecureAlloc(pointer, size) TracyCAlloc(pointer, size)
#define TracyCSecureAllocS(pointer, size, depth) TracyCAlloc(pointer, size)
#define TracyCAllocNS(pointer, size, depth, name) TracyCAllocN(pointer, size, name)
#define TracyCSecureAllocN(pointer, size, name) TracyCAllocN(pointer, size, name)
#define TracyCSecureAllocNS(pointer, size, depth, name) TracyCAllocN(pointer, size, name)
#define TracyCFreeS(pointer, depth) TracyCFree(pointer)
#define TracyCSecureFree(pointer) TracyCFree(pointer)
#define TracyCSecureFreeS(pointer, depth) TracyCFree(pointer)
#define TracyCFreeNS(pointer, depth, name) TracyCFreeN(pointer, name)
#define TracyCSecureFreeN(pointer, name) TracyCFreeN(pointer, name)
#define TracyCSecureFreeNS(pointer, depth, name) TracyCFreeN(pointer, name)
#define TracyCMemoryDiscardS(name, depth) TracyCMemoryDiscard(name)
#define TracyCSecureMemoryDiscard(name) TracyCMemoryDiscard(name)
#define TracyCSecureMemoryDiscardS(name, depth) TracyCMemoryDiscard(name)

/* Not recorded. */
#define TracyCFrameImage(image, width, height, offset, flip)                                       \
    CALLSIGHT_TRACY_(___tracy_emit_frame_image(image, width, height, offset, flip);)
#define TracyCSectionSetup(...) CALLSIGHT_TRACY_(___tracy_section_setup(__VA_ARGS__);)
#define TracyCFiberEnter(name) CALLSIGHT_TRACY_(___tracy_fiber_enter(name);)
#define TracyCFiberLeave CALLSIGHT_TRACY_(___tracy_fiber_leave();)
#define TracyCEndSamplingProfiling() CALLSIGHT_TRACY_(___tracy_end_sampling_profiling())

#endif
