/* How a program is recorded. Each setting is parsed once, from an option, the environment or the
 * project's stored settings, and is read from then on as a value of its type.
 *
 * A new setting is one row of CAPTURE_SETTINGS. That gives it its place in the stored settings, in
 * the program's environment and in the browser, and fills it from `run`'s option of that name. */
#ifndef ENGINE_RECORD_CAPTURE_H
#define ENGINE_RECORD_CAPTURE_H

#include "engine/base/text.h"
#include "engine/trace/info.h"

typedef enum {
    VALUE_FLAG,
    VALUE_CHOICE,   /* its number is the index in `choices`; the first is the default */
    VALUE_COUNT,    /* a whole number */
    VALUE_DECIMAL,  /* not negative; a percent sign may follow */
    VALUE_BUDGET,   /* such a decimal up to 100, or "off", for which its number is 1 */
    VALUE_DURATION, /* its number is in nanoseconds */
    VALUE_TEXT,
    VALUE_LIST, /* each value is added to those before it */
} CaptureValueType;

/* A row has either a variable, which the runtime reads, or a key, under which it is stored for a
 * run step to use. Flags and lists have keys. */
typedef struct {
    CaptureValueType type;
    const char *option; /* without the dashes, or NULL */
    const char *variable, *key;
    const char *choices;  /* "stop|wrap" */
    double fallback;      /* the runtime's default for a number */
    uint64_t least, most; /* of a count; a `most` of 0 is no limit */
} CaptureRow;

/* clang-format off */
#define CAPTURE_SETTINGS(ROW)                                                                      \
    ROW(MODE, VALUE_CHOICE, "mode", "TRACE_MODE", .choices = "events|summary|tree|ring")           \
    ROW(BUDGET_MB, VALUE_COUNT, "max-mb", "TRACE_MAX_MB", .fallback = 512)                         \
    ROW(MAX_EVENTS, VALUE_COUNT, "max-events", "TRACE_MAX")                                        \
    ROW(WHEN_FULL, VALUE_CHOICE, "full", "TRACE_FULL", .choices = "totals|stop|wrap")              \
    ROW(THREADS, VALUE_TEXT, "threads", "TRACE_THREADS")                                           \
    ROW(CLOCK, VALUE_CHOICE, "clock", "TRACE_CLOCK", .choices = "auto|tsc|mono|raw")               \
    ROW(MIN_FREE_MB, VALUE_COUNT, NULL, "TRACE_MIN_FREE_MB", .fallback = 64)                       \
    ROW(SEGMENT_MB, VALUE_COUNT, NULL, "TRACE_SEG_MB", .fallback = 32, .least = 1)                 \
    ROW(MAX_PATHS, VALUE_COUNT, NULL, "TRACE_MAX_PATHS", .fallback = 1000000, .least = 1)          \
    ROW(COUNTER_MAP, VALUE_TEXT, NULL, "TRACE_COUNTERS")                                           \
    ROW(ONLY, VALUE_LIST, "only", .key = "only")                                                   \
    ROW(SKIP, VALUE_LIST, "skip", .key = "skip")                                                   \
    ROW(OVERHEAD, VALUE_BUDGET, "overhead", "TRACE_OVERHEAD")                                      \
    ROW(TIME, VALUE_LIST, "time", .key = "time")                                                   \
    ROW(LIBRARIES, VALUE_LIST, "lib", .key = "libraries")                                          \
    ROW(ARGUMENTS, VALUE_LIST, "args", .key = "arguments")                                         \
    ROW(RING_MB, VALUE_COUNT, "ring", "TRACE_RING_MB", .fallback = 4, .least = 1)                  \
    ROW(SNAPSHOTS, VALUE_COUNT, "snapshots", "TRACE_SNAPSHOTS", .fallback = 1, .least = 1,         \
        .most = 1000)                                                                              \
    ROW(AFTER, VALUE_DURATION, "after", "TRACE_AFTER")                                             \
    ROW(TRIGGERS, VALUE_LIST, "trigger", .key = "triggers")                                        \
    ROW(SLOWER_THAN, VALUE_LIST, "slower-than", .key = "slower_than")                              \
    ROW(MEMORY, VALUE_FLAG, "memory", .key = "memory")                                             \
    ROW(WITHOUT_SAMPLES, VALUE_FLAG, "no-samples", .key = "without_samples")                       \
    ROW(WITHOUT_WAITS, VALUE_FLAG, "no-waits", .key = "without_waits")

typedef enum {
#define CAPTURE_NAME(name, ...) CAPTURE_##name,
    CAPTURE_SETTINGS(CAPTURE_NAME)
#undef CAPTURE_NAME
    CAPTURE_SETTING_COUNT
} CaptureSetting;
/* clang-format on */

extern const CaptureRow capture_rows[CAPTURE_SETTING_COUNT];

typedef struct {
    StringList words; /* in the one spelling that is stored and passed on; empty if it is not set */
    uint64_t number;
    double decimal;
} CaptureValue;

/* All zeros sets nothing. It owns its strings. */
typedef struct {
    CaptureValue values[CAPTURE_SETTING_COUNT];
} Capture;

/* Takes a value as a user types it; a flag ignores `text`. A bad value changes nothing. */
bool capture_set(Capture *capture, CaptureSetting setting, const char *text, Error *error);
void capture_clear(Capture *capture, CaptureSetting setting);
/* A copy in which what is not set comes from our environment, read as the runtime reads it. */
Capture capture_with_environment(const Capture *capture);
Capture capture_copy(const Capture *capture);
void capture_free(Capture *capture);

/* Whether it is set, which is all there is to know of a flag. */
bool capture_has(const Capture *capture, CaptureSetting setting);
/* Each gives the default for a setting that is not set. */
uint64_t capture_number(const Capture *capture, CaptureSetting setting);
double capture_decimal(const Capture *capture, CaptureSetting setting);
/* NULL if it is not set, or blank. */
const char *capture_text(const Capture *capture, CaptureSetting setting);
const StringList *capture_list(const Capture *capture, CaptureSetting setting);
CaptureMode capture_mode(const Capture *capture);

/* Adds "TRACE_MODE=tree" for each variable that is set. */
void capture_add_variables(const Capture *capture, StringList *variables);
/* The reverse, for one of them. What is unknown or bad is ignored. */
void capture_set_variable(Capture *capture, const char *assignment);
/* Adds "--only main --only work ", as `run` would take it. */
void capture_describe(const Capture *capture, CaptureSetting setting, Text *text);

#endif
