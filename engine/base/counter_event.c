#include "engine/base/counter_event.h"

#include "engine/base/memory.h"
#include "engine/base/nearest.h"
#include "engine/base/text.h"
#include "engine/base/units.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const PerfEvent named_events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};

const PerfEvent *perf_event_at(size_t index)
{
    return index < COUNT_OF(named_events) ? &named_events[index] : NULL;
}

static bool parse_raw(const char *name, PerfEvent *event)
{
    if (name[0] != 'r' && name[0] != 'R')
        return false;
    const char *digits = name + (strncasecmp(name + 1, "0x", 2) == 0 ? 3 : 1);
    size_t length = strlen(digits);
    if (length == 0 || length > 16 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return false;
    *event = (PerfEvent){.type = PERF_TYPE_RAW, .config = strtoull(digits, NULL, 16)};
    snprintf(event->name, sizeof event->name, "r%s", digits);
    return true;
}

bool perf_event_parse(const char *name, PerfEvent *event, Error *error)
{
    Nearest nearest = {.word = name};
    for (size_t i = 0; i < COUNT_OF(named_events); i++) {
        if (strcasecmp(name, named_events[i].name) == 0) {
            *event = named_events[i];
            return true;
        }
        nearest_offer(&nearest, named_events[i].name);
    }
    if (parse_raw(name, event))
        return true;
    error_set(error, ERROR_BAD_INPUT, "unknown event '%s'", name);
    if (nearest.best)
        return error_hint(error, "did you mean '%s'?", nearest.best);
    return error_hint(error, "`callsight counters --list` names the events");
}

bool perf_event_identify(const char *name, PerfEvent *event)
{
    if (perf_event_parse(name, event, NULL))
        return true;
    StringList parts = {0};
    uint64_t type, config;
    string_list_split(&parts, name, ":");
    bool is_numbered = parts.count == 3 && string_equal(parts.items[0], "event") &&
                       parse_count(parts.items[1], &type) && type <= UINT32_MAX &&
                       parse_count(parts.items[2], &config);
    string_list_free(&parts);
    if (is_numbered) {
        *event = (PerfEvent){.type = (uint32_t)type, .config = config};
        snprintf(event->name, sizeof event->name, "%s", name);
    }
    return is_numbered;
}

bool perf_event_names_match(const char *a, const char *b)
{
    PerfEvent first, second;
    return string_equal(a, b) ||
           (perf_event_identify(a, &first) && perf_event_identify(b, &second) &&
            first.type == second.type && first.config == second.config);
}
