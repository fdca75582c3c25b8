/* The sink of events mode. A thread writes to a buffer in the process file, and appends it to a
 * segment when it is full. Buffers start small, so that a short thread costs little. A process
 * that can open no files leaves each full buffer where it is, and takes a new one. */
#ifndef CALLSIGHT_SINKS_SEGMENTS_H
#define CALLSIGHT_SINKS_SEGMENTS_H

#include "store.h"

#include <sys/uio.h>

/* What a process without files keeps for its totals, when no more room may come. */
#define ROOM_FOR_TOTALS (4 * MEGABYTE)

enum {
    EXT4_MAGIC = 0xEF53,
    RESERVE_KEEPING_SIZE = 1,
    FULL_BUFFER_SLACK = 128 /* a buffer with no more room than this is written whole */
};

INTERNAL size_t buffer_size(unsigned size_class)
{
    return 4 * KILOBYTE << 3 * size_class;
}

INTERNAL unsigned buffer_class(const struct trace_chunk *buffer)
{
    unsigned size_class = 0;
    while (buffer_size(size_class) < buffer->size)
        size_class++;
    return size_class;
}

/* Needs the lock. */
INTERNAL struct trace_chunk *buffer_take(unsigned size_class)
{
    struct spare *spare = IMAGE->spare_buffers[size_class];
    struct trace_chunk *buffer;
    if (!spare)
        return store_chunk(TRACE_CHUNK_EVENTS, buffer_size(size_class), 0);
    buffer = spare->item;
    IMAGE->spare_buffers[size_class] = spare->next;
    memory_give(spare, sizeof *spare);
    return buffer;
}

/* Needs the lock. */
INTERNAL void buffer_give(struct trace_chunk *buffer)
{
    struct spare **list = &IMAGE->spare_buffers[buffer_class(buffer)];
    struct spare *spare = memory_take(sizeof *spare);
    PUBLISH(buffer->used, 0);
    if (!spare)
        return;
    spare->item = buffer;
    spare->next = *list;
    *list = spare;
}

/* A thread earns a larger buffer by writing as much, while the buffers of all threads stay a
 * small part of the budget. */
INTERNAL bool buffer_should_grow(const struct thread *thread, unsigned size_class)
{
    uint64_t larger = buffer_size(size_class + 1);
    if (size_class + 1 == BUFFER_CLASSES || thread->written < larger)
        return false;
    if (larger * 4 > SETTINGS->segment_size || IMAGE->timeline_has_ended)
        return false;
    return IMAGE->store.has_no_files || IMAGE->spare_buffers[size_class + 1] ||
           (IMAGE->store.size + larger <= store_allowance() / 4 &&
            (SETTINGS->when_full == FULL_WRAP || disk_fits(2 * larger)));
}

INTERNAL void lane_end_segment(struct lane *lane)
{
    if (lane->segment)
        lane->segment->lane = NULL;
    lane->segment = NULL;
}

INTERNAL bool lane_begin_segment(struct lane *lane)
{
    struct segment *segment;
    struct statfs status;
    char name[FILE_NAME_SIZE];
    int fd;
    lane_end_segment(lane);
    segment = memory_need(NULL, 0, sizeof *segment);
    if (!segment)
        return false;
    fd = file_create(name, lane->tid, &lane->next_sequence, 0);
    if (fd < 0) {
        store_give_up_files(errno);
        memory_give(segment, sizeof *segment);
        return false;
    }
    segment->inode = file_inode(fd);
    segment->reserves = fstatfs(fd, &status) == 0 && status.f_type == EXT4_MAGIC;
    file_close(fd);
    segment->tid = lane->tid;
    segment->sequence = lane->next_sequence++;
    segment->size = sizeof(struct trace_file_header);
    segment->lane = lane;
    *(IMAGE->oldest_segment ? &IMAGE->newest_segment->newer : &IMAGE->oldest_segment) = segment;
    lane->segment = IMAGE->newest_segment = segment;
    return true;
}

/* Books `size` bytes at the end of a lane and opens the segment for them, or returns -1. Needs the
 * lock. */
INTERNAL int lane_book(struct lane *lane, uint32_t size, uint32_t events)
{
    const size_t header = sizeof(struct trace_file_header);
    char name[FILE_NAME_SIZE];
    int fd;
    if (IMAGE->store.has_no_files || !disk_check_floor(size) || !disk_claim(size + header))
        return -1;
    if (lane->segment && lane->segment->size + size <= SETTINGS->segment_size)
        IMAGE->disk_used -= header;
    else if (!lane_begin_segment(lane))
        return -1;
    lane->segment->size += size;
    lane->segment->events += events;
    file_name(name, lane->tid, lane->segment->sequence);
    fd = file_reopen(name, lane->segment->inode);
    if (fd < 0)
        store_give_up_files(errno);
    return fd;
}

INTERNAL uint32_t chunk_stored_size(const struct trace_chunk *buffer)
{
    return TRACE_CHUNK_STORED_SIZE(buffer->used);
}

/* Writing is most of what an event costs beyond the clock. The kernel is fastest at one write that
 * fills an aligned part of the file, so a large buffer is cut short until they all do. */
INTERNAL void lane_aim_at_boundary(struct lane *lane)
{
    const size_t size = buffer_size(BUFFER_CLASSES - 1);
    size_t overhang = (size_t)(lane->segment->size % size);
    lane->unused_room = (uint32_t)(overhang <= size - buffer_size(0) ? overhang : size / 2);
}

