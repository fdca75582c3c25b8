/* The names of the events that `counter` accepts. */
#ifndef ENGINE_PROJECT_COUNTER_EVENT_H
#define ENGINE_PROJECT_COUNTER_EVENT_H

#include "engine/base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_CONFIG_EVENTS = 3 /* with more, the kernel would take turns and estimate */
};

typedef struct {
    char name[32];
    uint32_t type; /* of perf_event_attr */
    uint64_t config;
} PerfEvent;

/* The named event at `index`, or NULL past the last. */
const PerfEvent *perf_event_at(size_t index);
/* A name in any letter case, or rHEX. */
bool perf_event_parse(const char *name, PerfEvent *event, Error *error);
/* The same, and "event:TYPE:CONFIG", as the Python tool's reports name the software events. */
bool perf_event_identify(const char *name, PerfEvent *event);
bool perf_event_names_match(const char *a, const char *b);

#endif
