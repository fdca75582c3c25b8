/* Reads a thread's totals in summary and tree modes. The runtime adds a call's inclusive time only
 * when the call ends, so the stored sums lack the calls that were open when the process died or was
 * read. It also keeps their stack in the file. That stack is rebuilt here, the events that signal
 * handlers left pending are played on it, and its calls are then ended at the thread's end. Times
 * are in ticks until the tally is delivered. */
#include "engine/trace/chunked/image.h"
#include "engine/trace/chunked/records.h"
#include "engine/trace/decode/bytes.h"
#include "engine/trace/decode/tally.h"

/* A call that had not ended. */
typedef struct {
    SiteId site;
    uint32_t path; /* NO_ID in summary mode */
    uint64_t start, earlier, calls_before;
    bool is_inherited;
} StoredCall;

typedef struct {
    Tally tally;
    Image *image;
    IdMap paths_by_node;
    struct trace_open_stack head;
    ARRAY(StoredCall) stack;
} Totals;

#define MAX_HANDED_OVER UINT32_MAX
#define TOTALS_LAYOUT "4444 8"

/* NO_ID for a site of a running program that is newer than the facts that were read. */
static SiteId site_of(Totals *totals, uint32_t id, TraceFile *file)
{
    TraceReader *reader = totals->tally.reader;
    if (totals->image->base.is_running)
        return image_resolve_site(reader, totals->image, id);
    return image_require_site(reader, totals->image, id, file);
}

static FunctionTotals *function_of(Totals *totals, uint32_t id, TraceFile *file)
{
    SiteId site = site_of(totals, id, file);
    return site == NO_ID ? NULL : tally_function(&totals->tally, site);
}

static void take_function(Totals *totals, Records *records)
{
    struct trace_function_totals stored;
    if (!records_unpack(records, &stored, sizeof stored, TOTALS_LAYOUT))
        return;
    FunctionTotals *function = function_of(totals, stored.site, records->file);
    if (!function)
        return;
    function->calls += stored.calls;
    function->unfinished += stored.left;
    function->incl_ns += stored.inclusive;
    function->self_ns += stored.self;
    function->child_calls += stored.child_calls;
    function->inner_calls += stored.inner_calls;
    function->outer_calls += stored.nested_calls; /* until count_finished_calls */
    tally_histogram(&totals->tally, function, stored.histogram, stored.min, stored.max);
}

static void take_node(Totals *totals, Records *records)
{
    struct trace_node_totals stored;
    if (!records_unpack(records, &stored, sizeof stored, "44 4444 8") || stored.id == 0)
        return;
    SiteId site = site_of(totals, stored.site, records->file);
    uint32_t parent = id_map_get(&totals->paths_by_node, stored.parent);
    bool is_orphan = stored.parent && parent == NO_ID;
    if (site == NO_ID || (is_orphan && totals->image->base.is_running))
        return;
    if (is_orphan)
        file_problem(records->file, "has call paths whose callers are missing");
    Tally *tally = &totals->tally;
    id_map_put(&totals->paths_by_node, stored.id, (uint32_t)tally->paths.count);
    ARRAY_PUSH(&tally->paths, (PathTotals){parent, site, stored.calls, stored.self + stored.lent});
    if (parent != NO_ID)
        tally_function(tally, tally->paths.items[parent].site)->child_calls += stored.calls;
    FunctionTotals *function = tally_function(tally, site);
    function->calls += stored.calls;
    function->self_ns += stored.self;
}

static void take_counters(Totals *totals, Records *records)
{
    struct trace_counter_totals stored;
    if (!records_unpack(records, &stored, sizeof stored, TOTALS_LAYOUT))
        return;
    FunctionTotals *function = function_of(totals, stored.site, records->file);
    if (function)
        tally_counters(&totals->tally, function, stored.counter_calls, stored.inclusive,
                       stored.self);
}

static void take_values(Totals *totals, Records *records)
{
    struct trace_value_totals stored;
    if (!records_unpack(records, &stored, sizeof stored, TOTALS_LAYOUT))
        return;
    FunctionTotals *function = function_of(totals, stored.site, records->file);
    if (!function)
        return;
    function->value_count += stored.calls;
    function->value_sum += stored.sum;
    function->valued_ns += stored.time;
}

static double scaled(uint64_t bits, double factor)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number * factor;
}

static void take_series(Totals *totals, Records *records)
{
    struct trace_series_totals stored;
    if (!records_unpack(records, &stored, sizeof stored, TOTALS_LAYOUT) || stored.count == 0)
        return;
    const ImageSeries main_frames = {.name = catalog_intern(totals->tally.reader->catalog, "", 0),
                                     .is_frames = true};
    const ImageSeries *series =
        stored.series ? image_find_series(totals->image, stored.series) : &main_frames;
    if (!series)
        return;
    double factor = series->is_frames ? (double)totals->image->base.clock.rate / RATE_ONE : 1;
    ARRAY_PUSH(&totals->tally.series,
               (SeriesTotals){series->name, series->is_frames, series->style, stored.count,
                              scaled(stored.sum, factor), scaled(stored.min, factor),
                              scaled(stored.max, factor), scaled(stored.last, factor)});
}

