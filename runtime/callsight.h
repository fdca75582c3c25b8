/* Marks for the callsight profiler: zones, frames, plots and messages, for C and C++.
 *
 *     void serve(Request *request)
 *     {
 *         CALLSIGHT_ZONE("request");
 *         CALLSIGHT_ZONE_VALUE(request->bytes);
 *     }
 *
 * Unless CALLSIGHT_ENABLE is defined, all of this compiles to nothing and no argument is evaluated.
 * With it, link the runtime (`callsight cc` and `callsight build` do both) or -lcallsight.
 *
 * Any call is harmless at any time, on any thread. Strings are copied, and may be NULL. A colour
 * is 0xRRGGBB, or 0 for none. */
#ifndef CALLSIGHT_H
#define CALLSIGHT_H

#include <stddef.h>
#include <stdint.h>

/* As the size of a text: it ends at its NUL. */
#define CALLSIGHT_UNTIL_NUL (SIZE_MAX)

enum callsight_plot_format {
    CALLSIGHT_PLOT_NUMBER,
    CALLSIGHT_PLOT_MEMORY,
    CALLSIGHT_PLOT_PERCENTAGE,
    CALLSIGHT_PLOT_WATT
};

/* Zones that last until the end of the block. A name is a literal, unless it is COMPUTED. */
#define CALLSIGHT_ZONE(name) CALLSIGHT_ZONE_COLORED(name, 0)
#define CALLSIGHT_ZONE_FUNCTION() CALLSIGHT_ZONE_COLORED("", 0)
#define CALLSIGHT_ZONE_COLORED(name, color) CALLSIGHT_SCOPE_(CALLSIGHT_LITERAL_(1, "" name, color))
#define CALLSIGHT_ZONE_COMPUTED(name) CALLSIGHT_SCOPE_(CALLSIGHT_COMPUTED_(1, name, 0))

/* Zones that last until the thread's matching CALLSIGHT_ZONE_END. */
#define CALLSIGHT_ZONE_BEGIN(name) CALLSIGHT_ZONE_BEGIN_COLORED(name, 0)
#define CALLSIGHT_ZONE_BEGIN_COLORED(name, color) ((void)CALLSIGHT_LITERAL_(1, "" name, color))
#define CALLSIGHT_ZONE_BEGIN_COMPUTED(name) ((void)CALLSIGHT_COMPUTED_(1, name, 0))
#define CALLSIGHT_ZONE_END() CALLSIGHT_END_()

/* Each of these is the function of that name, with texts that end at their NUL. */
#define CALLSIGHT_ZONE_VALUE(value) callsight_zone_value(value)
#define CALLSIGHT_ZONE_TEXT(text) callsight_zone_text(text, CALLSIGHT_UNTIL_NUL)
#define CALLSIGHT_ZONE_COLOR(color) callsight_zone_color(color)
#define CALLSIGHT_FRAME() callsight_frame("")
#define CALLSIGHT_FRAME_NAMED(name) callsight_frame(name)
#define CALLSIGHT_FRAME_BEGIN(name) callsight_frame_begin(name)
#define CALLSIGHT_FRAME_END(name) callsight_frame_end(name)
#define CALLSIGHT_PLOT(name, value) callsight_plot(name, CALLSIGHT_DOUBLE_(value))
#define CALLSIGHT_PLOT_CONFIG(name, format, step, fill, color)                                     \
    callsight_plot_config(name, format, step, fill, color)
#define CALLSIGHT_MESSAGE(text) callsight_message(text, CALLSIGHT_UNTIL_NUL, 0)
#define CALLSIGHT_MESSAGE_COLORED(text, color) callsight_message(text, CALLSIGHT_UNTIL_NUL, color)
#define CALLSIGHT_THREAD_NAME(name) callsight_thread_name(name)
#define CALLSIGHT_APP_INFO(text) callsight_app_info(text, CALLSIGHT_UNTIL_NUL)

