/* Samples the stacks of a process and of its descendants, into the trace folder's samples file.
 * It needs no privilege and no frame pointers: a thread of ours unwinds copies of the stacks.
 *
 * The kernel takes the samples where it allows perf_event_open. What it will not take, the runtime
 * takes by a timer: those in system calls, or all. */
#ifndef ENGINE_RECORD_SAMPLING_SAMPLER_H
#define ENGINE_RECORD_SAMPLING_SAMPLER_H

#include "engine/import/perf_backend.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    const char *folder;
    uint64_t byte_limit;       /* see sampler_share_of_budget */
    uint64_t frequency;        /* a second of CPU time; 0 suits the length of the run */
    uint64_t stack_bytes;      /* copied with each sample; 0 is the default */
    bool is_running;           /* else the process is about to exec the program */
    bool has_runtime;          /* which will be told of the timer's segment */
    bool is_trace;             /* the samples stand as a trace, should there be no other */
    bool needs_a_sample;       /* to take none is a failure */
    bool is_only_in_calls;     /* the user wants nothing of the time outside timed calls */
    const StringList *missing; /* notices for a trace of samples alone; may be NULL */
} SamplerOptions;

typedef struct Sampler Sampler;

/* The bytes that samples may take beside a trace with this budget, of which 0 is no limit. */
uint64_t sampler_share_of_budget(uint64_t megabytes);
/* For `--backend sample`. */
SamplerOptions sampler_options_of_backend(const PerfOptions *backend, const char *folder);

/* NULL, with the reason, where nothing can take samples. The folder's name must outlive it. */
Sampler *sampler_create(const SamplerOptions *options, Error *error);
/* Adds to the program's environment, as in JobOptions. `sampler` may be NULL. */
void sampler_add_variable(const Sampler *sampler, StringList *environment);
/* The same for a program that already runs: the id of the timer's segment, or -1. */
int sampler_segment(const Sampler *sampler);
/* If it fails, sampler_finish says why. */
bool sampler_start(Sampler *sampler, pid_t pid);
/* Stores what is left, and frees the sampler. `sampler` may be NULL. */
bool sampler_finish(Sampler *sampler, Error *error);

#endif
