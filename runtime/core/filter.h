/* Narrowing a run: TRACE_THREADS, TRACE_ONLY and TRACE_SKIP. */
#ifndef CALLSIGHT_CORE_FILTER_H
#define CALLSIGHT_CORE_FILTER_H

#include "../os/text.h"
#include "state.h"

INTERNAL bool filter_takes_thread(const char *name)
{
    const char *pattern = SETTINGS->threads;
    if (!pattern)
        return true;
    for (;;) {
        const char *comma = strchrnul(pattern, ',');
        const char *end = comma;
        pattern = text_skip_blanks(pattern);
        while (end > pattern && text_skip_blanks(end - 1) != end - 1)
            end--;
        if (glob_matches(pattern, end, name))
            return true;
        if (!*comma)
            return false;
        pattern = comma + 1;
    }
}

/* A module is named by its build id, by its file's base name, or, as the program, by nothing. */
INTERNAL bool module_is_named(const struct module *module, const char *name, size_t length)
{
    const char *slash = strrchr(module->path, '/');
    const char *base = slash ? slash + 1 : module->path;
    size_t i;
    if (length == 0)
        return module->fact.flags & TRACE_MODULE_PROGRAM;
    if (strlen(base) == length && memcmp(base, name, length) == 0)
        return true;
    if (length != 2 * (size_t)module->fact.build_id_size)
        return false;
    for (i = 0; i < length; i += 2)
        if (text_digit(name[i]) * 16 + text_digit(name[i + 1]) != module->fact.build_id[i / 2])
            return false;
    return true;
}

/* Reads "HEX,HEX" from `*cursor`, and leaves it at whatever follows. */
INTERNAL bool addresses_include(const char **cursor, uintptr_t address)
{
    bool found = false;
    uint64_t listed;
    do {
        ++*cursor;
        if ((*cursor)[0] == '0' && text_lower((*cursor)[1]) == 'x')
            *cursor += 2;
        if (!text_read_number(cursor, 16, &listed))
            return found;
#if defined(__arm__)
        listed = (listed & ~(uint64_t)1) | (address & 1); /* the Thumb bit */
#endif
        found = found || listed == address;
    } while (**cursor == ',');
    return found;
}

/* Whether a list of the form "MODULE:HEX,HEX;MODULE:HEX" has the function at a link address. */
INTERNAL bool function_is_listed(const char *list, const struct module *module, uintptr_t address)
{
    while (list && module && *list) {
        const char *end = strchrnul(list, ';');
        const char *cursor = memrchr(list, ':', (size_t)(end - list));
        if (cursor && module_is_named(module, list, (size_t)(cursor - list)) &&
            addresses_include(&cursor, address))
            return true;
        list = *end ? end + 1 : end;
    }
    return false;
}

INTERNAL bool function_list_is_valid(const char *list)
{
    while (*list) {
        const char *end = strchrnul(list, ';');
        const char *cursor = memrchr(list, ':', (size_t)(end - list));
        if (!cursor)
            return false;
        addresses_include(&cursor, 0);
        if (cursor != end || text_digit(end[-1]) == 16)
            return false;
        list = *end ? end + 1 : end;
    }
    return true;
}

HOT bool recording_is_narrowed(void)
{
    return SETTINGS->only || SETTINGS->skip || SETTINGS->threads;
}

/* The flags of a frame for `site` on top of `parent`. */
HOT uint32_t filter_frame_flags(const struct thread *thread, const struct site *site,
                                const struct frame *parent)
{
    uint32_t flags = parent->flags & (FRAME_WANTED | FRAME_SKIPPED);
    if (site->flags & SITE_WANTED)
        flags |= FRAME_WANTED;
    if (site->flags & SITE_SKIPPED)
        flags |= FRAME_SKIPPED;
    if ((flags & FRAME_SKIPPED) || (SETTINGS->only && !flags))
        return flags | FRAME_SILENT;
    return thread->muted ? flags | FRAME_SILENT | FRAME_MUTED : flags;
}

#endif
