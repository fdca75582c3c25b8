/* Version 2 stores a counter as perf's two numbers, and its reports name it from those. */
#ifndef ENGINE_TRACE_LEGACY_COUNTER_NAMES_H
#define ENGINE_TRACE_LEGACY_COUNTER_NAMES_H

#include "engine/base/counter_event.h"

/* Named as callsight 0.5 did: "cycles", "r1a2", and "event:TYPE:CONFIG" for the rest. */
PerfEvent counter_from_numbers(uint32_t type, uint64_t config);
/* Takes those names and the ones of trace.config. Any other gives a type that no kernel has. */
PerfEvent counter_from_name(const char *name);

#endif
