/* Walks a file's chunk headers, and hands each chunk to the process or thread that it belongs to.
 */
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/trace/chunked/image.h"
#include "engine/trace/chunked/layout.h"
#include "engine/trace/decode/processes.h"

#include <inttypes.h>

bool chunk_read_header(TraceReader *reader, TraceFile *file, uint64_t offset,
                       struct trace_chunk *header)
{
    if (input_read(&reader->folder, file, offset, header, CHUNK_HEADER_SIZE) < CHUNK_HEADER_SIZE)
        return false;
    chunk_header_swap(header, file->is_swapped);
    return true;
}

void *chunk_load(TraceReader *reader, const ChunkPlace *place, size_t *size)
{
    struct trace_chunk header;
    bool is_there = chunk_read_header(reader, place->file, place->offset, &header) &&
                    header.type == place->type;
    *size = is_there ? MIN(header.used, (uint32_t)TRACE_CHUNK_SIZE_MAX) : 0;
    return input_load(&reader->folder, place->file, place->offset + CHUNK_HEADER_SIZE, size);
}

static bool is_in_place(const TraceFile *file)
{
    return file->flags & TRACE_FILE_IN_PLACE;
}

/* False where the chunks end, for now or by damage. */
static bool find_chunk(TraceReader *reader, TraceFile *file, uint64_t offset,
                       struct trace_chunk *header)
{
    if (offset + CHUNK_HEADER_SIZE > file->size ||
        !chunk_read_header(reader, file, offset, header)) {
        uint32_t magic = 0;
        if (offset < file->size)
            input_read(&reader->folder, file, offset, &magic, sizeof magic);
        file->is_cut_off |= magic != 0;
        return false;
    }
    if (header->magic == 0)
        return false;
    if (TRACE_CHUNK_IS_VALID(header))
        return true;
    /* In an annex that is in use, a snapshot may be taking the place of another. */
    if (file->parsed.is_open_annex)
        return false;
    file_problem(file, "is damaged at byte %" PRIu64 ", and the rest of it was skipped", offset);
    return false;
}

static ChunkPlace place_of(TraceFile *file, uint64_t offset, const struct trace_chunk *header)
{
    uint32_t used = (uint32_t)MIN(header->used, file->size - offset - CHUNK_HEADER_SIZE);
    return (ChunkPlace){.file = file,
                        .offset = offset,
                        .sequence = header->sequence,
                        .snapshot = header->snapshot,
                        .used = used,
                        .flags = header->flags,
                        .may_grow = used < header->used,
                        .type = (uint8_t)header->type};
}

static void take_facts(TraceReader *reader, Image *image, const ChunkPlace *place)
{
    ChunkMemory unneeded = {0};
    facts_read(reader, image, place,
               is_in_place(place->file) ? chunk_memory(reader->chunked, place->file, place->offset)
                                        : &unneeded);
}

typedef enum {
    CHUNK_SAME,
    CHUNK_NEW,
    CHUNK_CHANGED
} ChunkNews;

static ChunkNews remember(TraceReader *reader, const ChunkPlace *place, const void *state,
                          size_t size)
{
    ChunkMemory *memory = chunk_memory(reader->chunked, place->file, place->offset);
    uint64_t before = memory->signature;
    memory->signature = hash_bytes(HASH_SEED, state, size) | 1;
    if (before == 0)
        return CHUNK_NEW;
    return before == memory->signature ? CHUNK_SAME : CHUNK_CHANGED;
}

static void take_events(TraceReader *reader, Image *image, ChunkPlace *place,
                        const struct trace_chunk *header)
{
    const Process *process = &image->base;
    bool is_ring = process->mode == MODE_RING && header->snapshot == 0;
    if (place->used < sizeof(uint32_t) || (is_ring && process->is_running))
        return;
    if (place_is_piece(place)) {
        if (header->skipped > TRACE_CHUNK_SIZE_MAX || header->skipped % sizeof(uint32_t))
            return;
        place->used += header->skipped;
        place->may_grow = true;
    }
    if (is_in_place(place->file)) {
        place->may_grow |= process->is_running && (header->flags & TRACE_CHUNK_LIVE);
        image_thread(image, header->thread)->is_storing = header->flags & TRACE_CHUNK_STORING;
        const uint32_t state[] = {header->thread, place->sequence, place->used, place->may_grow};
        if (remember(reader, place, state, sizeof state) == CHUNK_SAME)
            return;
    }
    ImageSnapshot *snapshot = image_snapshot(image, header->snapshot);
    if (!snapshot->has_chunks || header->time < snapshot->first_ticks)
        snapshot->first_ticks = header->time;
    snapshot->last_ticks = MAX(snapshot->last_ticks, header->time);
    snapshot->has_chunks = true;
    ImageThread *thread = image_thread(image, header->thread);
    ARRAY_PUSH(&thread->events, *place);
    reader_note_change(reader, TRACE_GREW);
}

