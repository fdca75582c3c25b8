/* One record for each function that has been entered, which its sites share. Threads read the table
 * without the lock. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_FUNCTIONS_H
#define CALLSIGHT_FEATURES_GOVERNOR_FUNCTIONS_H

#include "../../core/settings.h"
#include "cells.h"

HOT uint32_t governed_hash(uintptr_t address)
{
    return (uint32_t)address * 0x9E3779B1U >> (32 - GOVERNED_BUCKET_BITS);
}

HOT bool governed_is_counted(const struct governed *governed)
{
    return governed && LOAD(governed->state) != GOVERNED_TIMED;
}

HOT bool governed_is_settled(const struct governed *governed)
{
    return governed && LOAD(governed->state) == GOVERNED_SETTLED;
}

/* The function that is at an address now, or NULL. */
INTERNAL struct governed *governed_find(uintptr_t function)
{
    struct governed *governed = LOAD(GOVERNOR->functions[governed_hash(function)]);
    while (governed &&
           (governed->function != function || (governed->module && governed->module->closed)))
        governed = governed->next;
    return governed;
}

/* Needs the lock. */
INTERNAL bool governed_list_site(struct governed *governed, struct site *site)
{
    size_t count = governed->site_count, size = count * WORD;
    if (count == 0 || (size >= MEMORY_SMALLEST && (count & (count - 1)) == 0)) {
        struct site **sites = memory_grow(governed->sites, size, 2 * size);
        if (!sites)
            return false;
        governed->sites = sites;
    }
    governed->sites[governed->site_count++] = site;
    return true;
}

/* Gives a new site its function's record, if functions can be counted. Needs the lock. */
INTERNAL void governed_add_site(struct site *site)
{
    struct governed **bucket = &GOVERNOR->functions[governed_hash(site->function)];
    struct governed *governed = *bucket;
    if (!SETTINGS->governor.is_on && !GOVERNOR->counted_count && !(site->flags & SITE_HAS_NO_EXITS))
        return;
    while (governed && (governed->function != site->function || governed->module != site->module))
        governed = governed->next;
    if (!governed && (governed = memory_take(sizeof *governed)) != NULL) {
        governed->function = site->function;
        governed->module = site->module;
        governed->site = site;
        governed->next = *bucket;
        PUBLISH(*bucket, governed);
    }
    if (!governed || !governed_list_site(governed, site))
        return;
    /* Only its enter tells that a coroutine has begun. */
    if (site->flags & (SITE_ALWAYS_TIMED | SITE_SKIPPED | SITE_STARTS_STACK))
        governed->is_always_timed = true;
    if (site->host)
        GOVERNOR->has_seen_inlining = true;
    site->entry = governed->site->entry; /* the code that tells it may have been rewritten */
    site->governed = governed;
    site->flags |= SITE_GOVERNED;
}

/* A library that is loaded again has the compiler's code again. Needs the lock. */
INTERNAL void governor_forget_code(const struct module *module)
{
    struct hook_call *call;
    for (call = GOVERNOR->newest_call; call; call = call->older)
        if (call->module == module) {
            call->patience = FIRST_PATIENCE;
            call->rewritten.size = 0;
        }
}

/* Reads "10", "2.5%" or the like as hundredths. */
INTERNAL bool text_read_percentage(const char *text, uint32_t *hundredths)
{
    uint64_t whole;
    uint32_t place = 10;
    text = text_skip_blanks(text);
    if (!text_read_number(&text, 10, &whole))
        return false;
    *hundredths = 100 * (uint32_t)(whole < 100 ? whole : 100);
    if (*text == '.')
        for (text++; text_digit(*text) < 10; text++, place /= 10)
            *hundredths += place * text_digit(*text);
    return !*text_skip_blanks(text + (*text == '%'));
}

/* Needs the lock. */
INTERNAL void governor_read_settings(struct complaints *complaints)
{
    struct governor_settings *settings = &SETTINGS->governor;
    const char *overhead = setting("TRACE_OVERHEAD");
    settings->is_on = !overhead && SETTINGS->on_demand;
    settings->budget = 100 * TRACE_USUAL_OVERHEAD;
    if (overhead && !text_is(overhead, "off")) {
        settings->is_on = text_read_percentage(overhead, &settings->budget);
        if (!settings->is_on)
            complain(complaints, "TRACE_OVERHEAD", "a percentage or off", "off");
    }
    settings->seed = setting_number(complaints, "TRACE_OVERHEAD_SEED", 0, 0);
    settings->always_timed = setting_text("TRACE_TIME");
    GOVERNOR->own_settings = *settings;
}

/* A viewer's choices hold for as long as it is attached. Needs the lock. */
INTERNAL void governor_take_request(const struct trace_control *control)
{
    struct governor_settings *settings = &SETTINGS->governor;
    const char *end = control->directory + sizeof control->directory;
    const char *list = memchr(control->directory, '\0', sizeof control->directory);
    *settings = GOVERNOR->own_settings;
    if (control->overhead) {
        settings->is_on = control->overhead != TRACE_CONTROL_OVERHEAD_OFF;
        settings->budget = control->overhead <= 10000 ? control->overhead - 1 : 10000;
    }
    if (control->has_timed_list && list && memchr(list + 1, '\0', (size_t)(end - list - 1)))
        settings->viewer_timed = memory_copy_string(list + 1);
}

#endif
