/* How long work tells its caller how far it is, and learns that it should stop. */
#ifndef ENGINE_BASE_PROGRESS_H
#define ENGINE_BASE_PROGRESS_H

#include "engine/base/error.h"

#include <stdint.h>

typedef struct {
    /* Called often, on the working thread. Returns false to cancel. `total` is 0 if unknown. */
    bool (*report)(void *context, uint64_t done, uint64_t total);
    void *context;
} Progress;

/* False, with ERROR_CANCELLED, if the work should stop. `progress` may be NULL. */
static inline bool progress_report(const Progress *progress, uint64_t done, uint64_t total,
                                   Error *error)
{
    if (!progress || !progress->report || progress->report(progress->context, done, total))
        return true;
    return error_set(error, ERROR_CANCELLED, "cancelled");
}

#endif
