/* A reader of /proc/self/maps. */
#ifndef CALLSIGHT_OS_MAPS_H
#define CALLSIGHT_OS_MAPS_H

#include "files.h"
#include "memory.h"

#define MAPS_BUFFER (16 * KILOBYTE)

struct maps {
    int fd;
    char *buffer;
    size_t used, consumed;
    uintptr_t start, end, previous_end; /* of the current mapping */
    const char *path;
};

INTERNAL void maps_open(struct maps *maps)
{
    memset(maps, 0, sizeof *maps);
    maps->buffer = memory_map(MAPS_BUFFER);
    maps->fd = maps->buffer ? file_open_at(AT_FDCWD, "/proc/self/maps", O_RDONLY) : -1;
}

INTERNAL void maps_close(struct maps *maps)
{
    if (maps->fd >= 0)
        file_close(maps->fd);
    if (maps->buffer)
        munmap(maps->buffer, MAPS_BUFFER);
}

INTERNAL const char *maps_next_line(struct maps *maps)
{
    while (maps->fd >= 0) {
        char *line = maps->buffer + maps->consumed;
        char *end = memchr(line, '\n', maps->used - maps->consumed);
        long length;
        if (end) {
            *end = '\0';
            maps->consumed = (size_t)(end + 1 - maps->buffer);
            return line;
        }
        maps->used -= maps->consumed;
        maps->consumed = 0;
        memmove(maps->buffer, line, maps->used);
        length = syscall(SYS_read, maps->fd, maps->buffer + maps->used, MAPS_BUFFER - maps->used);
        if (length <= 0)
            break;
        maps->used += (size_t)length;
    }
    return NULL;
}

INTERNAL bool maps_next(struct maps *maps)
{
    const char *cursor = maps_next_line(maps);
    uint64_t start, end;
    int field;
    if (!cursor || !text_read_number(&cursor, 16, &start) || *cursor++ != '-' ||
        !text_read_number(&cursor, 16, &end))
        return false;
    for (field = 0; field < 4; field++) /* permissions, offset, device, inode */
        cursor = strchrnul(text_skip_blanks(cursor), ' ');
    maps->previous_end = maps->end;
    maps->start = (uintptr_t)start;
    maps->end = (uintptr_t)end;
    maps->path = text_skip_blanks(cursor);
    return true;
}

INTERNAL bool maps_seek(struct maps *maps, uintptr_t address)
{
    while (maps_next(maps))
        if (address < maps->end)
            return address >= maps->start;
    return false;
}

#endif
