#include "engine/trace/legacy/counter_names.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

PerfEvent counter_from_numbers(uint32_t type, uint64_t config)
{
    const PerfEvent *named;
    for (size_t i = 0; type == PERF_TYPE_HARDWARE && (named = perf_event_at(i)); i++)
        if (named->type == type && named->config == config)
            return *named;
    PerfEvent event = {.type = type, .config = config};
    if (type == PERF_TYPE_RAW)
        snprintf(event.name, sizeof event.name, "r%" PRIx64, config);
    else
        snprintf(event.name, sizeof event.name, "event:%u:%" PRIu64, type, config);
    return event;
}

PerfEvent counter_from_name(const char *name)
{
    PerfEvent event;
    return perf_event_identify(name, &event) ? event : counter_from_numbers(UINT32_MAX, 0);
}
