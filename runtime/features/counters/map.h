/* The counter map: which events to count, and in which functions. */
#ifndef CALLSIGHT_FEATURES_COUNTERS_MAP_H
#define CALLSIGHT_FEATURES_COUNTERS_MAP_H

#include "../../core/filter.h"
#include "../../core/modules.h"
#include "../../os/perf_cores.h"

#define COUNTER_MAP_LARGEST (256 * MEGABYTE)

struct counter_event {
    char name[32];
    uint32_t type;
    uint64_t config;
    int error;          /* why it could not be opened at the start */
    bool has_moved;     /* until it has, the trace holds `stuck` and not `fact` */
    uint64_t own_count; /* what one read and its hook add */
    struct trace_counter *fact;
    struct trace_notice *stuck, *failed;
};

/* An entry of a hash table; `address` is 0 in an empty one. */
struct counted_function {
    uintptr_t address;
    uint64_t library; /* see library_key; 0 in the program */
    uint32_t index;
    bool is_too_short;
};

struct counters {
    struct counter_event events[TRACE_COUNTER_SLOTS];
    uint32_t event_count;
    struct core_kinds core_kinds; /* if an event of the cores has opened */
    struct counted_function *functions;
    uint32_t function_count, mask;
    bool is_other_build, has_min;
    uint64_t min_ns, read_ns;
    struct trace_notice *shared_notice;
    bool told_of_closing;
};

/* The map names a library by its build id in hex or, if it has none, by its file's base name. */
INTERNAL uint64_t library_key(const char *name, size_t length)
{
    return hash_bytes(0xcbf29ce484222325U, name, length) | 1;
}

INTERNAL uint64_t library_key_of(const struct module *module)
{
    const char *slash = strrchr(module->path, '/'), *base = slash ? slash + 1 : module->path;
    char hex[2 * sizeof module->fact.build_id];
    size_t i, length = 2 * (size_t)module->fact.build_id_size;
    for (i = 0; i < length; i++)
        hex[i] = "0123456789abcdef"[module->fact.build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return length ? library_key(hex, length) : library_key(base, strlen(base));
}

/* The lowest bit, which marks Thumb code, is ignored. */
INTERNAL struct counted_function *counted_slot(const struct counters *counters, uint64_t library,
                                               uintptr_t address)
{
    uint32_t hash = (uint32_t)(address >> 1) * 0x9E3779B1U >> 7;
    for (;; hash++) {
        struct counted_function *slot = &counters->functions[hash & counters->mask];
        if (!slot->address || ((slot->address | 1) == (address | 1) && slot->library == library))
            return slot;
    }
}

/* The entry for a link address, or NULL if that function is not to be counted. */
INTERNAL struct counted_function *counted_function_at(const struct module *module,
                                                      uintptr_t address)
{
    const struct counters *counters = PROCESS->counters;
    struct counted_function *function;
    bool is_program = module == PROCESS->modules;
    if (!counters || !module || (is_program && counters->is_other_build))
        return NULL;
    function = counted_slot(counters, is_program ? 0 : library_key_of(module), address);
    return function->address ? function : NULL;
}

/* What follows `keyword` and a blank, or NULL. */
INTERNAL const char *map_line_after(const char *line, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncmp(line, keyword, length) != 0 || text_skip_blanks(line + length) == line + length)
        return NULL;
    return text_skip_blanks(line + length);
}

INTERNAL bool map_read_number(const char **cursor, uint64_t *number)
{
    bool is_hex;
    *cursor = text_skip_blanks(*cursor);
    is_hex = (*cursor)[0] == '0' && text_lower((*cursor)[1]) == 'x';
    *cursor += is_hex ? 2 : 0;
    return text_read_number(cursor, is_hex ? 16 : 10, number);
}

INTERNAL bool map_take_event(struct counters *counters, const char *rest)
{
    size_t length = strcspn(rest, " \t");
    const char *numbers = rest + length;
    struct counter_event *event;
    uint64_t type;
    if (counters->event_count == TRACE_COUNTER_SLOTS)
        return false;
    event = &counters->events[counters->event_count++];
    memcpy(event->name, rest, length < sizeof event->name ? length : sizeof event->name - 1);
    if (!map_read_number(&numbers, &type) || !map_read_number(&numbers, &event->config))
        return false;
    event->type = (uint32_t)type;
    return type == event->type;
}

