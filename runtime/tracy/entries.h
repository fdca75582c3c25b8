/* The entry points of Tracy 0.11 to 0.14, behind both of its interfaces. Bindings call them too. */
#ifndef CALLSIGHT_TRACY_ENTRIES_H
#define CALLSIGHT_TRACY_ENTRIES_H

#include "shared.h"

struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

typedef struct __tracy_lockable_context_data *TracyCLockCtx;
typedef struct __tracy_shared_lockable_context_data *TracyCSharedLockCtx;

#ifdef CALLSIGHT_ENABLE

struct ___tracy_gpu_time_data {
    int64_t gpuTime;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_begin_data {
    uint64_t srcloc;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_begin_callstack_data {
    uint64_t srcloc;
    int32_t depth;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_end_data {
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_new_context_data {
    int64_t gpuTime;
    float period;
    uint8_t context, flags, type;
};

struct ___tracy_gpu_context_name_data {
    uint8_t context;
    const char *name;
    uint16_t len;
};

struct ___tracy_gpu_calibration_data {
    int64_t gpuTime, cpuDelta;
    uint8_t context;
};

struct ___tracy_gpu_time_sync_data {
    int64_t gpuTime;
    uint8_t context;
};

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define CALLSIGHT_TRACY_PRINTF_ __attribute__((format(printf, 2, 3)))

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
CALLSIGHT_TRACY_PRINTF_ void ___tracy_emit_zone_text_fmt(TracyCZoneCtx zone, const char *form, ...);
CALLSIGHT_TRACY_PRINTF_ void ___tracy_emit_zone_name_fmt(TracyCZoneCtx zone, const char *form, ...);
void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color);
void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value);

void ___tracy_emit_frame_mark(const char *name);
void ___tracy_emit_frame_mark_start(const char *name);
void ___tracy_emit_frame_mark_end(const char *name);
CALLSIGHT_TRACY_PRINTF_ uint32_t ___tracy_section_enter(uint16_t category, const char *form, ...);
void ___tracy_section_leave(uint32_t section);
void ___tracy_emit_plot(const char *name, double value);
void ___tracy_emit_plot_float(const char *name, float value);
void ___tracy_emit_plot_int(const char *name, int64_t value);
void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                               uint32_t color);
void ___tracy_emit_message(const char *text, size_t size, int32_t depth);
void ___tracy_emit_messageL(const char *text, int32_t depth);
void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color, int32_t depth);
void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth);
void ___tracy_emit_logString(int8_t severity, int32_t color, int32_t depth, size_t size,
                             const char *text);
void ___tracy_emit_logStringL(int8_t severity, int32_t color, int32_t depth, const char *text);
void ___tracy_emit_message_appinfo(const char *text, size_t size);
void ___tracy_set_thread_name(const char *name);
int32_t ___tracy_connected(void);
void ___tracy_startup_profiler(void);
void ___tracy_shutdown_profiler(void);
int32_t ___tracy_profiler_started(void);
int64_t ___tracy_get_time(void);

/* Before 0.14, an argument `secure` followed these, ahead of a pool's name. Both forms are taken.
 */
void ___tracy_emit_memory_alloc(const void *address, size_t size, ...);
void ___tracy_emit_memory_alloc_named(const void *address, size_t size, ...);
void ___tracy_emit_memory_alloc_callstack(const void *address, size_t size, int32_t depth, ...);
void ___tracy_emit_memory_alloc_callstack_named(const void *address, size_t size, int32_t depth,
                                                ...);
void ___tracy_emit_memory_free(const void *address, ...);
void ___tracy_emit_memory_free_named(const void *address, ...);
void ___tracy_emit_memory_free_callstack(const void *address, int32_t depth, ...);
void ___tracy_emit_memory_free_callstack_named(const void *address, int32_t depth, ...);
void ___tracy_emit_memory_discard(const char *pool, ...);
void ___tracy_emit_memory_discard_callstack(const char *pool, ...);

#define CALLSIGHT_TRACY_TAKING_(Context, kind)                                                     \
    int32_t ___tracy_before_lock_##kind##_ctx(Context lock);                                       \
    void ___tracy_after_lock_##kind##_ctx(Context lock);                                           \
    void ___tracy_after_unlock_##kind##_ctx(Context lock);                                         \
    void ___tracy_after_try_lock_##kind##_ctx(Context lock, int32_t was_taken)
#define CALLSIGHT_TRACY_LOCK_(Context, kind)                                                       \
    Context ___tracy_announce_##kind##_ctx(callsight_tracy_location_ location);                    \
    void ___tracy_terminate_##kind##_ctx(Context lock);                                            \
    void ___tracy_mark_##kind##_ctx(Context lock, callsight_tracy_location_ location);             \
    void ___tracy_custom_name_##kind##_ctx(Context lock, const char *name, size_t size);           \
    CALLSIGHT_TRACY_TAKING_(Context, kind)

CALLSIGHT_TRACY_LOCK_(TracyCLockCtx, lockable);
CALLSIGHT_TRACY_LOCK_(TracyCSharedLockCtx, shared_lockable);
CALLSIGHT_TRACY_TAKING_(TracyCSharedLockCtx, shared_shared_lockable);

/* The rest are not recorded. */
#define CALLSIGHT_TRACY_GPU_(name, data)                                                           \
    void ___tracy_emit_gpu_##name(struct ___tracy_gpu_##data##_data);                              \
    void ___tracy_emit_gpu_##name##_serial(struct ___tracy_gpu_##data##_data)

CALLSIGHT_TRACY_GPU_(zone_begin, zone_begin);
CALLSIGHT_TRACY_GPU_(zone_begin_callstack, zone_begin_callstack);
CALLSIGHT_TRACY_GPU_(zone_begin_alloc, zone_begin);
CALLSIGHT_TRACY_GPU_(zone_begin_alloc_callstack, zone_begin_callstack);
CALLSIGHT_TRACY_GPU_(zone_end, zone_end);
CALLSIGHT_TRACY_GPU_(time, time);
CALLSIGHT_TRACY_GPU_(new_context, new_context);
CALLSIGHT_TRACY_GPU_(context_name, context_name);
CALLSIGHT_TRACY_GPU_(calibration, calibration);
CALLSIGHT_TRACY_GPU_(time_sync, time_sync);

CALLSIGHT_TRACY_PRINTF_ void ___tracy_section_setup(uint16_t category, const char *form, ...);
void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height, uint8_t offset,
                               int32_t flip);
void ___tracy_fiber_enter(const char *name);
void ___tracy_fiber_leave(void);
int32_t ___tracy_begin_sampling_profiling(void);
void ___tracy_end_sampling_profiling(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

#endif