/* Names that end in an underscore are this header's own. */
#define CALLSIGHT_PASTE_(a, b) a##b
#define CALLSIGHT_JOIN_(a, b) CALLSIGHT_PASTE_(a, b)
#ifdef __cplusplus
#define CALLSIGHT_DOUBLE_(value) static_cast<double>(value)
#else
#define CALLSIGHT_DOUBLE_(value) ((double)(value))
#endif

#ifdef CALLSIGHT_ENABLE

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 6
#define CALLSIGHT_DIRECT_ __attribute__((noplt))
#else
#define CALLSIGHT_DIRECT_
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A program's own visibility pragma must not make the library's functions hidden. */
#pragma GCC visibility push(default)

/* Zones nest on a stack for each thread. Those with equal fields are one zone; without a name it
 * is shown as its function. An end that has no zone is counted, and reported. */
void callsight_zone_begin(const char *name);
void callsight_zone_begin_at(const char *name, const char *function, const char *file,
                             uint32_t line, uint32_t color);
CALLSIGHT_DIRECT_ void callsight_zone_end(void);

/* The quickest way: look the fields up once. The id holds for the life of the process and in its
 * fork children. It is 0 if tracing is off, and may still be used. */
uint32_t callsight_zone_register(const char *name, const char *function, const char *file,
                                 uint32_t line, uint32_t color);
CALLSIGHT_DIRECT_ void callsight_zone_begin_id(uint32_t zone);

/* These describe this one call of the innermost open zone. Its values add up to its units of
 * work. */
void callsight_zone_value(uint64_t value);
void callsight_zone_text(const char *text, size_t size);
void callsight_zone_name(const char *name, size_t size);
void callsight_zone_color(uint32_t color);

/* A frame runs from one mark of its set to the next, or from a begin to its end. The main set has
 * no name. */
void callsight_frame(const char *name);
void callsight_frame_begin(const char *name);
void callsight_frame_end(const char *name);

/* A value that is not finite is left out. `format` is a callsight_plot_format. */
void callsight_plot(const char *name, double value);
void callsight_plot_config(const char *name, int format, int step, int fill, uint32_t color);

void callsight_message(const char *text, size_t size, uint32_t color);
/* Names the calling thread in the trace only. */
void callsight_thread_name(const char *name);
void callsight_app_info(const char *text, size_t size);

/* Stop pauses the recording of the whole process, and start undoes that. */
void callsight_start(void);
void callsight_stop(void);
/* Whether a mark made now would be recorded. */
int callsight_is_recording(void);
/* Saves the ring, under `callsight run --ring`. */
void callsight_snapshot(void);

const uint32_t *callsight_state_(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#define CALLSIGHT_INLINE_                                                                          \
    inline __attribute__((always_inline, no_instrument_function, visibility("hidden")))
#else
#define CALLSIGHT_INLINE_                                                                          \
    static __inline__ __attribute__((always_inline, no_instrument_function, unused))
#endif

/* Reads the runtime's own switch, so that a zone costs no call while that is off. */
CALLSIGHT_INLINE_ int callsight_is_on_(void)
{
    static const uint32_t *cache;
    const uint32_t off = 2, *state = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (__builtin_expect(!state, 0)) {
        state = callsight_state_();
        __atomic_store_n(&cache, state, __ATOMIC_RELAXED);
    }
    return __atomic_load_n(state, __ATOMIC_RELAXED) != off;
}

CALLSIGHT_INLINE_ int callsight_begin_(uint32_t *cache, const char *name, const char *function,
                                       const char *file, uint32_t line, uint32_t color)
{
    uint32_t zone = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!zone, 0)) {
        zone = callsight_zone_register(name, function, file, line, color);
        __atomic_store_n(cache, zone, __ATOMIC_RELEASE);
    }
    callsight_zone_begin_id(zone);
    return 1;
}

CALLSIGHT_INLINE_ void callsight_end_(void)
{
    callsight_zone_end();
    __asm__ __volatile__(""); /* as a tail call, it would come after the function's exit hook */
}

