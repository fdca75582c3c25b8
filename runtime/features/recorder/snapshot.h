/* Copying all rings to a snapshot file while their threads run on. Every chunk is first pinned, by
 * swapping its slot's claim for a pointer to a pin. A writer that comes round to a pinned chunk
 * does not wait: it copies the chunk into the pin's spare memory, and goes on. The chunks are then
 * written out one by one, from the ring or from that copy. All functions need a guard, and the turn
 * that snapshot_await_turn gives. */
#ifndef CALLSIGHT_FEATURES_RECORDER_SNAPSHOT_H
#define CALLSIGHT_FEATURES_RECORDER_SNAPSHOT_H

#include "../../sinks/ring.h"
#include "../../sinks/segments.h"

enum {
    PINS_TO_SPARE = 64 /* rings may grow while they are being pinned */
};

struct snapshot {
    struct pin *pins;
    size_t count, capacity;
    char *copies; /* untouched, unless a writer catches up */
    uint64_t size;
};

/* How a snapshot file begins. */
struct snapshot_opening {
    struct trace_file_header file;
    struct trace_chunk chunk;
    struct trace_snapshot fact;
};

INTERNAL void snapshot_await_turn(void)
{
    while (__atomic_exchange_n(&IMAGE->recorder.is_saving, 1, __ATOMIC_ACQUIRE))
        doze();
}

INTERNAL void snapshot_end_turn(void)
{
    PUBLISH(IMAGE->recorder.is_saving, 0);
}

/* False if the slot is not in that turn any more. */
INTERNAL bool snapshot_pin_slot(struct snapshot *snapshot, struct ring_slot *slot, uintptr_t turn)
{
    struct pin *pin = &snapshot->pins[snapshot->count];
    uint32_t used = LOAD(slot->chunk->used);
    if (used == 0)
        return LOAD(slot->claim) == turn;
    pin->header = *slot->chunk;
    pin->header.used = used;
    pin->slot = slot;
    pin->turn = turn;
    pin->copy = snapshot->copies + snapshot->count * RING_CHUNK;
    if (!__sync_bool_compare_and_swap(&slot->claim, turn, (uintptr_t)pin))
        return false;
    snapshot->count++;
    snapshot->size += chunk_stored_size(&pin->header);
    return true;
}

/* Newest first, so that only the last chunk of a thread can be a part of one. */
INTERNAL void snapshot_pin_ring(struct snapshot *snapshot, const struct ring *ring)
{
    struct ring_slot *slot;
    uintptr_t turn;
    do {
        slot = LOAD(ring->newest);
        turn = LOAD(slot->claim);
    } while (!turn);
    while (snapshot->count < snapshot->capacity && snapshot_pin_slot(snapshot, slot, turn)) {
        slot = LOAD(slot->older);
        turn -= 2;
    }
}

INTERNAL size_t snapshot_memory_size(const struct snapshot *snapshot)
{
    return snapshot->capacity * (RING_CHUNK + sizeof(struct pin));
}

