/* The TRACE_* variables of ring mode. */
#ifndef CALLSIGHT_FEATURES_RECORDER_TRIGGER_SETTINGS_H
#define CALLSIGHT_FEATURES_RECORDER_TRIGGER_SETTINGS_H

#include "../../core/filter.h"
#include "../../core/settings.h"

/* A whole number and its unit, and nothing else. */
INTERNAL bool text_read_duration(const char *text, uint64_t *ns)
{
    static const char units[][3] = {"ns", "us", "ms", "s"};
    size_t i;
    text = text_skip_blanks(text);
    if (!text_read_number(&text, 10, ns))
        return false;
    for (i = 0; i < COUNT_OF(units) && *ns < UINT64_MAX / 4000; i++, *ns *= 1000)
        if (text_is(text, units[i]))
            return true;
    return false;
}

/* "FUNCTIONS=DURATION/FUNCTIONS=DURATION", which is cut into its parts. */
INTERNAL bool time_limits_read(struct trigger_settings *triggers, char *text)
{
    while (text) {
        struct time_limit *limit = &triggers->limits[triggers->limit_count];
        char *next = strchr(text, '/'), *equals;
        if (next)
            *next++ = '\0';
        equals = strrchr(text, '=');
        if (!equals || triggers->limit_count++ == TIME_LIMITS_MOST)
            return false;
        *equals = '\0';
        limit->functions = text;
        if (!function_list_is_valid(text) || !text_read_duration(equals + 1, &limit->ns))
            return false;
        text = next;
    }
    return true;
}

/* Needs the lock. */
INTERNAL void trigger_settings_read(struct complaints *complaints)
{
    struct trigger_settings *triggers = &SETTINGS->triggers;
    const char *after = setting("TRACE_AFTER");
    uint64_t number;
    triggers->ring_size = setting_megabytes(complaints, "TRACE_RING_MB", 4, 1);
    number = setting_number(complaints, "TRACE_SNAPSHOTS", 1, 1);
    triggers->snapshots = (uint32_t)(number < SNAPSHOTS_MOST ? number : SNAPSHOTS_MOST);
    triggers->keeps_slowest = setting("TRACE_SNAPSHOTS") != NULL;
    triggers->functions = setting_text("TRACE_TRIGGER");
    if (after && text_read_duration(after, &number))
        triggers->armed_ns = clock_ns(CLOCK_MONOTONIC) + number;
    else if (after)
        complain(complaints, "TRACE_AFTER", "a duration such as 500ms", "0s");
    if (!time_limits_read(triggers, (char *)(uintptr_t)setting_text("TRACE_SLOWER_THAN"))) {
        complain(complaints, "TRACE_SLOWER_THAN", "of the form MODULE:HEX=20ms", "no such trigger");
        triggers->limit_count = 0;
    }
}

/* Marks the site of a function that has a trigger. Of several limits, the lowest counts. */
INTERNAL uint32_t trigger_site_flags(struct site *site, uintptr_t address)
{
    const struct trigger_settings *triggers = &SETTINGS->triggers;
    uint32_t flags = 0, i;
    if (function_is_listed(triggers->functions, site->module, address))
        flags |= SITE_TRIGGERS;
    for (i = 0; i < triggers->limit_count; i++) {
        if (!function_is_listed(triggers->limits[i].functions, site->module, address))
            continue;
        if (!(flags & SITE_TIMED) || triggers->limits[i].ns < triggers->limits[site->limit].ns)
            site->limit = i;
        flags |= SITE_TIMED;
    }
    return flags;
}

#endif
