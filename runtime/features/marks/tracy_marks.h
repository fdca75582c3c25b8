/* Tracy's C interface, 0.11 to 0.14, but for the zones of tracy_zones.h. */
#ifndef CALLSIGHT_FEATURES_MARKS_TRACY_MARKS_H
#define CALLSIGHT_FEATURES_MARKS_TRACY_MARKS_H

#include "series.h"
#include "tracy_zones.h"

#include <stdarg.h>
#include <stdio.h>

/* Declares `text`, which has more room than is kept, so that a cut is marked. */
#define TRACY_FORMAT(text, form)                                                                   \
    char text[TRACE_TEXT_MAX + 2];                                                                 \
    va_list arguments;                                                                             \
    int saved_errno = errno;                                                                       \
    va_start(arguments, form);                                                                     \
    if (vsnprintf(text, sizeof text,                                                               \
                  TRACY_IS_CONNECTION(form) ? va_arg(arguments, const char *) : (form),            \
                  arguments) < 0)                                                                  \
        (text)[0] = '\0';                                                                          \
    va_end(arguments);                                                                             \
    errno = saved_errno

#define TRACY_ZONE_FORMAT(name, type)                                                              \
    EXPORTED __attribute__((format(printf, 2, 3))) void name(struct tracy_context context,         \
                                                             const char *form, ...)                \
    {                                                                                              \
        if (context.active && form && marks_are_wanted()) {                                        \
            TRACY_FORMAT(text, form);                                                              \
            zone_add_text(type, text, SIZE_UNTIL_NUL, CALLER);                                     \
        }                                                                                          \
    }

TRACY_ZONE_FORMAT(___tracy_emit_zone_text_fmt, TRACE_OP_TEXT)
TRACY_ZONE_FORMAT(___tracy_emit_zone_name_fmt, TRACE_OP_NAME)

/* Sections may overlap, and end on any thread. So each is a frame, of the set that has its name. */
EXPORTED __attribute__((format(printf, 2, 3))) uint32_t
___tracy_section_enter(uint16_t category IGNORED, const char *form, ...)
{
    struct label *label = NULL;
    if (form && marks_would_be_recorded()) {
        TRACY_FORMAT(name, form);
        label = series_label(LABEL_FRAMES, *name ? name : "(unnamed section)");
        frames_mark_label(label, TRACE_FRAME_BEGIN, CALLER);
    }
    return label ? label->number : 0;
}

EXPORTED void ___tracy_section_leave(uint32_t section)
{
    if (marks_would_be_recorded())
        frames_mark_label(label_numbered(section, LABEL_FRAMES), TRACE_FRAME_END, CALLER);
}

EXPORTED void ___tracy_emit_frame_mark(const char *name)
{
    frames_mark(name, TRACE_FRAME_BOUNDARY, CALLER);
}

EXPORTED void ___tracy_emit_frame_mark_start(const char *name)
{
    frames_mark(name, TRACE_FRAME_BEGIN, CALLER);
}

EXPORTED void ___tracy_emit_frame_mark_end(const char *name)
{
    frames_mark(name, TRACE_FRAME_END, CALLER);
}

EXPORTED void ___tracy_emit_plot(const char *name, double value)
{
    plot_add(name, value, CALLER);
}

EXPORTED void ___tracy_emit_plot_float(const char *name, float value)
{
    plot_add(name, (double)value, CALLER);
}

EXPORTED void ___tracy_emit_plot_int(const char *name, int64_t value)
{
    plot_add(name, (double)value, CALLER);
}

EXPORTED void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step,
                                        int32_t fill, uint32_t color)
{
    callsight_plot_config(name, format, step, fill, color);
}

EXPORTED void ___tracy_emit_message(const char *text, size_t size, int32_t depth IGNORED)
{
    message_add(text, size, 0, CALLER);
}

EXPORTED void ___tracy_emit_messageL(const char *text, int32_t depth IGNORED)
{
    message_add(text, SIZE_UNTIL_NUL, 0, CALLER);
}

