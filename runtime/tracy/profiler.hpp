/* The functions of Tracy's C++ interface, which wrappers call in place of its macros. */
#ifndef CALLSIGHT_TRACY_PROFILER_HPP
#define CALLSIGHT_TRACY_PROFILER_HPP

#include "entries.h"

enum {
    TracyParamTypeInt,
    TracyParamTypeBool,
    TracyParamTypeTrigger
};

namespace tracy
{

enum class PlotFormatType : uint8_t {
    Number,
    Memory,
    Percentage,
    Watt
};

enum class MessageSeverity : uint8_t {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Fatal
};

enum class MessageSourceType : uint8_t {
    User,
    Tracy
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

enum class QueueType : uint8_t {
    FrameMarkMsgStart,
    FrameMarkMsgEnd
};

using ParameterCallback = void (*)(void *, uint32_t, int32_t);
using SourceContentsCallback = char *(*)(void *, const char *, size_t &);

#define CALLSIGHT_TRACY_STATIC_ static CALLSIGHT_TRACY_INLINE_
/* The entry point takes the arguments of every version. */
#define CALLSIGHT_TRACY_FORWARD_(name, entry)                                                      \
    template <class... Arguments>                                                                  \
    CALLSIGHT_TRACY_STATIC_ auto name(Arguments... arguments)->decltype(entry(arguments...))       \
    {                                                                                              \
        return entry(arguments...);                                                                \
    }

class Profiler
{
  public:
    CALLSIGHT_TRACY_STATIC_ int64_t GetTime()
    {
        return ___tracy_get_time();
    }

    CALLSIGHT_TRACY_STATIC_ void SendFrameMark(const char *name)
    {
        callsight_frame(name);
    }

    CALLSIGHT_TRACY_STATIC_ void SendFrameMark(const char *name, QueueType type)
    {
        if (type == QueueType::FrameMarkMsgStart)
            callsight_frame_begin(name);
        else
            callsight_frame_end(name);
    }

    template <class Number> CALLSIGHT_TRACY_STATIC_ void PlotData(const char *name, Number value)
    {
        CALLSIGHT_PLOT(name, value);
    }

    CALLSIGHT_TRACY_STATIC_ void ConfigurePlot(const char *name, PlotFormatType format, bool step,
                                               bool fill, uint32_t color)
    {
        callsight_plot_config(name, static_cast<int>(format), step, fill, color);
    }

    CALLSIGHT_TRACY_STATIC_ void LogString(MessageSourceType, MessageSeverity severity,
                                           uint32_t color, int32_t depth, size_t size,
                                           const char *text)
    {
        ___tracy_emit_logString(static_cast<int8_t>(severity), static_cast<int32_t>(color), depth,
                                size, text);
    }

