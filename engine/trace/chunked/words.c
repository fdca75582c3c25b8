/* Decodes event words. Every analysis passes through decode_short_events; the rest of this file is
 * for what that loop stops at: a site's first use, a long pause, an operation. */
#include "engine/trace/chunked/image.h"

#include <inttypes.h>

enum {
    WINDOW_BYTES = 128 << 10, /* stays in the cache between being read and being decoded */
    WORD_SIZE = sizeof(uint32_t),
    SHORT_SITES_AN_ENTER = 16
};

typedef enum {
    DECODE_TAKEN,
    DECODE_NEEDS_FACTS,
    DECODE_NEEDS_WORDS, /* the operation goes on beyond the window */
    DECODE_DAMAGED,
} DecodeOutcome;

typedef struct {
    TraceReader *reader;
    Batch *batch;
    Image *image;
    ImageThread *thread;
    Cursor *cursor;
    TraceFile *file;
    uint64_t words_needed; /* after DECODE_NEEDS_WORDS */
} Decoder;

typedef struct {
    uint32_t *words;
    size_t count;
} Operands;

/* Returns how many words it took. Times are those of tick_clock_time, but counted from the start of
 * this run of words, so that one 64-bit product gives each. */
static size_t decode_short_events(Decoder *decoder, const uint32_t *words, size_t count)
{
    Batch *batch = decoder->batch;
    const TickClock *clock = &decoder->image->base.clock;
    const uint64_t elapsed = decoder->cursor->ticks - clock->start_ticks, rate = clock->rate;
    if (decoder->cursor->ticks < clock->start_ticks || elapsed > clock->max_ticks)
        return 0;
    const uint64_t start = clock->start_time + scale_ticks(elapsed, rate);
    const uint64_t fraction = (uint32_t)(elapsed * rate);
    /* A rate that was measured anew can put the next event before the last. */
    if (start < batch->now)
        return 0;

    const ShortEvent *known = decoder->image->short_events.items;
    const size_t known_count = decoder->image->short_events.count;
    count = MIN(count, MAX_BATCH_EVENTS - batch->count);
    count = MIN(count, clock->max_short_ticks >> TRACE_DELTA_BITS);
    TraceEvent *first = batch->events + batch->count, *event = first;
    uint64_t ticks = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, event++) {
        uint32_t word = words[i], site = word >> TRACE_DELTA_BITS;
        if (site >= known_count || known[site].kind == UNRESOLVED_KIND)
            break;
        ticks += word & TRACE_DELTA_MASK;
        memcpy((char *)event + offsetof(TraceEvent, id), &known[site], sizeof *known);
        event->time = start + ((fraction + ticks * rate) >> 32);
    }
    size_t taken = (size_t)(event - first);
    if (taken)
        batch->now = event[-1].time;
    batch->count += taken;
    decoder->cursor->ticks += ticks;
    return taken;
}

static uint64_t now(const Decoder *decoder)
{
    return tick_clock_time(&decoder->image->base.clock, decoder->cursor->ticks);
}

static void add_event(Decoder *decoder, EventKind kind, uint32_t id)
{
    batch_add(decoder->batch, now(decoder), kind, id);
}

static void add_mark(Decoder *decoder, const Mark *mark)
{
    batch_add_mark(decoder->batch, now(decoder), mark);
}

static void add_frame(Decoder *decoder, EventKind kind, uint32_t id)
{
    add_event(decoder, kind,
              image_require_site(decoder->reader, decoder->image, id, decoder->file));
}

static bool awaits_sites(const Decoder *decoder, const uint32_t *ids, size_t count)
{
    for (size_t i = 0; i < count && decoder->image->base.is_running; i++)
        if (image_resolve_site(decoder->reader, decoder->image, ids[i]) == NO_ID)
            return true;
    return false;
}

