/* A stream sends a buffer piece by piece while it fills. If the program later drops that buffer it
 * counts all of it, so what had arrived is counted here and taken off. */
#include "engine/trace/chunked/image.h"

bool place_is_piece(const ChunkPlace *place)
{
    return (place->flags & TRACE_CHUNK_LIVE) && place->file->parsed.kind == TRACE_NAME_STREAM;
}

void pieces_turn_to(ImageThread *thread, uint32_t sequence)
{
    Pieces *pieces = &thread->pieces;
    if (sequence > pieces->sequence)
        *pieces = (Pieces){.sequence = sequence,
                           .saved = pieces->saved + (pieces->were_decoded ? pieces->events : 0)};
}

static uint32_t word_at(const TraceFile *file, const uint32_t *words, size_t index)
{
    return file->is_swapped ? __builtin_bswap32(words[index]) : words[index];
}

void pieces_count(TraceReader *reader, ImageThread *thread, const ChunkPlace *place)
{
    Pieces *pieces = &thread->pieces;
    size_t size = subtract_or_zero(place->used, pieces->counted), at = 0;
    const uint32_t *words =
        input_load(&reader->folder, place->file,
                   place->offset + sizeof(struct trace_chunk) + pieces->counted, &size);
    for (size_t count = size / sizeof *words; at < count;) {
        uint32_t word = word_at(place->file, words, at);
        uint64_t operands = 0;
        if (word >= TRACE_WORD_OPERATION)
            operands = word >> TRACE_LENGTH_SHIFT & TRACE_LENGTH_LONG;
        if (operands == TRACE_LENGTH_LONG && at + 1 < count)
            operands = 1 + (uint64_t)word_at(place->file, words, at + 1);
        if (operands >= count - at)
            break;
        pieces->events += word < TRACE_WORD_ADVANCE ||
                          (word >= TRACE_WORD_OPERATION &&
                           (word >> TRACE_TYPE_SHIFT & TRACE_TYPE_MASK) == TRACE_OP_ENTER);
        at += 1 + (size_t)operands;
    }
    pieces->counted += (uint32_t)(at * sizeof *words);
}

uint64_t thread_dropped_events(const ImageThread *thread)
{
    const Pieces *pieces = &thread->pieces;
    uint64_t dropped = MAX(thread->fact.dropped, thread->dropped), saved = pieces->saved;
    bool latest_was_dropped = pieces->sequence < thread->fact.dropped_until;
    if (latest_was_dropped && pieces->were_decoded)
        saved += pieces->events;
    else if (!latest_was_dropped && !pieces->were_decoded && thread->fact.dropped_until)
        dropped += pieces->events; /* they came after a drop, and before the stacks were restated */
    return subtract_or_zero(dropped, saved);
}