CALLSIGHT_INLINE_ void callsight_end_scope_(const int *has_begun)
{
    if (*has_begun)
        callsight_end_();
}

/* These two begin a zone if `active`, and say whether they did. */
#define CALLSIGHT_LITERAL_(active, name, color)                                                    \
    __extension__({                                                                                \
        static uint32_t callsight_cache_;                                                          \
        (active) && callsight_is_on_() &&                                                          \
            callsight_begin_(&callsight_cache_, name, __func__, __FILE__, __LINE__, color);        \
    })
#define CALLSIGHT_COMPUTED_(active, name, color)                                                   \
    ((active) &&                                                                                   \
     (callsight_zone_begin_at(name, __extension__ __func__, __FILE__, __LINE__, color), 1))
#define CALLSIGHT_SCOPE_(begin)                                                                    \
    const int CALLSIGHT_JOIN_(callsight_scope_, __COUNTER__)                                       \
        __attribute__((cleanup(callsight_end_scope_), unused)) = (begin)
#define CALLSIGHT_END_() (callsight_is_on_() ? callsight_end_() : (void)0)

#else

/* sizeof keeps a variable that only marks use from being called unused. */
#define CALLSIGHT_UNUSED_(argument) ((void)sizeof(argument))
#define CALLSIGHT_UNUSED_2_(a, b) ((void)(sizeof(a) + sizeof(b)))

#define CALLSIGHT_LITERAL_(active, name, color) sizeof(color)
#define CALLSIGHT_COMPUTED_(active, name, color) sizeof(name)
#define CALLSIGHT_SCOPE_(begin)                                                                    \
    enum {                                                                                         \
        CALLSIGHT_JOIN_(callsight_scope_, __COUNTER__) = (begin)                                   \
    }
#define CALLSIGHT_END_() ((void)0)

#define callsight_zone_begin(name) CALLSIGHT_UNUSED_(name)
#define callsight_zone_begin_at(name, function, file, line, color)                                 \
    (CALLSIGHT_UNUSED_2_(name, function), CALLSIGHT_UNUSED_2_(file, line), CALLSIGHT_UNUSED_(color))
#define callsight_zone_end() ((void)0)
#define callsight_zone_register(name, function, file, line, color)                                 \
    (callsight_zone_begin_at(name, function, file, line, color), 0U)
#define callsight_zone_begin_id(zone) CALLSIGHT_UNUSED_(zone)
#define callsight_zone_value(value) CALLSIGHT_UNUSED_(value)
#define callsight_zone_text(text, size) CALLSIGHT_UNUSED_2_(text, size)
#define callsight_zone_name(name, size) CALLSIGHT_UNUSED_2_(name, size)
#define callsight_zone_color(color) CALLSIGHT_UNUSED_(color)
#define callsight_frame(name) CALLSIGHT_UNUSED_(name)
#define callsight_frame_begin(name) CALLSIGHT_UNUSED_(name)
#define callsight_frame_end(name) CALLSIGHT_UNUSED_(name)
#define callsight_plot(name, value) CALLSIGHT_UNUSED_2_(name, value)
#define callsight_plot_config(name, format, step, fill, color)                                     \
    (CALLSIGHT_UNUSED_2_(name, format), CALLSIGHT_UNUSED_2_(step, fill), CALLSIGHT_UNUSED_(color))
#define callsight_message(text, size, color)                                                       \
    (CALLSIGHT_UNUSED_2_(text, size), CALLSIGHT_UNUSED_(color))
#define callsight_thread_name(name) CALLSIGHT_UNUSED_(name)
#define callsight_app_info(text, size) CALLSIGHT_UNUSED_2_(text, size)
#define callsight_start() ((void)0)
#define callsight_stop() ((void)0)
#define callsight_is_recording() 0
#define callsight_snapshot() ((void)0)

#endif

#endif