INTERNAL uint32_t thread_stored_size(const struct thread *thread)
{
    if (thread->limit - thread->used <= FULL_BUFFER_SLACK)
        return thread->limit + (uint32_t)sizeof *thread->chunk;
    return chunk_stored_size(thread->chunk);
}

/* Only saves time, so it may fail. */
INTERNAL void segment_reserve(int fd, uint64_t start, uint32_t size)
{
    if (WORD == sizeof start)
        syscall(SYS_fallocate, fd, RESERVE_KEEPING_SIZE, (long)start, (long)size);
}

INTERNAL bool chunk_write(int fd, struct trace_chunk *header, char *payload)
{
    struct iovec parts[2];
    long written;
    size_t done, i;
    parts[0].iov_base = header;
    parts[0].iov_len = sizeof *header;
    parts[1].iov_base = payload;
    parts[1].iov_len = header->size - sizeof *header;
    written = syscall(SYS_writev, fd, parts, COUNT_OF(parts));
    done = written > 0 ? (size_t)written : 0;
    for (i = 0; i < COUNT_OF(parts); i++) {
        size_t skipped = done < parts[i].iov_len ? done : parts[i].iov_len;
        done -= skipped;
        if (!file_write(fd, (char *)parts[i].iov_base + skipped, parts[i].iov_len - skipped))
            return false;
    }
    return true;
}

/* Appends the first `size` bytes of a buffer and closes `fd`. Returns 0 or an errno. */
INTERNAL int segment_write(int fd, struct trace_chunk *buffer, uint32_t size, bool reserves)
{
    struct trace_chunk header = *buffer;
    off_t start = lseek(fd, 0, SEEK_END);
    int error = 0;
    header.size = size;
    header.flags &= (uint16_t) ~(TRACE_CHUNK_LIVE | TRACE_CHUNK_STORING);
    if (reserves)
        segment_reserve(fd, (uint64_t)start, size);
    if (!chunk_write(fd, &header, chunk_payload(buffer))) {
        error = errno;
        /* The buffer still has these events, and a cut copy would only look like damage. */
        if (ftruncate(fd, start) != 0)
            error = errno;
    }
    file_close(fd);
    return error;
}

INTERNAL uint32_t thread_buffered_events(const struct thread *thread)
{
    return thread->used / (uint32_t)sizeof(uint32_t) - thread->other_words;
}

/* The process may end during the write. A reader then knows that the cut segment lacks nothing.
 * Returns as lane_book does. */
INTERNAL int thread_begin_storing(struct thread *thread, struct lane *lane, uint32_t size)
{
    int fd;
    thread->chunk->flags |= TRACE_CHUNK_STORING;
    fd = lane_book(lane, size, thread_buffered_events(thread));
    if (fd < 0)
        thread->chunk->flags &= (uint16_t)~TRACE_CHUNK_STORING;
    return fd;
}

INTERNAL struct trace_chunk *segments_open(struct thread *thread)
{
    thread->lane.tid = thread->tid;
    return buffer_take(0);
}

INTERNAL void buffer_leave_in_place(struct trace_chunk *buffer)
{
    PUBLISH(buffer->flags, buffer->flags & (uint16_t) ~(TRACE_CHUNK_LIVE | TRACE_CHUNK_STORING));
}

/* The buffer after one that could not be appended, or NULL. Takes the lock. */
INTERNAL struct trace_chunk *segments_exchange_in_place(struct thread *thread)
{
    unsigned size_class = buffer_class(thread->chunk);
    struct trace_chunk *next = NULL;
    lock();
    if (IMAGE->store.has_no_files && !IMAGE->has_no_room) {
        buffer_leave_in_place(thread->chunk);
        next = buffer_take(size_class + buffer_should_grow(thread, size_class));
        thread->lane.unused_room = 0;
        if (address_space_is_scarce() || !store_has_room(ROOM_FOR_TOTALS))
            timeline_end(0);
    }
    unlock();
    /* Or a page fault would be part of one call in some hundreds. */
    if (next)
        memory_touch(next, next->size);
    return next;
}

INTERNAL struct trace_chunk *segments_exchange(struct thread *thread)
{
    struct trace_chunk *buffer = thread->chunk, *larger = NULL;
    unsigned size_class = buffer_class(buffer);
    uint32_t size = thread_stored_size(thread);
    bool reserves = false;
    int fd, error;
    lock();
    fd = thread_begin_storing(thread, &thread->lane, size);
    if (fd >= 0) {
        reserves = thread->lane.segment->reserves && size_class == BUFFER_CLASSES - 1;
        lane_aim_at_boundary(&thread->lane);
    }
    unlock();
    if (fd < 0)
        return segments_exchange_in_place(thread);
    error = segment_write(fd, buffer, size, reserves);
    lock();
    if (error)
        store_give_up_files(error);
    else if (buffer_should_grow(thread, size_class))
        larger = buffer_take(size_class + 1);
    if (larger)
        buffer_give(buffer);
    unlock();
    if (error)
        return segments_exchange_in_place(thread);
    return larger ? larger : buffer;
}

/* Threads that never filled a buffer share a segment, and cost no file of their own. */
INTERNAL void segments_close(struct thread *thread)
{
    struct lane *lane = thread->lane.segment ? &thread->lane : &IMAGE->leftovers;
    uint32_t size = chunk_stored_size(thread->chunk);
    int fd = IMAGE->timeline_has_ended ? -1 : thread_begin_storing(thread, lane, size);
    int error = fd < 0 ? 0 : segment_write(fd, thread->chunk, size, false);
    lane_end_segment(&thread->lane);
    if (error)
        store_give_up_files(error);
    else if (fd >= 0)
        buffer_give(thread->chunk);
}

#endif