EXPORTED void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color,
                                     int32_t depth IGNORED)
{
    message_add(text, size, color, CALLER);
}

EXPORTED void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth IGNORED)
{
    message_add(text, SIZE_UNTIL_NUL, color, CALLER);
}

/* A message has no severity, so one that has no colour is given that of a warning or an error. */
INTERNAL uint32_t tracy_log_color(int8_t severity, int32_t color)
{
    enum {
        WARNING = 3,
        AMBER = 0xFFB000,
        RED = 0xFF4040
    };
    if (color || severity < WARNING)
        return (uint32_t)color;
    return severity == WARNING ? AMBER : RED;
}

EXPORTED void ___tracy_emit_logString(int8_t severity, int32_t color, int32_t depth IGNORED,
                                      size_t size, const char *text)
{
    message_add(text, size, tracy_log_color(severity, color), CALLER);
}

EXPORTED void ___tracy_emit_logStringL(int8_t severity, int32_t color, int32_t depth IGNORED,
                                       const char *text)
{
    message_add(text, SIZE_UNTIL_NUL, tracy_log_color(severity, color), CALLER);
}

EXPORTED void ___tracy_emit_message_appinfo(const char *text, size_t size)
{
    callsight_app_info(text, size);
}

EXPORTED void ___tracy_set_thread_name(const char *name)
{
    callsight_thread_name(name);
}

EXPORTED int32_t ___tracy_connected(void)
{
    return callsight_is_recording();
}

EXPORTED int64_t ___tracy_get_time(void)
{
    return (int64_t)clock_ns(CLOCK_MONOTONIC);
}

/* Callers make marks only while this says yes, so it does so even if tracing is off. */
static bool tracy_is_shut_down;

EXPORTED void ___tracy_startup_profiler(void)
{
    PUBLISH(tracy_is_shut_down, false);
    callsight_start();
}

EXPORTED void ___tracy_shutdown_profiler(void)
{
    PUBLISH(tracy_is_shut_down, true);
    callsight_stop();
}

EXPORTED int32_t ___tracy_profiler_started(void)
{
    return !LOAD(tracy_is_shut_down);
}

/* Places in a lock, the GPU, fibers, images and sampling are accepted and not recorded. The
 * caller removes the arguments on every ABI, so one body serves all. */
#define TRACY_ACCEPTED(name)                                                                       \
    EXPORTED void *___tracy_##name(void)                                                           \
    {                                                                                              \
        return NULL;                                                                               \
    }
#define TRACY_ACCEPTED_GPU(name)                                                                   \
    TRACY_ACCEPTED(emit_gpu_##name) TRACY_ACCEPTED(emit_gpu_##name##_serial)

TRACY_ACCEPTED(emit_frame_image)
TRACY_ACCEPTED(mark_lockable_ctx)
TRACY_ACCEPTED(mark_shared_lockable_ctx)
TRACY_ACCEPTED(section_setup)
TRACY_ACCEPTED(fiber_enter)
TRACY_ACCEPTED(fiber_leave)
TRACY_ACCEPTED(begin_sampling_profiler)
TRACY_ACCEPTED(end_sampling_profiler)
TRACY_ACCEPTED(begin_sampling_profiling)
TRACY_ACCEPTED(end_sampling_profiling)
TRACY_ACCEPTED_GPU(zone_begin)
TRACY_ACCEPTED_GPU(zone_begin_callstack)
TRACY_ACCEPTED_GPU(zone_begin_alloc)
TRACY_ACCEPTED_GPU(zone_begin_alloc_callstack)
TRACY_ACCEPTED_GPU(zone_end)
TRACY_ACCEPTED_GPU(time)
TRACY_ACCEPTED_GPU(new_context)
TRACY_ACCEPTED_GPU(context_name)
TRACY_ACCEPTED_GPU(calibration)
TRACY_ACCEPTED_GPU(time_sync)

#endif