/* New totals mean reading all afresh, and before those of a timeline lies a budget of events. */
static bool is_worth_reading_afresh(const Image *image)
{
    const uint64_t pause_ns = 10 * NS_PER_S;
    return !image->timeline_end.time || !image->base.is_running ||
           clock_now_ns() > image->totals_read_ns + pause_ns;
}

/* Every event changes the head of the open stack, so that tells whether totals have changed. */
static void take_other(TraceReader *reader, Image *image, const ChunkPlace *place,
                       const struct trace_chunk *header)
{
    struct {
        struct trace_open_stack head;
        uint32_t used, is_running;
    } state = {.used = place->used, .is_running = image->base.is_running};
    if (place->type == TRACE_CHUNK_OPEN)
        input_read(&reader->folder, place->file, place->offset + CHUNK_HEADER_SIZE, &state.head,
                   sizeof state.head);
    if (place->type == TRACE_CHUNK_PENDING && (place->used == 0 || image->base.is_running))
        return;
    ChunkNews news = remember(reader, place, &state, sizeof state);
    if (news == CHUNK_SAME)
        return;
    ImageThread *thread = image_thread(image, header->thread);
    if (news == CHUNK_NEW)
        ARRAY_PUSH(&thread->others, *place);
    if (!thread->has_delivered_totals)
        reader_note_change(reader, TRACE_GREW);
    else if (is_worth_reading_afresh(image))
        reader_note_change(reader, TRACE_REPLACED);
}

static void take_chunk(TraceReader *reader, ChunkPlace *place, const struct trace_chunk *header)
{
    if (header->type == TRACE_CHUNK_PADDING || header->type > TRACE_CHUNK_OPEN)
        return;
    Image *image = image_of(reader, header->process, place->file);
    if (!place->file->process || place->file->process->is_described)
        place->file->process = &image->base;
    if (header->type == TRACE_CHUNK_FACTS)
        take_facts(reader, image, place);
    else if (header->type == TRACE_CHUNK_EVENTS)
        take_events(reader, image, place, header);
    else
        take_other(reader, image, place, header);
}

void chunked_meet_writer(TraceReader *reader, TraceFile *file)
{
    struct trace_chunk header;
    for (uint64_t offset = file->header_size;
         is_in_place(file) && !file->process && find_chunk(reader, file, offset, &header);
         offset += header.size) {
        ChunkPlace place = place_of(file, offset, &header);
        file->is_cut_off = place.may_grow;
        if (header.type == TRACE_CHUNK_FACTS)
            take_chunk(reader, &place, &header);
    }
}

static bool is_still_written(const TraceReader *reader, const Image *image)
{
    return image->home ? process_maps_file(image->base.pid, image->home->name)
                       : stream_is_connected(reader, image->stream);
}

void chunked_check_writers(TraceReader *reader)
{
    ARRAY_EACH(each, &reader->chunked->images.all) {
        Process *process = &(*each)->base;
        if (process->is_running && !is_still_written(reader, *each)) {
            process->is_running = false;
            reader_note_change(reader, TRACE_GREW);
        }
    }
}

void chunked_examine(TraceReader *reader, TraceFile *file)
{
    if (file->size == file->examined_size && (!is_in_place(file) || file->is_settled))
        return;
    /* A writer that cannot be seen, as in a container, may run for all that is known. */
    const Process *writer = file->process;
    file->is_settled = writer && !writer->is_running && writer->ending != TRACE_ENDING_UNKNOWN &&
                       !(file->flags & TRACE_FILE_SHARED);
    file->is_cut_off = false;

    struct trace_chunk header;
    for (uint64_t offset = file->position; find_chunk(reader, file, offset, &header);
         offset += header.size) {
        ChunkPlace place = place_of(file, offset, &header);
        file->is_cut_off = offset + header.size > file->size;
        take_chunk(reader, &place, &header);
        if (!file->is_cut_off && !is_in_place(file))
            file->position = offset + header.size;
    }
}
