#include "engine/trace/legacy/counter_names.h"

#include "engine/base/text.h"
#include "engine/base/units.h"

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
    if (perf_event_parse(name, &event, NULL))
        return event;
    StringList parts = {0};
    uint64_t type, config;
    string_list_split(&parts, name, ":");
    bool is_numbered = parts.count == 3 && string_equal(parts.items[0], "event") &&
                       parse_count(parts.items[1], &type) && parse_count(parts.items[2], &config);
    string_list_free(&parts);
    return is_numbered ? counter_from_numbers((uint32_t)type, config)
                       : counter_from_numbers(UINT32_MAX, 0);
}
