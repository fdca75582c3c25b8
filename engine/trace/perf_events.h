/* The names of the kernel's counter events, as trace.config and reports spell them. */
#ifndef ENGINE_TRACE_PERF_EVENTS_H
#define ENGINE_TRACE_PERF_EVENTS_H

#include "engine/base/units.h"

typedef struct {
    uint32_t type;
    uint64_t config;
} PerfEvent;

typedef struct {
    char text[48];
} PerfEventName;

/* As in the reports of callsight 0.5: "cycles", "r1a2", and "event:TYPE:CONFIG" for the rest. */
PerfEventName perf_event_legacy_name(PerfEvent event);
/* Takes those names and the ones of trace.config. Any other gives a type that no kernel has. */
PerfEvent perf_event_of_report_name(const char *name);

#endif