INTERNAL bool snapshot_pin(struct snapshot *snapshot)
{
    const struct ring *ring;
    snapshot->count = 0;
    snapshot->size = sizeof(struct snapshot_opening) + sizeof(struct trace_chunk);
    snapshot->capacity = LOAD(IMAGE->recorder.slot_count) + PINS_TO_SPARE;
    snapshot->copies = mmap(NULL, snapshot_memory_size(snapshot), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (snapshot->copies == MAP_FAILED)
        return false;
    /* A huge page would take a writer too long to clear. */
    madvise(snapshot->copies, snapshot_memory_size(snapshot), MADV_NOHUGEPAGE);
    snapshot->pins = (void *)(snapshot->copies + snapshot->capacity * RING_CHUNK);
    for (ring = LOAD(IMAGE->recorder.rings); ring; ring = ring->next)
        snapshot_pin_ring(snapshot, ring);
    return true;
}

/* False if the writer came first: the payload is then in `copy`. */
INTERNAL bool pin_release(struct pin *pin)
{
    if (__sync_bool_compare_and_swap(&pin->slot->claim, (uintptr_t)pin, pin->turn))
        return true;
    while (!LOAD(pin->is_copied))
        doze();
    return false;
}

/* Releases the pin whatever happens. */
INTERNAL bool pin_write(struct pin *pin, int fd, uint32_t number)
{
    struct trace_chunk header = pin->header;
    size_t size = chunk_stored_size(&header) - sizeof header;
    bool written;
    header.size = chunk_stored_size(&header);
    header.flags &= (uint16_t)~TRACE_CHUNK_LIVE;
    header.snapshot = number;
    written = file_write(fd, &header, sizeof header) &&
              file_write(fd, chunk_payload(pin->slot->chunk), size);
    if (pin_release(pin) || !written)
        return written;
    return lseek(fd, -(off_t)size, SEEK_CUR) >= 0 && file_write(fd, pin->copy, size);
}

INTERNAL void snapshot_release(struct snapshot *snapshot)
{
    while (snapshot->count > 0)
        pin_release(&snapshot->pins[--snapshot->count]);
    memory_unmap(snapshot->copies, snapshot_memory_size(snapshot));
}

INTERNAL void snapshot_name(char name[FILE_NAME_SIZE], uint32_t number)
{
    struct text text = text_in(name, FILE_NAME_SIZE);
    text_add(&text, "trace.snapshot.");
    text_add_number(&text, IMAGE->pid);
    text_add(&text, ".");
    text_add_number(&text, number);
    text_add(&text, ".bin");
}

/* Takes the first number from `*number` on that has no file. */
INTERNAL int snapshot_create(int folder, uint32_t *number)
{
    for (;; ++*number) {
        char name[FILE_NAME_SIZE];
        int fd;
        snapshot_name(name, *number);
        fd = file_open_at(folder, name, O_WRONLY | O_CREAT | O_EXCL);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

/* Until its first chunk has its magic the file reads as empty, so a death leaves no half. The
 * padding then makes it grow, for readers that have seen it so. */
INTERNAL bool snapshot_write(struct snapshot *snapshot, int fd, const struct trace_snapshot *fact)
{
    struct snapshot_opening opening;
    struct trace_chunk padding;
    memset(&opening, 0, sizeof opening);
    file_fill_header(&opening.file, 0, fact->number);
    opening.chunk.size = sizeof padding;
    padding = opening.chunk;
    opening.chunk.type = TRACE_CHUNK_FACTS;
    opening.chunk.size += opening.chunk.used = sizeof *fact;
    opening.chunk.process = IMAGE->id;
    opening.fact = *fact;
    if (!file_write(fd, &opening, sizeof opening))
        return false;
    while (snapshot->count > 0)
        if (!pin_write(&snapshot->pins[--snapshot->count], fd, fact->number))
            return false;
    padding.magic = opening.chunk.magic = TRACE_CHUNK_MAGIC;
    return lseek(fd, 0, SEEK_SET) == 0 && file_write(fd, &opening, sizeof opening) &&
           lseek(fd, 0, SEEK_END) > 0 && file_write(fd, &padding, sizeof padding);
}

/* Writes a file of its own, or one that then replaces that of `kept`. */
INTERNAL bool snapshot_store(struct snapshot *snapshot, int folder, struct trace_snapshot *fact,
                             struct kept_snapshot *kept)
{
    char name[FILE_NAME_SIZE], replaced[FILE_NAME_SIZE];
    uint32_t number = IMAGE->recorder.last_number + 1;
    int fd = snapshot_create(folder, &number);
    bool stored;
    if (fd < 0)
        return false;
    fact->number = kept->number ? kept->number : number;
    stored = snapshot_write(snapshot, fd, fact);
    file_close(fd);
    snapshot_name(name, number);
    snapshot_name(replaced, fact->number);
    if (stored && kept->number)
        stored = syscall(SYS_renameat2, folder, name, folder, replaced, 0) == 0;
    else if (stored)
        kept->number = IMAGE->recorder.last_number = number;
    if (!stored)
        file_remove(name);
    return stored;
}

/* Releases the pin, and returns the end of its copy. */
INTERNAL char *pin_copy(struct pin *pin, char *place, uint32_t number)
{
    struct trace_chunk *header = (void *)place;
    *header = pin->header;
    header->size = chunk_stored_size(header);
    header->flags &= (uint16_t)~TRACE_CHUNK_LIVE;
    header->snapshot = number;
    memcpy(header + 1, chunk_payload(pin->slot->chunk), header->used);
    if (!pin_release(pin))
        memcpy(header + 1, pin->copy, header->used);
    return place + header->size;
}

/* Room among the chunks: that of the snapshot which is replaced, if it is enough. Takes the lock.
 */
INTERNAL bool snapshot_find_cover(const struct snapshot *snapshot, struct kept_snapshot *kept)
{
    size_t size = (size_t)snapshot->size + sizeof(struct trace_chunk);
    struct trace_chunk *cover = kept->cover;
    lock();
    if (kept->room < size) {
        size += size / 8;
        cover = size < TRACE_CHUNK_SIZE_MAX && disk_fits(2 * size) && store_has_room(2 * size)
                    ? store_chunk(TRACE_CHUNK_PADDING, size, 0)
                    : NULL;
    }
    unlock();
    if (!cover)
        return false;
    if (kept->cover)
        PUBLISH(kept->cover->size, (uint32_t)kept->room);
    kept->cover = cover;
    kept->room = cover->size;
    return true;
}

/* Without files, a snapshot is written inside a padding chunk, which then shrinks to show it. One
 * that has a file already cannot be replaced, and so stays beside it. */
INTERNAL bool snapshot_store_in_place(struct snapshot *snapshot, struct trace_snapshot *fact,
                                      struct kept_snapshot *kept)
{
    struct trace_chunk *facts, *rest;
    char *next;
    if (!snapshot_find_cover(snapshot, kept))
        return false;
    if (kept->number < TRACE_SNAPSHOT_UNNAMED)
        kept->number = TRACE_SNAPSHOT_UNNAMED + ++IMAGE->recorder.last_number;
    fact->number = kept->number;
    facts = kept->cover + 1;
    chunk_begin(facts, TRACE_CHUNK_FACTS, sizeof *facts + sizeof *fact, 0);
    facts->used = sizeof *fact;
    memcpy(facts + 1, fact, sizeof *fact);
    for (next = (char *)facts + facts->size; snapshot->count > 0;)
        next = pin_copy(&snapshot->pins[--snapshot->count], next, fact->number);
    rest = memset(next, 0, sizeof *rest);
    chunk_begin(rest, TRACE_CHUNK_PADDING, (size_t)((char *)kept->cover + kept->room - next), 0);
    PUBLISH(kept->cover->size, (uint32_t)sizeof *kept->cover);
    return true;
}

/* Accounts for a file that takes the place of one of `old_size`. Takes the lock. */
INTERNAL bool snapshot_book(uint64_t size, uint64_t old_size)
{
    bool fits = size <= old_size || disk_has_room(size);
    lock();
    fits = fits && (size <= old_size || disk_fits(size - old_size));
    if (fits)
        IMAGE->disk_used += size - old_size;
    unlock();
    return fits;
}

/* The rings go on without it. Takes the lock. */
INTERNAL void snapshot_note_loss(const char *why)
{
    lock();
    if (!IMAGE->recorder.has_lost_snapshot)
        notice_add(TRACE_NOTICE_TEXT, 0, why);
    IMAGE->recorder.has_lost_snapshot = true;
    unlock();
}

/* Whether a file can be made in the folder. Takes the lock. */
INTERNAL bool snapshot_has_files(int folder)
{
    bool has_files;
    lock();
    if (PROCESS->annex.head && !file_may_create_in(folder))
        IMAGE->store.has_no_files = true;
    has_files = !IMAGE->store.has_no_files;
    unlock();
    return has_files;
}

INTERNAL void snapshot_save(struct trace_snapshot *fact, struct kept_snapshot *kept)
{
    struct snapshot snapshot;
    bool has_room;
    int folder;
    fact->record.type = TRACE_FACT_SNAPSHOT;
    fact->record.size = sizeof *fact;
    if (!snapshot_pin(&snapshot)) {
        snapshot_note_loss("a snapshot was not saved, for want of memory; use a smaller ring");
        return;
    }
    folder = file_open_folder();
    if (!snapshot_has_files(folder)) {
        has_room = snapshot_store_in_place(&snapshot, fact, kept);
    } else if ((has_room = snapshot_book(snapshot.size, kept->size)) != false) {
        kept->size = snapshot.size;
        if (folder < 0 || !snapshot_store(&snapshot, folder, fact, kept))
            snapshot_note_loss("a snapshot could not be written; check the trace folder");
    }
    if (!has_room)
        snapshot_note_loss("a snapshot was not saved, as it would break the disk budget or the "
                           "floor of free space; raise --max-mb (TRACE_MAX_MB) or free some space");
    if (folder >= 0)
        file_close(folder);
    snapshot_release(&snapshot);
}

#endif
