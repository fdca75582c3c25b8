/* Profiles a process that is already running, without hooks, and leaves it running. */
#ifndef ENGINE_RECORD_PERF_ATTACH_H
#define ENGINE_RECORD_PERF_ATTACH_H

#include "engine/base/progress.h"
#include "engine/import/perf_backend.h"

#include <sys/types.h>

typedef struct {
    PerfOptions perf;
    pid_t pid;
    const char *folder;  /* whose trace is replaced, if anything is recorded */
    uint64_t timeout_ns; /* 0: none */
} PerfAttachment;

/* Records until the process ends, the timeout passes or `recording` cancels, which is no failure.
 * `recording` is first called when the recording has begun. Either may be NULL. */
bool perf_attach(const PerfAttachment *attachment, const Progress *recording,
                 const Progress *importing, Error *error);

#endif
