/* The entry points behind Tracy's lock marks, for both of its interfaces. */
#ifndef CALLSIGHT_TRACY_LOCKS_H
#define CALLSIGHT_TRACY_LOCKS_H

#include "shared.h"

struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

typedef struct callsight_tracy_lock_ *TracyCLockCtx;

#ifdef CALLSIGHT_ENABLE

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

TracyCLockCtx ___tracy_announce_lockable_ctx(const struct ___tracy_source_location_data *location);
void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock);
int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock);
void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock);
void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock);
void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t was_taken);
void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

#endif
