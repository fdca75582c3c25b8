/* The process file. It is mapped piece by piece and carved into chunks, so whatever is stored in
 * one outlives the process with no flush. When the file is out of reach, further pieces come from
 * the annex. All functions need the lock. */
#ifndef CALLSIGHT_SINKS_STORE_H
#define CALLSIGHT_SINKS_STORE_H

#include "annex.h"
#include "shm.h"

/* Chunks of different threads never share a cache line. */
#define STORE_ALIGNMENT ((size_t)64)
#define STORE_FIRST_EXTENT (16 * KILOBYTE)
#define STORE_FACTS_CHUNK (4 * KILOBYTE)
#define STORE_STOCK (32 * MEGABYTE)
#define NOTICE_ROOM_FOR_TEXT ((size_t)128)

/* What the parts of the process file size themselves by. All of it is mapped. */
INTERNAL uint64_t store_allowance(void)
{
    uint64_t mappable = ADDRESS_SPACE->limit ? address_space_share() / 2 : UINT64_MAX;
    return SETTINGS->budget && SETTINGS->budget < mappable ? SETTINGS->budget : mappable;
}

/* Real blocks, not a hole: a full disk must fail here, and not as SIGBUS in a hook. */
INTERNAL bool store_write_zeros(int fd, size_t size)
{
    void *zeros = memory_map(size);
    bool written = zeros && file_write(fd, zeros, size);
    int error = errno;
    if (zeros)
        munmap(zeros, size);
    errno = error;
    return written;
}

INTERNAL void store_remember_extent(void *start, size_t size)
{
    struct extent *extent = memory_take(sizeof *extent);
    if (!extent)
        return;
    extent->start = start;
    extent->size = size;
    extent->next = IMAGE->store.extents;
    IMAGE->store.extents = extent;
}

/* After a file could not be opened or written. True if the annex takes over, and else the capture
 * stops. A full disk has no more room for the annex. */
INTERNAL bool store_give_up_files(int error)
{
    if (PROCESS->annex.head && error != ENOSPC && error != EDQUOT)
        IMAGE->store.has_no_files = true;
    else
        capture_fail(error);
    return IMAGE->store.has_no_files && !IMAGE->has_no_room;
}

/* Maps `size` more bytes of the file, of which `already` are written, and closes `fd`. */
INTERNAL char *store_map_file(int fd, size_t size, size_t already)
{
    char *extent = MAP_FAILED;
    if (fd < 0)
        return NULL;
    if (store_write_zeros(fd, size - already))
        extent = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)IMAGE->store.size);
    file_close(fd);
    return extent == MAP_FAILED ? NULL : extent;
}

/* `extent` is from store_map_file. Where that has failed, it is NULL and errno says why. */
INTERNAL bool store_add_extent(char *extent, size_t size, size_t already)
{
    struct store *store = &IMAGE->store;
    if (!extent && (store->has_no_files || store_give_up_files(errno))) {
        already = 0;
        if ((extent = annex_claim(size)) == NULL)
            capture_fail(PROCESS->annex.head ? errno : EPERM);
    }
    if (!extent)
        return false;
    store_remember_extent(extent, size);
    if (PROCESS->counters)
        memory_touch(extent, size);
    store->size += size;
    store->next = extent + already;
    store->end = extent + size;
    return true;
}

INTERNAL size_t store_whole_pages(size_t size)
{
    size_t page = getauxval(AT_PAGESZ);
    return ROUND_UP(size, page);
}

INTERNAL bool store_open(bool is_fork_child)
{
    struct store *store = &IMAGE->store;
    size_t size = store_whole_pages(STORE_FIRST_EXTENT);
    uint32_t sequence = 0;
    char *extent;
    int fd, error;
    if (SETTINGS->mode == TRACE_MODE_STREAM) {
        fd = shm_create_process_file(store->name, sizeof store->name);
    } else {
        /* Where the folder was there already, its absence means a jail. */
        if (!is_fork_child && !PROCESS->annex.head)
            file_make_folder();
        fd = file_create(store->name, 0, &sequence, TRACE_FILE_IN_PLACE);
    }
    if (fd >= 0)
        store->inode = file_inode(fd);
    IMAGE->disk_used = size;
    IMAGE->leftovers.next_sequence = sequence + 1;
    extent = store_map_file(fd, size, sizeof(struct trace_file_header));
    error = errno;
    if (!extent && fd >= 0)
        file_remove(store->name);
    errno = error;
    return store_add_extent(extent, size, sizeof(struct trace_file_header));
}

INTERNAL void chunk_begin(struct trace_chunk *chunk, uint16_t type, size_t size, uint32_t thread)
{
    chunk->process = IMAGE->id;
    chunk->thread = thread;
    PUBLISH(chunk->size, (uint32_t)size);
    PUBLISH(chunk->type, type);
    PUBLISH(chunk->magic, TRACE_CHUNK_MAGIC);
}

