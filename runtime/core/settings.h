/* The TRACE_* variables. A bad value is named, and the default is used. */
#ifndef CALLSIGHT_CORE_SETTINGS_H
#define CALLSIGHT_CORE_SETTINGS_H

#include "../sinks/store.h"

/* Lines about the settings, each terminated, kept until there is a trace to put them in. */
struct complaints {
    char text[1024];
    size_t used;
};

struct choice {
    const char *word;
    int value;
};

/* NULL if it is unset or empty. A set-user-id program takes no orders from its environment. */
INTERNAL const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *text_skip_blanks(value) ? value : NULL;
}

INTERNAL bool setting_is(const char *name, const char *word)
{
    const char *value = setting(name);
    return value && text_is(value, word);
}

INTERNAL void complaint_keep(struct complaints *complaints, const char *line)
{
    size_t size = strlen(line) + 1;
    if (complaints->used + size <= sizeof complaints->text) {
        memcpy(complaints->text + complaints->used, line, size);
        complaints->used += size;
    }
}

INTERNAL void complaint_add(struct complaints *complaints, const char *line)
{
    stderr_say(line);
    complaint_keep(complaints, line);
}

/* Whoever reads the trace later must know what was left out. `diff` compares these remarks. */
INTERNAL void remark_on_filter(struct complaints *complaints, const char *opening,
                               const char *value)
{
    char line[300];
    struct text text = text_in(line, sizeof line);
    text_add(&text, opening);
    text_add(&text, value);
    complaint_keep(complaints, line);
}

