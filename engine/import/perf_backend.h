/* The two ways in which the kernel can profile a program that has no hooks. */
#ifndef ENGINE_IMPORT_PERF_BACKEND_H
#define ENGINE_IMPORT_PERF_BACKEND_H

#include "engine/base/text.h"

#include <stdint.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define PERF_USUAL_STACK_KB 16
#define PERF_USUAL_BUDGET_MB 32

typedef enum {
    BACKEND_SAMPLE, /* stacks, on the software clock */
    BACKEND_PT,     /* the latest branches, by Intel Processor Trace */
} PerfBackend;

typedef struct {
    PerfBackend backend;
    uint64_t frequency; /* samples a second of CPU time; 0 suits the length of the run */
    uint64_t stack_kb;  /* copied with each sample, to be unwound later */
    uint64_t budget_mb; /* of the samples file; 0 is unlimited */
} PerfOptions;

bool perf_options_check(const PerfOptions *options, Error *error);
/* Says whether it is perf, the processor or the permissions that rule the backend out. */
bool perf_backend_works(PerfBackend backend, Error *error);
/* Adds the arguments of `perf record` that record branches. `pmu_folder` is PMU_FOLDER, or a
 * copy of it from another machine. */
void perf_add_record_arguments(const char *pmu_folder, StringList *argv);

#endif
