/* Counting a thread wherever it runs. A hybrid Intel processor has a PMU for each kind of core, and
 * an event counts on one of them alone. So there is a group for each, and their counts add up. */
#ifndef CALLSIGHT_OS_PERF_CORES_H
#define CALLSIGHT_OS_PERF_CORES_H

#include "perf.h"

enum {
    CORE_KINDS_MOST = 3,
    PERF_PMU_SHIFT = 32,
    /* The groups start one after the other, so their clocks differ a little. */
    PERF_CLOCKS_DIFFER_NS = 100000
};

/* The types of their PMUs. Where all cores are alike, there are none. */
struct core_kinds {
    uint32_t pmus[CORE_KINDS_MOST];
    uint32_t count;
};

/* Every group has the same members. */
struct perf_set {
    struct perf_group groups[CORE_KINDS_MOST];
    struct core_kinds kinds;
};

INTERNAL bool pmu_read_number(const char *pmu, const char *file, uint64_t *number)
{
    char name[64], content[16] = "";
    struct text path = text_in(name, sizeof name);
    const char *cursor = content;
    text_add(&path, "/sys/bus/event_source/devices/");
    text_add(&path, pmu);
    text_add(&path, file);
    file_read_start(name, content, sizeof content - 1);
    return text_read_number(&cursor, 10, number);
}

INTERNAL struct core_kinds core_kinds_find(void)
{
    static const char *const names[CORE_KINDS_MOST] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    struct core_kinds kinds = {{0}, 0};
    uint64_t first_cpu, type;
    size_t i;
    for (i = 0; i < COUNT_OF(names); i++)
        if (pmu_read_number(names[i], "/cpus", &first_cpu) &&
            pmu_read_number(names[i], "/type", &type))
            kinds.pmus[kinds.count++] = (uint32_t)type;
    return kinds;
}

HOT bool perf_type_is_of_cores(uint32_t type)
{
    return type == PERF_HARDWARE || type == PERF_CACHE || type == PERF_RAW;
}

HOT uint32_t perf_set_groups(const struct perf_set *set)
{
    return set->kinds.count ? set->kinds.count : 1;
}

HOT bool perf_set_is_open(const struct perf_set *set)
{
    return set->groups[0].count > 0;
}

INTERNAL void perf_set_cut(struct perf_set *set, uint32_t kept)
{
    uint32_t i;
    for (i = 0; i < CORE_KINDS_MOST; i++)
        perf_cut(&set->groups[i], kept);
}

/* Adds an event to all groups or to none, and returns 0 or an errno. A software event counts while
 * its group runs, so a set with several groups needs an event of the cores too. */
INTERNAL int perf_set_add(struct perf_set *set, uint32_t slot, uint32_t type, uint64_t config)
{
    uint32_t before = set->groups[0].count, i;
    int error = 0;
    for (i = 0; i < perf_set_groups(set) && !error; i++) {
        uint32_t pmu = set->kinds.count && perf_type_is_of_cores(type) ? set->kinds.pmus[i] : 0;
        error = pmu && type == PERF_RAW ? perf_add(&set->groups[i], slot, pmu, config)
                                        : perf_add(&set->groups[i], slot, type,
                                                   config | (uint64_t)pmu << PERF_PMU_SHIFT);
    }
    if (error)
        perf_set_cut(set, before);
    return error;
}

/* The first group starts last and is read first, so the others can only seem to have run longer. */
INTERNAL void perf_set_start(const struct perf_set *set)
{
    uint32_t i = perf_set_groups(set);
    while (i-- > 0)
        perf_start(&set->groups[i]);
}

/* The time that `readings[own]` was idle is lost only if no other group ran in it. */
HOT void perf_readings_add_up(const struct perf_reading *readings, uint32_t count, uint32_t own,
                              uint64_t explained_ns, struct perf_reading *sum)
{
    uint32_t i, slot;
    for (i = 0; i < count; i++) {
        for (slot = 0; slot < TRACE_COUNTER_SLOTS; slot++)
            sum->values[slot] = (i ? sum->values[slot] : 0) + readings[i].values[slot];
        explained_ns += i == own ? 0 : readings[i].running_ns;
    }
    sum->idle_ns = readings[own].idle_ns > explained_ns ? readings[own].idle_ns - explained_ns : 0;
}

/* Sets every slot. False if the program has closed the set. Needs no guard. */
INTERNAL bool perf_set_read(const struct perf_set *set, struct perf_reading *sum)
{
    struct perf_reading readings[CORE_KINDS_MOST];
    uint32_t count = perf_set_groups(set), running = 0, own = 0, i, slot;
    if (!perf_set_is_open(set))
        return false;
    for (i = 0; i < count; i++)
        for (slot = 0; slot < TRACE_COUNTER_SLOTS; slot++)
            ((volatile uint64_t *)readings[i].values)[slot] = 0; /* not by a call of memset */
    for (i = 0; i < count && perf_has_pages(&set->groups[i]); i++)
        if (perf_read_pages(&set->groups[i], &readings[i])) {
            own = i;
            running++;
        }
    if (i == count && running == 1) {
        perf_readings_add_up(readings, count, own, count > 1 ? PERF_CLOCKS_DIFFER_NS : 0, sum);
        return true;
    }
    for (i = 0; i < count; i++)
        if (!perf_read_descriptor(&set->groups[i], &readings[i]))
            return false;
    perf_readings_add_up(readings, count, 0, 0, sum);
    return true;
}

#endif