static void learn_short_site(Decoder *decoder, uint32_t id)
{
    Image *image = decoder->image;
    /* The table has to be earned: many processes may each make a few calls with high ids. */
    if (id > ++image->slow_enters * SHORT_SITES_AN_ENTER)
        return;
    SiteId site = image_resolve_site(decoder->reader, image, id);
    if (site == NO_ID)
        return;
    while (image->short_events.count <= id)
        ARRAY_PUSH(&image->short_events, (ShortEvent){.kind = UNRESOLVED_KIND});
    image->short_events.items[id] = (ShortEvent){site, EVENT_ENTER};
}

static DecodeOutcome decode_short_event(Decoder *decoder, uint32_t word)
{
    uint32_t id = word >> TRACE_DELTA_BITS;
    if (id && awaits_sites(decoder, &id, 1))
        return DECODE_NEEDS_FACTS;
    decoder->cursor->ticks += word & TRACE_DELTA_MASK;
    if (id == 0) {
        add_event(decoder, EVENT_EXIT, 0);
    } else {
        learn_short_site(decoder, id);
        add_frame(decoder, EVENT_ENTER, id);
    }
    return DECODE_TAKEN;
}

static uint64_t operand_64(Operands operands, size_t index)
{
    return (uint64_t)operands.words[index + 1] << 32 | operands.words[index];
}

static void switch_to(Decoder *decoder, uint32_t stack)
{
    if (stack != decoder->cursor->stack)
        add_event(decoder, EVENT_SWITCH, stack);
    decoder->cursor->stack = stack;
}

static void inherit(Decoder *decoder, const uint32_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_frame(decoder, EVENT_INHERIT, ids[i]);
}

void words_begin_gap(Batch *batch, Cursor *cursor)
{
    batch_add(batch, 0, EVENT_GAP, 0);
    cursor->is_restarting = true;
    cursor->stack = 0;
}

static void take_dropped(Decoder *decoder, uint64_t count)
{
    decoder->thread->dropped += count;
    if (!decoder->cursor->is_restarting)
        words_begin_gap(decoder->batch, decoder->cursor);
}

static void take_counters(Decoder *decoder, Operands operands)
{
    uint64_t values[MAX_COUNTERS] = {0};
    for (size_t slot = 0; slot < MIN(operands.count / 2, (size_t)MAX_COUNTERS); slot++)
        values[slot] = operand_64(operands, 2 * slot);
    Mark mark = {.kind = MARK_COUNTERS, .counters = {0}};
    process_map_counters(&decoder->image->base, values, mark.counters);
    add_mark(decoder, &mark);
}

/* The text's length is the operand at `index`. */
static bool read_text(const Decoder *decoder, Mark *mark, Operands operands, size_t index)
{
    uint32_t *text = operands.words + index + 1;
    size_t words = operands.count - index - 1;
    if (operands.words[index] > words * WORD_SIZE)
        return false;
    for (size_t i = 0; decoder->file->is_swapped && i < words; i++)
        text[i] = __builtin_bswap32(text[i]);
    mark->text = (const char *)text;
    mark->text_length = operands.words[index];
    return true;
}

static DecodeOutcome take_text(Decoder *decoder, Mark mark, Operands operands, size_t index)
{
    if (!read_text(decoder, &mark, operands, index))
        return DECODE_DAMAGED;
    add_mark(decoder, &mark);
    return DECODE_TAKEN;
}

/* A wait that is a call has the name of its object as its text too. */
static DecodeOutcome take_awaited(Decoder *decoder, uint32_t type, Operands operands)
{
    bool is_call = type == TRACE_OP_AWAITED;
    Mark mark = locks_awaited(decoder->reader, decoder->image, operand_64(operands, 0),
                              !is_call || operands.words[2]);
    Mark caption = {.kind = MARK_ZONE_TEXT, .text = mark.name, .text_length = strlen(mark.name)};
    if (operands.words[4]) {
        if (!read_text(decoder, &caption, operands, 4))
            return DECODE_DAMAGED;
        mark.name = catalog_intern(decoder->reader->catalog, caption.text, caption.text_length);
    }
    if (is_call)
        batch_vouch_for_wait(decoder->batch, now(decoder));
    if (!is_call)
        mark.waited_ns = tick_clock_duration(&decoder->image->base.clock, operand_64(operands, 2));
    else if (caption.text_length)
        add_mark(decoder, &caption);
    add_mark(decoder, &mark);
    return DECODE_TAKEN;
}

