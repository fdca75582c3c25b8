/* Follows a copy of a thread's stack from call to call. Private to the sampler. */
#ifndef ENGINE_RECORD_SAMPLING_UNWIND_H
#define ENGINE_RECORD_SAMPLING_UNWIND_H

#include "engine/record/sampling/spaces.h"

/* A thread at one moment. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns, weight_ns;
    uint64_t registers[REGISTER_COUNT];
    const uint8_t *stack; /* from the stack pointer up; without one, only the pc is known */
    size_t stack_size;
} RawSample;

/* Writes the sample's frames, and gives the number of the innermost. */
uint32_t unwind_sample(Spaces *spaces, Space *space, SampledThread *thread,
                       const RawSample *sample);

#endif
