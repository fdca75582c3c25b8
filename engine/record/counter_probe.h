/* Tries an event on this machine. Opening it is not enough: in a container or a virtual machine an
 * event can open and stay zero for ever. */
#ifndef ENGINE_RECORD_COUNTER_PROBE_H
#define ENGINE_RECORD_COUNTER_PROBE_H

#include "engine/base/counter_event.h"

/* The message of a failure is the reason alone, such as "it opens but never moves". */
bool perf_event_works(const PerfEvent *event, Error *error);

#endif