static void take_release(Decoder *decoder, Operands operands)
{
    Mark mark = locks_release(decoder->reader, decoder->image, operand_64(operands, 0),
                              operand_64(operands, 2), operand_64(operands, 4));
    add_mark(decoder, &mark);
}

static void take_stall(Decoder *decoder, Operands operands)
{
    const TickClock *clock = &decoder->image->base.clock;
    batch_add_stall(&decoder->reader->batch, tick_clock_time(clock, operand_64(operands, 0)),
                    tick_clock_time(clock, operand_64(operands, 2)));
}

static DecodeOutcome take_frame(Decoder *decoder, Operands operands)
{
    static const MarkKind kinds[] = {[TRACE_FRAME_BOUNDARY] = MARK_FRAME,
                                     [TRACE_FRAME_BEGIN] = MARK_FRAME_BEGIN,
                                     [TRACE_FRAME_END] = MARK_FRAME_END};
    const ImageSeries *series = image_find_series(decoder->image, operands.words[0]);
    if (!series && operands.words[0])
        return DECODE_DAMAGED;
    const char *name = series ? series->name : catalog_intern(decoder->reader->catalog, "", 0);
    if (operands.words[1] < COUNT_OF(kinds))
        add_mark(decoder, &(Mark){.kind = kinds[operands.words[1]], .name = name});
    return DECODE_TAKEN;
}

static DecodeOutcome take_plot(Decoder *decoder, Operands operands)
{
    ImageSeries *series = image_find_series(decoder->image, operands.words[0]);
    if (!series)
        return DECODE_DAMAGED;
    if (!series->is_announced)
        add_mark(decoder, &(Mark){.kind = MARK_PLOT_STYLE,
                                  .name = series->name,
                                  .color = series->color,
                                  .style = series->style});
    series->is_announced = true;
    Mark mark = {.kind = MARK_PLOT, .name = series->name};
    uint64_t bits = operand_64(operands, 1);
    memcpy(&mark.number, &bits, sizeof bits);
    add_mark(decoder, &mark);
    return DECODE_TAKEN;
}

static DecodeOutcome take_mark(Decoder *decoder, uint32_t type, Operands operands)
{
    switch (type) {
    case TRACE_OP_COUNTERS:
        take_counters(decoder, operands);
        break;
    case TRACE_OP_VALUE:
        add_mark(decoder, &(Mark){.kind = MARK_ZONE_VALUE, .amount = operand_64(operands, 0)});
        break;
    case TRACE_OP_COLOR:
        add_mark(decoder, &(Mark){.kind = MARK_ZONE_COLOR, .color = operands.words[0] & 0xffffff});
        break;
    case TRACE_OP_SAMPLE:
        add_mark(decoder, &(Mark){.kind = MARK_SAMPLE,
                                  .amount = operand_64(operands, 0),
                                  .weight_ns = operand_64(operands, 2)});
        break;
    case TRACE_OP_TEXT:
        return take_text(decoder, (Mark){.kind = MARK_ZONE_TEXT}, operands, 0);
    case TRACE_OP_NAME:
        return take_text(decoder, (Mark){.kind = MARK_ZONE_NAME}, operands, 0);
    case TRACE_OP_ARGUMENT:
        return take_text(decoder, (Mark){.kind = MARK_ARGUMENT}, operands, 0);
    case TRACE_OP_MESSAGE:
        return take_text(decoder,
                         (Mark){.kind = MARK_MESSAGE, .color = operands.words[0] & 0xffffff},
                         operands, 1);
    case TRACE_OP_FRAME:
        return take_frame(decoder, operands);
    case TRACE_OP_PLOT:
        return take_plot(decoder, operands);
    case TRACE_OP_AWAITED:
    case TRACE_OP_MARKED_WAIT:
        return take_awaited(decoder, type, operands);
    case TRACE_OP_RELEASE:
        take_release(decoder, operands);
        break;
    default:
        break;
    }
    return DECODE_TAKEN;
}

