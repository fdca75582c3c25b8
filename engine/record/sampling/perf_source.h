/* Samples from the kernel's CPU clock, through perf_event_open. Nothing runs in the program.
 * Private to the sampler. */
#ifndef ENGINE_RECORD_SAMPLING_PERF_SOURCE_H
#define ENGINE_RECORD_SAMPLING_PERF_SOURCE_H

#include "engine/record/sampling/collector.h"
#include "engine/record/sampling/sampler.h"

typedef struct PerfSource PerfSource;

typedef enum {
    PERF_REFUSED,
    PERF_SEES_USER_CODE,
    PERF_SEES_ALL
} PerfAccess;

/* What the kernel allows us, with the reason for a refusal. */
PerfAccess perf_source_access(Error *error);

PerfSource *perf_source_open(const SamplerOptions *options, pid_t pid, PerfAccess access,
                             Error *error);
void perf_source_close(PerfSource *source);
/* Readable when a buffer fills up. */
int perf_source_descriptor(const PerfSource *source);
void perf_source_drain(PerfSource *source, Collector *collector);

#endif
