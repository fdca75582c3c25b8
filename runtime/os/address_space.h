/* Under `ulimit -v` or `-d`, what the runtime maps is taken from the program. So it keeps to a
 * share of the limit, and beyond that its own mappings fail with ENOMEM. The macros at the end do
 * that for every later part. Those that can do with less look at what is left. */
#ifndef CALLSIGHT_OS_ADDRESS_SPACE_H
#define CALLSIGHT_OS_ADDRESS_SPACE_H

#include "sandbox.h"

#define ADDRESS_SPACE (&callsight_copy.process->address_space)
#define LEAST_ADDRESS_SPACE (4 * MEGABYTE)

enum {
    SHARE_OF_LIMIT = 8 /* one part in so many */
};

/* True if it has changed. */
INTERNAL bool address_space_read_limit(void)
{
    struct rlimit all, data;
    size_t limit = SIZE_MAX, before = ADDRESS_SPACE->limit;
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return false;
    if (all.rlim_cur < limit)
        limit = (size_t)all.rlim_cur;
    if (data.rlim_cur < limit)
        limit = (size_t)data.rlim_cur;
    PUBLISH(ADDRESS_SPACE->limit, limit == SIZE_MAX ? 0 : limit);
    return ADDRESS_SPACE->limit != before;
}

INTERNAL size_t address_space_share(void)
{
    size_t limit = PROCESS ? LOAD(ADDRESS_SPACE->limit) : 0, share = limit / SHARE_OF_LIMIT;
    return !limit ? SIZE_MAX : share > LEAST_ADDRESS_SPACE ? share : LEAST_ADDRESS_SPACE;
}

INTERNAL size_t address_space_left(void)
{
    size_t share = address_space_share(), taken = PROCESS ? LOAD(ADDRESS_SPACE->taken) : 0;
    return share == SIZE_MAX ? share : share > taken ? share - taken : 0;
}

/* From here on, the rest is kept for what the capture cannot do without. */
INTERNAL bool address_space_is_scarce(void)
{
    return address_space_left() < address_space_share() / 4;
}

/* How much to reserve, when `most` would be enough: at most one `part`th of what is left. */
INTERNAL size_t address_space_to_spare(size_t most, size_t part)
{
    size_t left = address_space_left(), spare = left / part / LARGEST_PAGE * LARGEST_PAGE;
    return left == SIZE_MAX || spare > most ? most : spare;
}

INTERNAL void address_space_add(size_t size)
{
    if (PROCESS)
        __sync_fetch_and_add(&ADDRESS_SPACE->taken, ROUND_UP(size, LARGEST_PAGE));
}

/* False, with errno, if it would be more than the share. */
INTERNAL bool address_space_allows(size_t size)
{
    if (size > address_space_left())
        errno = ENOMEM;
    return size <= address_space_left();
}

/* For the few things whose want would do more harm than their size. */
INTERNAL void *mmap_beyond_share(void *address, size_t size, int access, int flags, int fd,
                                 off_t offset)
{
    void *memory = mmap(address, size, access, flags, fd, offset);
    if (memory != MAP_FAILED && !(flags & MAP_FIXED) && !sandbox_holds(memory))
        address_space_add(size);
    return memory;
}

INTERNAL void *mmap_within_share(void *address, size_t size, int access, int flags, int fd,
                                 off_t offset)
{
    bool takes_more = !(flags & MAP_FIXED) && may_map(address, size, access, flags, fd);
    if (takes_more && !address_space_allows(size))
        return MAP_FAILED;
    return mmap_beyond_share(address, size, access, flags, fd, offset);
}

INTERNAL void munmap_within_share(void *memory, size_t size)
{
    if (munmap(memory, size) == 0 && PROCESS && !sandbox_holds(memory))
        __sync_fetch_and_sub(&ADDRESS_SPACE->taken, ROUND_UP(size, LARGEST_PAGE));
}

#undef mmap
#undef munmap
#define mmap mmap_within_share
#define munmap munmap_within_share

#endif
