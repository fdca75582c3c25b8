#include "engine/base/units.h"

#include "engine/base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Three significant digits in the largest unit that fits. `units` ends in NULL. */
static Figure format_scaled(uint64_t amount, double step, const char *const *units)
{
    Figure figure;
    if (amount < 1000) {
        snprintf(figure.text, sizeof figure.text, "%" PRIu64 "%s", amount, units[0]);
        return figure;
    }
    double value = (double)amount;
    for (; value >= 999.5 && units[1]; units++)
        value /= step;
    int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(figure.text, sizeof figure.text, "%.*f%s", decimals, value, units[0]);
    return figure;
}

Figure format_duration(uint64_t ns)
{
    return format_scaled(ns, 1000, (const char *const[]){" ns", " us", " ms", " s", NULL});
}

Figure format_fine_duration(double ns)
{
    if (ns >= 100)
        return format_duration((uint64_t)fmin(round(ns), 1e19));
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3g ns", ns);
    return figure;
}

Figure format_count(uint64_t count)
{
    return format_scaled(count, 1000, (const char *const[]){"", "k", "M", "G", "T", "P", NULL});
}

Figure format_whole(uint64_t number)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%llu", (unsigned long long)number);
    return figure;
}

Figure format_bytes(uint64_t bytes)
{
    return format_scaled(bytes, 1024,
                         (const char *const[]){" B", " KB", " MB", " GB", " TB", NULL});
}

bool parse_count(const char *string, uint64_t *count)
{
    if (!isdigit((unsigned char)string[0]))
        return false;
    char *end;
    errno = 0;
    *count = strtoull(string, &end, 10);
    return errno == 0 && *end == '\0';
}

/* Returns what follows the number, or NULL. */
static const char *read_decimal(const char *string, double *value)
{
    if (!isdigit((unsigned char)string[0]) && string[0] != '.')
        return NULL;
    char *end;
    *value = strtod(string, &end);
    return end != string && isfinite(*value) ? end : NULL;
}

bool parse_decimal(const char *string, double *value)
{
    const char *rest = read_decimal(string, value);
    return rest && *rest == '\0';
}

bool parse_duration(const char *string, uint64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},  {"s", 1e9},
                 {"", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    double value;
    const char *unit = read_decimal(string, &value);
    if (!unit)
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i].name) == 0 && value * units[i].ns < 9e18) {
            *ns = (uint64_t)llround(value * units[i].ns);
            return true;
        }
    }
    return false;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