static DecodeOutcome take_operation(Decoder *decoder, uint32_t type, Operands operands)
{
    Cursor *cursor = decoder->cursor;
    switch (type) {
    case TRACE_OP_TIME:
        cursor->ticks = operand_64(operands, 0);
        break;
    case TRACE_OP_ENTER:
        add_frame(decoder, EVENT_ENTER, operands.words[0]);
        break;
    case TRACE_OP_ABANDON:
        add_event(decoder, EVENT_ABANDON, operands.words[0]);
        break;
    case TRACE_OP_INHERIT:
        inherit(decoder, operands.words, operands.count);
        break;
    case TRACE_OP_SWITCH:
        switch_to(decoder, operands.words[0]);
        break;
    case TRACE_OP_STACK:
        if (cursor->is_restarting) {
            switch_to(decoder, operands.words[0]);
            inherit(decoder, operands.words + 1, operands.count - 1);
        }
        break;
    case TRACE_OP_RESUME:
        if (cursor->is_restarting)
            switch_to(decoder, operands.words[0]);
        cursor->is_restarting = false;
        break;
    case TRACE_OP_DROPPED:
        take_dropped(decoder, operand_64(operands, 0));
        break;
    case TRACE_OP_STALL:
        take_stall(decoder, operands);
        break;
    default:
        return take_mark(decoder, type, operands);
    }
    return DECODE_TAKEN;
}

static bool has_enough_operands(uint32_t type, Operands operands)
{
    static const uint8_t least[] = {
        [TRACE_OP_TIME] = 2,     [TRACE_OP_ENTER] = 1,       [TRACE_OP_ABANDON] = 1,
        [TRACE_OP_SWITCH] = 1,   [TRACE_OP_STACK] = 1,       [TRACE_OP_RESUME] = 1,
        [TRACE_OP_DROPPED] = 2,  [TRACE_OP_VALUE] = 2,       [TRACE_OP_TEXT] = 1,
        [TRACE_OP_COLOR] = 1,    [TRACE_OP_FRAME] = 2,       [TRACE_OP_PLOT] = 3,
        [TRACE_OP_MESSAGE] = 2,  [TRACE_OP_SAMPLE] = 4,      [TRACE_OP_NAME] = 1,
        [TRACE_OP_AWAITED] = 5,  [TRACE_OP_MARKED_WAIT] = 5, [TRACE_OP_RELEASE] = 6,
        [TRACE_OP_ARGUMENT] = 1, [TRACE_OP_STALL] = 4};
    return type >= COUNT_OF(least) || operands.count >= least[type];
}

static bool awaits_facts(const Decoder *decoder, uint32_t type, Operands operands)
{
    switch (type) {
    case TRACE_OP_ENTER:
        return awaits_sites(decoder, operands.words, 1);
    case TRACE_OP_INHERIT:
        return awaits_sites(decoder, operands.words, operands.count);
    case TRACE_OP_STACK:
        return decoder->cursor->is_restarting &&
               awaits_sites(decoder, operands.words + 1, operands.count - 1);
    case TRACE_OP_FRAME:
    case TRACE_OP_PLOT:
        return decoder->image->base.is_running && operands.words[0] &&
               !image_find_series(decoder->image, operands.words[0]);
    default:
        return false;
    }
}

/* Sets `length` to the words that the operation takes up. */
static DecodeOutcome decode_operation(Decoder *decoder, uint32_t *words, size_t count,
                                      size_t *length)
{
    uint32_t type = words[0] >> TRACE_TYPE_SHIFT & TRACE_TYPE_MASK;
    Operands operands = {words + 1, words[0] >> TRACE_LENGTH_SHIFT & TRACE_LENGTH_LONG};
    if (operands.count == TRACE_LENGTH_LONG && count > 1)
        operands = (Operands){words + 2, words[1]};
    decoder->words_needed = (uint64_t)(operands.words - words) + operands.count;
    if (decoder->words_needed > count)
        return DECODE_NEEDS_WORDS;
    if (!has_enough_operands(type, operands))
        return DECODE_DAMAGED;
    if (awaits_facts(decoder, type, operands))
        return DECODE_NEEDS_FACTS;
    *length = (size_t)decoder->words_needed;
    decoder->cursor->ticks += words[0] & TRACE_DELTA_MASK;
    return take_operation(decoder, type, operands);
}