static void read_records(Totals *totals, const ChunkPlace *place)
{
    Records records = {.file = place->file};
    records.bytes = chunk_load(totals->tally.reader, place, &records.size);
    while (records_next(&records)) {
        if (records.type == TRACE_TOTALS_FUNCTION)
            take_function(totals, &records);
        else if (records.type == TRACE_TOTALS_NODE)
            take_node(totals, &records);
        else if (records.type == TRACE_TOTALS_COUNTERS)
            take_counters(totals, &records);
        else if (records.type == TRACE_TOTALS_VALUES)
            take_values(totals, &records);
        else if (records.type == TRACE_TOTALS_SERIES)
            take_series(totals, &records);
    }
}

/* NULL if the thread has none. */
static const ChunkPlace *find_open_stack(const ImageThread *thread)
{
    const ChunkPlace *latest = NULL;
    ARRAY_EACH(place, &thread->others)
        if (place->type == TRACE_CHUNK_OPEN && (!latest || place->sequence >= latest->sequence))
            latest = place;
    return latest;
}

bool thread_has_totals(const ImageThread *thread)
{
    ARRAY_EACH(place, &thread->others)
        if (place->type != TRACE_CHUNK_PENDING)
            return true;
    return false;
}

static struct trace_open_stack read_head(TraceReader *reader, const ChunkPlace *place)
{
    struct trace_open_stack head;
    if (!place ||
        input_read(&reader->folder, place->file, place->offset + sizeof(struct trace_chunk), &head,
                   sizeof head) < sizeof head)
        return (struct trace_open_stack){0};
    if (place->file->is_swapped)
        swap_fields(&head, sizeof head, "44 8");
    return head;
}

uint64_t totals_last_ticks(TraceReader *reader, const ImageThread *thread)
{
    return read_head(reader, find_open_stack(thread)).time;
}

static void read_open_stack(Totals *totals, const ChunkPlace *place)
{
    TraceReader *reader = totals->tally.reader;
    totals->head = read_head(reader, place);
    struct trace_chunk header;
    if (!place || !chunk_read_header(reader, place->file, place->offset, &header))
        return;
    /* The depth says how many frames there are, whatever the chunk's `used`. */
    size_t start = sizeof header + sizeof totals->head;
    size_t size = MIN((uint64_t)totals->head.depth * sizeof(struct trace_open_frame),
                      subtract_or_zero(header.size, start));
    struct trace_open_frame *frames =
        input_load(&reader->folder, place->file, place->offset + start, &size);
    for (struct trace_open_frame *frame = frames; frame < frames + size / sizeof *frame; frame++) {
        if (place->file->is_swapped)
            swap_fields(frame, sizeof *frame, "44 888 4");
        SiteId site = site_of(totals, frame->site, place->file);
        if (site == NO_ID)
            return;
        ARRAY_PUSH(&totals->stack,
                   (StoredCall){site, id_map_get(&totals->paths_by_node, frame->node), frame->start,
                                frame->earlier, frame->calls, frame->flags & TRACE_OPEN_INHERITED});
    }
}

/* Derives what the runtime does not spend time on counting. Calls that were handed over are among
 * the unfinished here, though they were counted as events. */
static void count_finished_calls(Totals *totals, bool has_handover)
{
    ARRAY_EACH(call, &totals->stack)
        tally_function(&totals->tally, call->site)->unfinished += !call->is_inherited;
    ARRAY_EACH(function, &totals->tally.functions) {
        uint64_t handed_over = has_handover ? MAX_HANDED_OVER : 0;
        function->unfinished = MIN(function->unfinished, function->calls + handed_over);
        function->outer_calls = subtract_or_zero(function->calls, function->outer_calls);
        totals->tally.thread.events += subtract_or_zero(2 * function->calls, function->unfinished);
    }
}

/* Gives the time up to `ticks` to the innermost call. */
static void advance_to(Totals *totals, uint64_t ticks)
{
    uint64_t passed = subtract_or_zero(ticks, totals->head.time);
    totals->head.time += passed;
    if (totals->stack.count == 0)
        return;
    const StoredCall *innermost = ARRAY_LAST(&totals->stack);
    tally_function(&totals->tally, innermost->site)->self_ns += passed;
    if (innermost->path != NO_ID)
        totals->tally.paths.items[innermost->path].self_ns += passed;
}

static void end_call(Totals *totals, const StoredCall *call, bool is_outermost, bool has_returned)
{
    FunctionTotals *function = tally_function(&totals->tally, call->site);
    uint64_t duration = subtract_or_zero(totals->head.time, call->start);
    if (is_outermost) {
        function->incl_ns += duration;
        function->inner_calls += subtract_or_zero(totals->head.calls, call->calls_before);
    }
    if (has_returned && !call->is_inherited)
        tally_duration(&totals->tally, function, duration + call->earlier);
}

