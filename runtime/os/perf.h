/* A group of the kernel's performance counters for the calling thread. These are the only
 * descriptors that the runtime holds. The program may close them and reuse their numbers, so they
 * are kept far above its own, and each proves its identity before it is read or closed. */
#ifndef CALLSIGHT_OS_PERF_H
#define CALLSIGHT_OS_PERF_H

#include "files.h"
#include "memory.h"

#include <sys/ioctl.h>

/* The kernel's headers are not part of every libc, so its interface is spelled out. */
#define PERF_ENABLE _IO('$', 0)
#define PERF_IDENTIFY _IOR('$', 7, uint64_t *)

enum {
    PERF_HARDWARE = 0,
    PERF_SOFTWARE = 1,
    PERF_CACHE = 3,
    PERF_RAW = 4,
    PERF_READ_TIMES_AND_GROUP = 1 | 2 | 8,
    PERF_WHOLE_GROUP = 1,
    PERF_CLOSE_ON_EXEC = 8,
    PERF_CAN_RDPMC = 4,
    PERF_HIGHEST_FLOOR = 3072
};

struct perf_attributes {
    uint32_t type, size;
    uint64_t config, sample_period, sample_type, read_format;
    uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1;
    uint64_t exclude_user : 1, exclude_kernel : 1, exclude_hypervisor : 1, other_flags : 57;
    uint64_t unused[2];
};
_Static_assert(sizeof(struct perf_attributes) == 64, "the first version of perf_event_attr");

struct perf_page {
    uint32_t version, compatible_version, sequence, index;
    uint64_t offset, time_enabled, time_running, capabilities;
    uint16_t width;
};

struct perf_member {
    int fd;
    uint32_t slot;
    uint64_t id;
    const volatile struct perf_page *page; /* if it can be read with rdpmc */
};

struct perf_group {
    struct perf_member members[TRACE_COUNTER_SLOTS]; /* the first leads */
    uint32_t count;
    uint32_t pid; /* a fork child inherits the descriptors, but not the pages */
};

struct perf_reading {
    uint64_t values[TRACE_COUNTER_SLOTS]; /* by slot */
    uint64_t idle_ns; /* at least this long, the thread has run and nothing has counted */
    uint64_t running_ns;
};

/* Moves a descriptor to the last quarter of those allowed, so that the program gets the numbers
 * that it would get untraced, and threads cannot use them all up. */
INTERNAL int perf_move_high(int fd)
{
    struct rlimit limit;
    long floor = PERF_HIGHEST_FLOOR;
    int high;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 4 * 3 < (rlim_t)floor)
        floor = (long)(limit.rlim_cur / 4 * 3);
    high = fcntl(fd, F_DUPFD_CLOEXEC, floor);
    file_close(fd);
    return high;
}

INTERNAL const struct perf_page *perf_map_page(int fd)
{
#if defined(__x86_64__)
    struct perf_page *page = mmap(NULL, getauxval(AT_PAGESZ), PROT_READ, MAP_SHARED, fd, 0);
    if (page != MAP_FAILED && (page->capabilities & PERF_CAN_RDPMC))
        return page;
    if (page != MAP_FAILED)
        munmap(page, getauxval(AT_PAGESZ));
#endif
    (void)fd;
    return NULL;
}

/* Adds an event of user code to a group that has not started. Returns 0 or an errno. */
INTERNAL int perf_add(struct perf_group *group, uint32_t slot, uint32_t type, uint64_t config)
{
    struct perf_member *member = &group->members[group->count];
    long leader = group->count ? group->members[0].fd : -1;
    struct perf_attributes attributes;
    int fd;
    memset(&attributes, 0, sizeof attributes);
    attributes.type = type;
    attributes.size = sizeof attributes;
    attributes.config = config;
    attributes.read_format = PERF_READ_TIMES_AND_GROUP;
    attributes.disabled = leader < 0;
    attributes.exclude_kernel = attributes.exclude_hypervisor = 1;
    fd = (int)syscall(SYS_perf_event_open, &attributes, 0L, -1L, leader, (long)PERF_CLOSE_ON_EXEC);
    if (fd < 0 || (fd = perf_move_high(fd)) < 0)
        return errno;
    if (syscall(SYS_ioctl, fd, PERF_IDENTIFY, &member->id) != 0) {
        file_close(fd);
        return errno;
    }
    member->fd = fd;
    member->slot = slot;
    member->page = type == PERF_SOFTWARE ? NULL : perf_map_page(fd);
    group->pid = (uint32_t)getpid();
    group->count++;
    return 0;
}