/* Moves the cursor past the words that it takes. */
static DecodeOutcome decode_window(Decoder *decoder, uint32_t *words, size_t count)
{
    DecodeOutcome outcome = DECODE_TAKEN;
    size_t done = 0;
    while (outcome == DECODE_TAKEN) {
        done += decode_short_events(decoder, words + done, count - done);
        if (done == count)
            break;
        uint32_t word = words[done];
        size_t length = 1;
        if (word < TRACE_WORD_ADVANCE)
            outcome = decode_short_event(decoder, word);
        else if (word < TRACE_WORD_OPERATION)
            decoder->cursor->ticks += (uint64_t)(word & TRACE_ADVANCE_MASK) << TRACE_DELTA_BITS;
        else
            outcome = decode_operation(decoder, words + done, count - done, &length);
        if (outcome == DECODE_TAKEN)
            done += length;
    }
    decoder->cursor->offset += (uint32_t)(done * WORD_SIZE);
    return outcome;
}

bool chunk_is_in_place(TraceReader *reader, const ImageThread *thread, const ChunkPlace *place,
                       struct trace_chunk *header)
{
    return chunk_read_header(reader, place->file, place->offset, header) &&
           header->thread == thread->fact.id && header->sequence == place->sequence &&
           header->used >= place->used;
}

/* NULL if the words are no longer there. */
static uint32_t *load_window(Decoder *decoder, const ChunkPlace *place, size_t size)
{
    uint64_t offset = place->offset + sizeof(struct trace_chunk) + decoder->cursor->offset;
    size_t loaded = size;
    uint32_t *words = input_load(&decoder->reader->folder, place->file, offset, &loaded);
    if (loaded < size) {
        place->file->is_cut_off = true;
        return NULL;
    }
    struct trace_chunk header;
    if ((place->file->flags & TRACE_FILE_IN_PLACE) &&
        !chunk_is_in_place(decoder->reader, decoder->thread, place, &header))
        return NULL;
    for (size_t i = 0; place->file->is_swapped && i < size / WORD_SIZE; i++)
        words[i] = __builtin_bswap32(words[i]);
    return words;
}

WordsOutcome words_decode(TraceReader *reader, Image *image, ImageThread *thread,
                          const ChunkPlace *place, Error *error)
{
    Cursor *cursor = &thread->cursor;
    Decoder decoder = {reader, &reader->batch, image, thread, cursor, place->file};
    const uint32_t end = place->used - place->used % WORD_SIZE;
    if (cursor->offset > end || (cursor->offset == end && cursor->reached_end))
        return WORDS_DONE;
    cursor->reached_end = false;
    for (size_t window = WINDOW_BYTES; cursor->offset < end;) {
        uint32_t start = cursor->offset;
        size_t size = MIN(window, (size_t)(end - start));
        uint32_t *words = load_window(&decoder, place, size);
        if (!words)
            return WORDS_DONE;
        DecodeOutcome outcome = decode_window(&decoder, words, size / WORD_SIZE);
        if (!reader_advance(reader, cursor->offset - start, error))
            return WORDS_CANCELLED;
        if (outcome == DECODE_NEEDS_FACTS)
            return WORDS_AWAIT_REFRESH;
        bool overruns = outcome == DECODE_NEEDS_WORDS && start + size == end;
        if (outcome == DECODE_NEEDS_WORDS && !overruns)
            window = MAX(window, MIN(decoder.words_needed * WORD_SIZE, (uint64_t)end));
        if (overruns && place->may_grow)
            return WORDS_DONE;
        if (overruns || outcome == DECODE_DAMAGED) {
            file_problem(place->file, "has damaged events in its chunk at byte %" PRIu64,
                         place->offset);
            return WORDS_DONE;
        }
    }
    cursor->reached_end = !place->may_grow;
    return WORDS_DONE;
}