/* In the annex the chunks of other processes follow, so the free part is padding at all times. */
INTERNAL struct trace_chunk *store_carve(uint16_t type, size_t size, uint32_t thread)
{
    struct store *store = &IMAGE->store;
    struct trace_chunk *chunk = (void *)store->next;
    store->next += size;
    if (chunk->magic && store->next < store->end)
        chunk_begin((void *)store->next, TRACE_CHUNK_PADDING, (size_t)(store->end - store->next),
                    0);
    chunk_begin(chunk, type, size, thread);
    return chunk;
}

INTERNAL bool store_extend(size_t need)
{
    struct store *store = &IMAGE->store;
    size_t step = store->size / 8 < MEGABYTE ? (size_t)(store->size / 8) : MEGABYTE;
    char *extent = NULL;
    size_t size;
    if (step < STORE_FIRST_EXTENT)
        step = STORE_FIRST_EXTENT;
    size = store_whole_pages(need > step ? need : step);
    if (!disk_check_floor(size) || !disk_claim(size))
        return false;
    if (store->next < store->end)
        store_carve(TRACE_CHUNK_PADDING, (size_t)(store->end - store->next), 0);
    if (!store->has_no_files)
        extent = store_map_file(file_reopen(store->name, store->inode), size, 0);
    return store_add_extent(extent, size, 0);
}

/* Before a filter forbids files. Without an annex, what is mapped now is all there will be. */
INTERNAL __attribute__((unused)) void store_stock_up(void)
{
    uint64_t left = SETTINGS->budget ? SETTINGS->budget - IMAGE->disk_used : UINT64_MAX;
    size_t size =
        address_space_to_spare(left / 2 < STORE_STOCK ? (size_t)(left / 2) : STORE_STOCK, 2);
    if (PROCESS->annex.head || !IMAGE->fact || IMAGE->has_no_room || IMAGE->store.has_no_files ||
        !disk_has_room(size))
        return;
    IMAGE->store.has_no_files = store_extend(size);
}

/* Of a process that has no files. */
INTERNAL bool store_has_room(size_t size)
{
    return (size_t)(IMAGE->store.end - IMAGE->store.next) >= size || annex_has_room(size);
}

/* A zeroed chunk of at least `size` bytes with its header, or NULL once the capture has stopped. */
INTERNAL struct trace_chunk *store_chunk(uint16_t type, size_t size, uint32_t thread)
{
    size = ROUND_UP(size, STORE_ALIGNMENT);
    if ((size_t)(IMAGE->store.end - IMAGE->store.next) < size && !store_extend(size))
        return NULL;
    return store_carve(type, size, thread);
}

/* Room for a record in `*chunk`, which is replaced by a larger one of its kind when it is full.
 * Readers see the record after record_commit. */
INTERNAL void *record_begin(struct trace_chunk **chunk, uint32_t type, size_t size)
{
    struct trace_record *record;
    size = ROUND_UP(size, 8);
    if (chunk_capacity(*chunk) - (*chunk)->used < size) {
        size_t grown = (*chunk)->size < 32 * KILOBYTE ? 2 * (*chunk)->size : (*chunk)->size;
        size_t least = size + sizeof **chunk;
        struct trace_chunk *next =
            store_chunk((*chunk)->type, grown > least ? grown : least, (*chunk)->thread);
        if (!next)
            return NULL;
        *chunk = next;
    }
    record = (void *)((char *)chunk_payload(*chunk) + (*chunk)->used);
    record->type = type;
    record->size = (uint32_t)size;
    return record;
}

INTERNAL void record_commit(struct trace_chunk *chunk, const struct trace_record *record)
{
    PUBLISH(chunk->used, chunk->used + record->size);
}

/* Stores a copy of a fact, whose own header is ignored, and the text that follows it. The copy
 * may be changed in place later. NULL once the capture has stopped. */
INTERNAL void *fact_add(uint32_t type, const void *fact, size_t size, const char *text,
                        size_t text_size)
{
    struct trace_record *record = record_begin(&IMAGE->store.facts, type, size + text_size);
    if (!record)
        return NULL;
    memcpy(record + 1, (const struct trace_record *)fact + 1, size - sizeof *record);
    if (text_size)
        memcpy((char *)record + size, text, text_size);
    record_commit(IMAGE->store.facts, record);
    return record;
}

INTERNAL void notice_add(uint32_t code, uint64_t value, const char *text)
{
    struct trace_notice notice = {{0, 0}, 0, 0, 0, 0};
    notice.code = code;
    notice.time = clock_now();
    notice.value = value;
    fact_add(TRACE_FACT_NOTICE, &notice, sizeof notice, text, strlen(text) + 1);
}

/* A record of no type, which readers skip until notice_fill. */
INTERNAL struct trace_notice *notice_set_aside(bool has_text)
{
    static const struct trace_notice blank = {{0, 0}, 0, 0, 0, 0};
    static const char room[NOTICE_ROOM_FOR_TEXT] = "";
    return fact_add(0, &blank, sizeof blank, room, has_text ? sizeof room : 1);
}

#endif