/* No other kind of file knows this request, and no two events have one id. */
INTERNAL bool perf_is_ours(const struct perf_member *member)
{
    uint64_t id = ~member->id;
    return syscall(SYS_ioctl, member->fd, PERF_IDENTIFY, &id) == 0 && id == member->id;
}

INTERNAL void perf_start(const struct perf_group *group)
{
    if (group->count > 0 && perf_is_ours(group->members))
        syscall(SYS_ioctl, group->members[0].fd, PERF_ENABLE, (long)PERF_WHOLE_GROUP);
}

/* Closes all but the first members. */
INTERNAL void perf_cut(struct perf_group *group, uint32_t kept)
{
    while (group->count > kept) {
        const struct perf_member *member = &group->members[--group->count];
        if (member->page && group->pid == (uint32_t)getpid())
            munmap((void *)(uintptr_t)member->page, getauxval(AT_PAGESZ));
        if (perf_is_ours(member))
            file_close(member->fd);
    }
}

/* False if the event is not on the PMU at this moment; the figures are then those it left with. */
HOT bool perf_read_page(const struct perf_member *member, struct perf_reading *reading)
{
#if defined(__x86_64__)
    const volatile struct perf_page *page = member->page;
    uint32_t sequence, index, unused_bits;
    uint64_t low, high;
    do {
        sequence = page->sequence;
        index = page->capabilities & PERF_CAN_RDPMC ? page->index : 0;
        low = high = 0;
        if (index)
            __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
        unused_bits = (64U - page->width) & 63;
        reading->values[member->slot] =
            page->offset + (uint64_t)((int64_t)((high << 32 | low) << unused_bits) >> unused_bits);
        reading->running_ns = page->time_running;
        reading->idle_ns = page->time_enabled - reading->running_ns;
    } while (page->sequence != sequence);
    return index != 0;
#else
    (void)member, (void)reading;
    return false;
#endif
}

/* Whether the whole group is on the PMU. All its members must have pages. */
HOT bool perf_read_pages(const struct perf_group *group, struct perf_reading *reading)
{
    uint32_t i = group->count;
    bool is_on_pmu = true;
    while (i-- > 0)
        is_on_pmu &= perf_read_page(&group->members[i], reading);
    return is_on_pmu;
}

HOT bool perf_has_pages(const struct perf_group *group)
{
    uint32_t i = 0;
    while (i < group->count && group->members[i].page)
        i++;
    return i == group->count;
}

/* Sets the slots that the group has. False if the program has closed it. */
INTERNAL bool perf_read_descriptor(const struct perf_group *group, struct perf_reading *reading)
{
    struct {
        uint64_t count, time_enabled, time_running, values[TRACE_COUNTER_SLOTS];
    } answer;
    long size = (long)((3 + group->count) * sizeof(uint64_t));
    int saved_errno = errno;
    uint32_t i;
    if (!perf_is_ours(group->members) ||
        syscall(SYS_read, group->members[0].fd, &answer, size) != size) {
        errno = saved_errno;
        return false;
    }
    for (i = 0; i < group->count; i++)
        reading->values[group->members[i].slot] = answer.values[i];
    reading->idle_ns = answer.time_enabled - answer.time_running;
    reading->running_ns = answer.time_running;
    return true;
}

#endif
