/* Takes raw samples from either source, and stores them within a budget. Private to the sampler.
 *
 * The budget is cut into stages of equal size. Each stage keeps every second sample of the one
 * before, at twice the weight, so it lasts twice as long: a run of any length is covered. */
#ifndef ENGINE_RECORD_SAMPLING_COLLECTOR_H
#define ENGINE_RECORD_SAMPLING_COLLECTOR_H

#include "engine/record/sampling/unwind.h"

typedef struct {
    Spaces spaces;
    uint64_t byte_limit;
    uint64_t period_ns; /* of the source */
    unsigned stage;
    bool came_late; /* to a program that was running */
    uint64_t stored_samples;
} Collector;

void collector_set_period(Collector *collector, uint64_t time_ns, uint64_t period_ns);
void collector_take(Collector *collector, const RawSample *sample);

#endif