INTERNAL void complain(struct complaints *complaints, const char *name, const char *expected,
                       const char *fallback)
{
    char line[200], value[40];
    struct text text = text_in(value, sizeof value);
    char *letter;
    text_add(&text, setting(name));
    for (letter = value; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    text = text_in(line, sizeof line);
    text_add(&text, name);
    text_add(&text, "=");
    text_add(&text, value);
    text_add(&text, " is not ");
    text_add(&text, expected);
    text_add(&text, "; using ");
    text_add(&text, fallback);
    complaint_add(complaints, line);
}

INTERNAL uint64_t setting_number(struct complaints *complaints, const char *name, uint64_t fallback,
                                 uint64_t least)
{
    const char *cursor = setting(name);
    char digits[24];
    struct text text = text_in(digits, sizeof digits);
    uint64_t number;
    if (!cursor)
        return fallback;
    cursor = text_skip_blanks(cursor);
    if (text_read_number(&cursor, 10, &number) && !*text_skip_blanks(cursor) && number >= least)
        return number;
    text_add_number(&text, fallback);
    complain(complaints, name, least ? "a whole number above 0" : "a whole number", digits);
    return fallback;
}

INTERNAL uint64_t setting_megabytes(struct complaints *complaints, const char *name,
                                    uint64_t fallback, uint64_t least)
{
    const uint64_t most = (uint64_t)1 << 40;
    uint64_t megabytes = setting_number(complaints, name, fallback, least);
    return (megabytes < most ? megabytes : most) * MEGABYTE;
}

/* The first choice is the default, and a null word ends them. */
INTERNAL int setting_choice(struct complaints *complaints, const char *name,
                            const struct choice *choices)
{
    const char *value = setting(name);
    const struct choice *choice;
    char expected[80];
    struct text text = text_in(expected, sizeof expected);
    if (!value)
        return choices->value;
    for (choice = choices; choice->word; choice++) {
        if (text_is(value, choice->word))
            return choice->value;
        text_add(&text, choice == choices ? "" : choice[1].word ? ", " : " or ");
        text_add(&text, choice->word);
    }
    complain(complaints, name, expected, choices->word);
    return choices->value;
}

INTERNAL const char *setting_text(const char *name)
{
    const char *value = setting(name);
    return value ? memory_copy_string(value) : NULL;
}

/* Some hypervisors hide the flag of a counter that the kernel itself trusts. And a kernel that has
 * seen the counter go wrong falls back on a slow timer, whatever the flag says. */
INTERNAL bool cycles_are_trusted(void)
{
    static const char source[] = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    char name[24] = "";
    if (!MACHINE_HAS_CYCLES)
        return false;
    file_read_start(source, name, sizeof name - 1);
    if (text_is(name, "tsc"))
        return true;
    if (text_is(name, "hpet") || text_is(name, "acpi_pm") || text_is(name, "pit") ||
        strstr(name, "jiffies"))
        return false;
    return machine_cycles_are_invariant();
}

INTERNAL enum trace_clock setting_clock(struct complaints *complaints)
{
    enum {
        AUTOMATIC = -1
    };
    static const struct choice clocks[] = {{"auto", AUTOMATIC},
                                           {"tsc", TRACE_CLOCK_CYCLES},
                                           {"mono", TRACE_CLOCK_MONOTONIC},
                                           {"raw", TRACE_CLOCK_RAW},
                                           {NULL, 0}};
    int clock = setting_choice(complaints, "TRACE_CLOCK", clocks);
    if (clock == TRACE_CLOCK_CYCLES && !MACHINE_HAS_CYCLES)
        complain(complaints, "TRACE_CLOCK", "available on this machine", "mono");
    else if (clock != AUTOMATIC)
        return (enum trace_clock)clock;
    return cycles_are_trusted() ? TRACE_CLOCK_CYCLES : TRACE_CLOCK_MONOTONIC;
}

INTERNAL void path_make_absolute(char *path, size_t size, const char *name)
{
    struct text text = text_in(path, size);
    if (*name != '/' && syscall(SYS_getcwd, path, size) > 0) {
        text.next += strlen(path);
        text_add(&text, "/");
    }
    text_add(&text, name);
}

/* Needs the lock. */
INTERNAL void settings_read(struct complaints *complaints)
{
    static const struct choice modes[] = {{"events", TRACE_MODE_EVENTS},
                                          {"summary", TRACE_MODE_SUMMARY},
                                          {"tree", TRACE_MODE_TREE},
                                          {"ring", TRACE_MODE_RING},
                                          {NULL, 0}};
    static const struct choice when_full[] = {
        {"totals", FULL_TOTALS}, {"stop", FULL_STOP}, {"wrap", FULL_WRAP}, {NULL, 0}};
    struct settings *settings = SETTINGS;
    const char *directory = setting("TRACE_DIR");
    path_make_absolute(settings->directory, sizeof settings->directory,
                       directory ? directory : "traces");
    settings->mode = (enum trace_mode)setting_choice(complaints, "TRACE_MODE", modes);
    settings->on_demand = setting_is("TRACE_ENABLE", "demand");
    settings->when_full = (enum when_full)setting_choice(complaints, "TRACE_FULL", when_full);
    settings->clock = setting_clock(complaints);
    settings->budget = setting_megabytes(complaints, "TRACE_MAX_MB", 512, 0);
    settings->segment_size = setting_megabytes(complaints, "TRACE_SEG_MB", 32, 1);
    settings->min_free = setting_megabytes(complaints, "TRACE_MIN_FREE_MB", 64, 0);
    settings->max_events = setting_number(complaints, "TRACE_MAX", 0, 0);
    settings->max_paths = setting_number(complaints, "TRACE_MAX_PATHS", 1000000, 1);
    settings->threads = setting_text("TRACE_THREADS");
    if (settings->threads)
        remark_on_filter(complaints, "only threads whose names match were recorded: TRACE_THREADS=",
                         settings->threads);
    settings->only = setting_text("TRACE_ONLY");
    settings->skip = setting_text("TRACE_SKIP");
    /* A wrap drops a whole segment, which should be a small part of what is kept. */
    if (settings->when_full == FULL_WRAP && settings->budget &&
        settings->segment_size > settings->budget / 8)
        settings->segment_size = settings->budget / 8;
}

#endif