INTERNAL void map_take_function(struct counters *counters, uint64_t library, const char *line)
{
    struct counted_function *function;
    uint64_t address;
    if (!text_read_number(&line, 16, &address) || (*line && text_skip_blanks(line) == line))
        return;
    function = counted_slot(counters, library, (uintptr_t)address);
    if (function->address || !address)
        return;
    function->address = (uintptr_t)address;
    function->library = library;
    function->index = counters->function_count++;
}

INTERNAL bool map_is_of_program(const char *build_id)
{
    size_t length = strcspn(build_id, " \t\r");
    if (text_is(build_id, "-"))
        return PROCESS->modules->fact.build_id_size == 0;
    return length > 0 && module_is_named(PROCESS->modules, build_id, length);
}

INTERNAL bool map_take_line(struct counters *counters, const char *line)
{
    const char *rest;
    if ((rest = map_line_after(line, "event")) != NULL)
        return map_take_event(counters, rest);
    if ((rest = map_line_after(line, "min")) != NULL) {
        counters->has_min = !text_is(rest, "auto");
        return !counters->has_min ||
               (map_read_number(&rest, &counters->min_ns) && text_is(rest, ""));
    }
    if ((rest = map_line_after(line, "build-id")) != NULL)
        counters->is_other_build = !map_is_of_program(rest);
    else if ((rest = map_line_after(line, "in")) != NULL)
        map_take_function(counters, library_key(rest, strcspn(rest, "\t")),
                          text_skip_blanks(rest + strcspn(rest, "\t")));
    else
        map_take_function(counters, 0, line);
    return true;
}

/* `text` is followed by a zero, and is cut into lines. NULL unless it is a good map. */
INTERNAL struct counters *map_parse(char *text, size_t size)
{
    struct counters *counters;
    size_t lines = 1, capacity = 4, i;
    const char *line = text;
    for (i = 0; i < size; i++) {
        text[i] = text[i] == '\n' || text[i] == '\r' ? '\0' : text[i];
        lines += !text[i];
    }
    if (strncmp(line, "\xEF\xBB\xBF", 3) == 0)
        line += 3;
    while (capacity < 2 * lines)
        capacity *= 2;
    if (!text_is(line, "callsight-counters 1") || !(counters = memory_take(sizeof *counters)) ||
        !(counters->functions = memory_map(capacity * sizeof *counters->functions)))
        return NULL;
    counters->mask = (uint32_t)capacity - 1;
    while ((line += strlen(line) + 1) < text + size)
        if (!map_take_line(counters, text_skip_blanks(line)))
            return NULL;
    return counters->event_count > 0 ? counters : NULL;
}

INTERNAL struct counters *map_load(int fd)
{
    struct counters *counters = NULL;
    struct stat status;
    size_t size;
    char *text;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size > COUNTER_MAP_LARGEST)
        return NULL;
    size = (size_t)status.st_size;
    if ((text = memory_map(size + 1)) == NULL)
        return NULL;
    if (syscall(SYS_read, fd, text, size) == (long)size)
        counters = map_parse(text, size);
    munmap(text, size + 1);
    return counters;
}

/* The map that TRACE_COUNTERS names, or else that of the trace folder, if any. Needs the lock. */
INTERNAL struct counters *counter_map_read(struct complaints *complaints)
{
    const char *chosen = setting("TRACE_COUNTERS");
    struct counters *counters = NULL;
    int folder, fd = -1;
    if (chosen && text_is(chosen, "none"))
        return NULL;
    if (chosen) {
        fd = file_open_at(AT_FDCWD, chosen, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    } else if ((folder = file_open_folder()) >= 0) {
        fd = file_open_at(folder, "callsight.counters", O_RDONLY | O_NONBLOCK | O_NOCTTY);
        file_close(folder);
    }
    if (fd >= 0) {
        counters = map_load(fd);
        file_close(fd);
    }
    if (!counters && chosen)
        complain(complaints, "TRACE_COUNTERS", "a map that `callsight counters` wrote", "none");
    else if (!counters && fd >= 0)
        complaint_add(complaints, "callsight.counters in the trace folder is damaged, so nothing "
                                  "is counted; `callsight counters` writes it afresh");
    return counters;
}

#endif