static FunctionId function_id(const Totals *totals, SiteId site)
{
    return catalog_site(totals->tally.reader->catalog, site)->function;
}

static void enter_pending(Totals *totals, SiteId site, IdMap *outermost)
{
    Tally *tally = &totals->tally;
    StoredCall call = {site, NO_ID, totals->head.time, .calls_before = ++totals->head.calls};
    if (totals->image->base.mode == MODE_TREE) {
        uint32_t parent = totals->stack.count ? ARRAY_LAST(&totals->stack)->path : NO_ID;
        call.path = (uint32_t)tally->paths.count;
        ARRAY_PUSH(&tally->paths, (PathTotals){parent, site, .calls = 1});
    }
    FunctionTotals *function = tally_function(tally, site);
    function->calls++;
    function->unfinished++;
    uint32_t depth = id_map_get(outermost, function_id(totals, site));
    if (depth >= totals->stack.count ||
        function_id(totals, totals->stack.items[depth].site) != function_id(totals, site))
        id_map_put(outermost, function_id(totals, site), (uint32_t)totals->stack.count);
    ARRAY_PUSH(&totals->stack, call);
}

static void end_innermost(Totals *totals, const IdMap *outermost, bool has_returned)
{
    const StoredCall *call = &totals->stack.items[--totals->stack.count];
    end_call(totals, call,
             id_map_get(outermost, function_id(totals, call->site)) == totals->stack.count,
             has_returned);
}

/* `outermost` gives the depth of each open function's outermost call. */
static void take_pending(Totals *totals, const ImageThread *thread, IdMap *outermost)
{
    PendingEvents pending = {0};
    pending_load(totals->tally.reader, totals->image, thread, &pending);
    ARRAY_EACH(event, &pending) {
        advance_to(totals, event->ticks);
        if (event->site != NO_ID) {
            enter_pending(totals, event->site, outermost);
        } else if (totals->stack.count) {
            tally_function(&totals->tally, ARRAY_LAST(&totals->stack)->site)->unfinished--;
            end_innermost(totals, outermost, true);
        }
    }
    totals->tally.thread.events += pending.count;
    ARRAY_FREE(&pending);
}

/* `last` is the thread that was last to add to these totals. */
static void end_open_calls(Totals *totals, const ImageThread *last)
{
    IdMap outermost = {0};
    for (size_t depth = totals->stack.count; depth-- > 0;)
        id_map_put(&outermost, function_id(totals, totals->stack.items[depth].site),
                   (uint32_t)depth);
    take_pending(totals, last, &outermost);

    const TickClock *clock = &totals->image->base.clock;
    if (totals->stack.count && last->thread != NO_ID) {
        uint64_t end_time = totals->tally.reader->info.threads.items[last->thread].end_ns;
        uint64_t left_ns = subtract_or_zero(end_time, tick_clock_time(clock, totals->head.time));
        double left_ticks = (double)MIN(left_ns, MAX_DURATION_NS) * RATE_ONE / (double)clock->rate;
        advance_to(totals, totals->head.time + (uint64_t)round(left_ticks));
    }
    ARRAY_EACH(call, &totals->stack)
        ARRAY_PUSH(&totals->tally.open_stack, call->site);
    while (totals->stack.count)
        end_innermost(totals, &outermost, false);
    id_map_free(&outermost);
}

void totals_read(TraceReader *reader, Image *image, ImageThread *thread)
{
    Totals totals = {.tally = {.reader = reader, .process = &image->base}, .image = image};
    ARRAY_EACH(place, &thread->others)
        if (place->type == TRACE_CHUNK_TOTALS)
            read_records(&totals, place);
    read_open_stack(&totals, find_open_stack(thread));
    count_finished_calls(&totals, thread->handover.thread);
    const ImageThread *carrier = thread->carrier ? image_find_thread(image, thread->carrier) : NULL;
    end_open_calls(&totals, carrier ? carrier : thread);

    uint64_t traced = 0, start = MAX(thread->fact.start_time, image->base.clock.start_ticks);
    start = MAX(start, thread->handover.time);
    if (image->base.mode == MODE_EVENTS)
        totals.tally.thread.from_ns = tick_clock_time(&image->base.clock, start);
    ARRAY_EACH(function, &totals.tally.functions)
        traced += function->self_ns;
    totals.tally.thread.thread = thread->thread;
    totals.tally.thread.span_ns = MAX(traced, subtract_or_zero(totals.head.time, start));
    totals.tally.thread.end_ns = tick_clock_time(&image->base.clock, MAX(totals.head.time, start));
    tally_deliver(&totals.tally);
    thread->has_delivered_totals = true;
    ARRAY_FREE(&totals.stack);
    id_map_free(&totals.paths_by_node);
}