    CALLSIGHT_TRACY_STATIC_ void LogString(MessageSourceType source, MessageSeverity severity,
                                           uint32_t color, int32_t depth, const char *text)
    {
        LogString(source, severity, color, depth, CALLSIGHT_UNTIL_NUL, text);
    }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
    CALLSIGHT_TRACY_FORWARD_(SectionEnter, ___tracy_section_enter)
    CALLSIGHT_TRACY_FORWARD_(SectionLeave, ___tracy_section_leave)
    CALLSIGHT_TRACY_FORWARD_(SectionSetup, ___tracy_section_setup)
    CALLSIGHT_TRACY_FORWARD_(Message, ___tracy_emit_message)
    CALLSIGHT_TRACY_FORWARD_(Message, ___tracy_emit_messageL)
    CALLSIGHT_TRACY_FORWARD_(MessageColor, ___tracy_emit_messageC)
    CALLSIGHT_TRACY_FORWARD_(MessageColor, ___tracy_emit_messageLC)
    CALLSIGHT_TRACY_FORWARD_(MemAlloc, ___tracy_emit_memory_alloc)
    CALLSIGHT_TRACY_FORWARD_(MemAllocNamed, ___tracy_emit_memory_alloc_named)
    CALLSIGHT_TRACY_FORWARD_(MemAllocCallstack, ___tracy_emit_memory_alloc_callstack)
    CALLSIGHT_TRACY_FORWARD_(MemAllocCallstackNamed, ___tracy_emit_memory_alloc_callstack_named)
    CALLSIGHT_TRACY_FORWARD_(MemFree, ___tracy_emit_memory_free)
    CALLSIGHT_TRACY_FORWARD_(MemFreeNamed, ___tracy_emit_memory_free_named)
    CALLSIGHT_TRACY_FORWARD_(MemFreeCallstack, ___tracy_emit_memory_free_callstack)
    CALLSIGHT_TRACY_FORWARD_(MemFreeCallstackNamed, ___tracy_emit_memory_free_callstack_named)
    CALLSIGHT_TRACY_FORWARD_(MemDiscard, ___tracy_emit_memory_discard)
    CALLSIGHT_TRACY_FORWARD_(MemDiscardCallstack, ___tracy_emit_memory_discard_callstack)
#pragma GCC diagnostic pop

    CALLSIGHT_TRACY_STATIC_ void MessageAppInfo(const char *text, size_t size)
    {
        callsight_app_info(text, size);
    }

    CALLSIGHT_TRACY_STATIC_ void SetProgramName(const char *name)
    {
        callsight_app_info(name, CALLSIGHT_UNTIL_NUL);
    }

    CALLSIGHT_TRACY_STATIC_ bool IsConnected()
    {
        return callsight_is_recording() != 0;
    }

    CALLSIGHT_TRACY_STATIC_ uint64_t ConnectionId()
    {
        return 1;
    }

    /* The trace is written as the program runs, so there is nothing to wait for. */
    CALLSIGHT_TRACY_STATIC_ void RequestShutdown()
    {
        callsight_stop();
    }

    CALLSIGHT_TRACY_STATIC_ bool HasShutdownFinished()
    {
        return true;
    }

    /* What is not recorded still uses its arguments, so that the compiler finds none unused. */
    template <class... Arguments> CALLSIGHT_TRACY_STATIC_ void Accept(const Arguments &...)
    {
    }

    CALLSIGHT_TRACY_FORWARD_(SendFrameImage, Accept)
    CALLSIGHT_TRACY_FORWARD_(ParameterRegister, Accept)
    CALLSIGHT_TRACY_FORWARD_(ParameterSetup, Accept)
    CALLSIGHT_TRACY_FORWARD_(SourceCallbackRegister, Accept)
    CALLSIGHT_TRACY_FORWARD_(EnterFiber, Accept)
    CALLSIGHT_TRACY_FORWARD_(LeaveFiber, Accept)
};

CALLSIGHT_TRACY_INLINE_ Profiler &GetProfiler()
{
    static Profiler without_state;
    return without_state;
}

CALLSIGHT_TRACY_INLINE_ bool ProfilerAvailable()
{
    return true;
}

CALLSIGHT_TRACY_INLINE_ bool ProfilerAllocatorAvailable()
{
    return true;
}

CALLSIGHT_TRACY_INLINE_ bool BeginSamplingProfiling()
{
    return ___tracy_begin_sampling_profiling() != 0;
}

CALLSIGHT_TRACY_INLINE_ void EndSamplingProfiling()
{
    ___tracy_end_sampling_profiling();
}

CALLSIGHT_TRACY_INLINE_ void StartupProfiler()
{
    ___tracy_startup_profiler();
}

CALLSIGHT_TRACY_INLINE_ void ShutdownProfiler()
{
    ___tracy_shutdown_profiler();
}

CALLSIGHT_TRACY_INLINE_ bool IsProfilerStarted()
{
    return ___tracy_profiler_started() != 0;
}

#endif

} // namespace tracy

#endif
