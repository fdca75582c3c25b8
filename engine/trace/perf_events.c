#include "engine/trace/perf_events.h"

#include "engine/base/text.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

static const struct {
    const char *name;
    PerfEvent event;
} named_events[] = {
    {"cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}},
    {"instructions", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}},
    {"cache-references", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES}},
    {"cache-misses", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}},
    {"branch-instructions", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
    {"branch-misses", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}},
    {"bus-cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES}},
    {"stalled-cycles-frontend", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND}},
    {"stalled-cycles-backend", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND}},
    {"ref-cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES}},
    {"task-clock", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}},
    {"page-faults", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}},
};

PerfEventName perf_event_legacy_name(PerfEvent event)
{
    PerfEventName name;
    if (event.type == PERF_TYPE_HARDWARE && event.config <= PERF_COUNT_HW_REF_CPU_CYCLES)
        snprintf(name.text, sizeof name.text, "%s", named_events[event.config].name);
    else if (event.type == PERF_TYPE_RAW)
        snprintf(name.text, sizeof name.text, "r%" PRIx64, event.config);
    else
        snprintf(name.text, sizeof name.text, "event:%u:%" PRIu64, event.type, event.config);
    return name;
}

static bool is_made_of(const char *string, const char *characters, size_t most)
{
    size_t length = strlen(string);
    return length > 0 && length <= most && strspn(string, characters) == length;
}

static bool parse_numbered(const char *numbers, PerfEvent *event)
{
    StringList parts = {0};
    uint64_t type = 0;
    string_list_split(&parts, numbers, ":");
    bool ok = parts.count == 2 && parse_count(parts.items[0], &type) && type <= UINT32_MAX &&
              parse_count(parts.items[1], &event->config);
    event->type = (uint32_t)type;
    string_list_free(&parts);
    return ok;
}

static bool perf_event_from_name(const char *name, PerfEvent *event)
{
    for (size_t i = 0; i < COUNT_OF(named_events); i++) {
        if (string_equal(name, named_events[i].name)) {
            *event = named_events[i].event;
            return true;
        }
    }
    if (name[0] == 'r' && is_made_of(name + 1, "0123456789abcdefABCDEF", 16)) {
        *event = (PerfEvent){PERF_TYPE_RAW, strtoull(name + 1, NULL, 16)};
        return true;
    }
    return string_starts_with(name, "event:") && parse_numbered(name + strlen("event:"), event);
}

PerfEvent perf_event_of_report_name(const char *name)
{
    PerfEvent event;
    return perf_event_from_name(name, &event) ? event : (PerfEvent){.type = UINT32_MAX};
}
