/* Samples that the runtime takes by a timer, and leaves in shared memory. Private to the sampler.
 */
#ifndef ENGINE_RECORD_SAMPLING_TIMER_SOURCE_H
#define ENGINE_RECORD_SAMPLING_TIMER_SOURCE_H

#include "engine/record/sampling/collector.h"

typedef struct TimerSource TimerSource;

/* NULL, with the reason, where the timer could disturb a program. */
TimerSource *timer_source_open(bool only_system_calls, Error *error);
void timer_source_close(TimerSource *source);
/* The value of TRACE_SAMPLES. */
int timer_source_id(const TimerSource *source);
void timer_source_drain(TimerSource *source, Collector *collector);

#endif
