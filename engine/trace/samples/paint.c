/* Where there are no calls, each sample becomes a stretch of the timeline, as long as the time that
 * it stands for. Frames that one sample shares with the next stay open. */
#include "engine/trace/samples/sample_reader.h"

typedef ARRAY(SiteId) Stack;

/* Innermost first. */
static void list_sites(Samples *samples, uint32_t frame, Stack *stack)
{
    static const Function lost = {.name = LOST_CALLERS_NAME, .kind = FUNCTION_SYNTHETIC};
    const FrameMeaning *innermost = samples_meaning(samples, frame);
    stack->count = 0;
    for (uint32_t at = innermost->shown; at != NO_ID; at = samples->frames.items[at].meaning.caller)
        ARRAY_PUSH(stack, samples->frames.items[at].meaning.site);
    if (innermost->has_lost_callers || !stack->count)
        ARRAY_PUSH(stack, catalog_named_site(samples->catalog, &lost));
}

static void close_to(Batch *batch, uint64_t time, Stack *open, size_t depth)
{
    for (; open->count > depth; open->count--)
        batch_add(batch, time, EVENT_EXIT, 0);
}

static void paint_series(TraceReader *reader, SampleSeries *series)
{
    Batch *batch = &reader->batch;
    Stack open = {0}, next = {0};
    batch_select(batch, series->thread);
    for (; series->painted < series->samples.count; series->painted++) {
        const Sample *sample = &series->samples.items[series->painted];
        uint64_t time = series->painted_until;
        uint64_t start = subtract_or_zero(time_since(reader->info.origin_ns, sample->clock_ns),
                                          sample->weight_ns);
        if (start > time + sample->weight_ns) {
            close_to(batch, time, &open, 0);
            time = start;
        }
        list_sites(&reader->sampled->samples, sample->frame, &next);
        size_t shared = 0;
        while (shared < MIN(open.count, next.count) &&
               open.items[shared] == next.items[next.count - 1 - shared])
            shared++;
        close_to(batch, time, &open, shared);
        for (size_t i = next.count - shared; i-- > 0;) {
            ARRAY_PUSH(&open, next.items[i]);
            batch_add(batch, time, EVENT_INHERIT, next.items[i]);
        }
        batch_add_mark(batch, time,
                       &(Mark){MARK_SAMPLE, .amount = 1, .weight_ns = sample->weight_ns});
        series->painted_until = time + sample->weight_ns;
    }
    close_to(batch, series->painted_until, &open, 0);
    batch_flush(batch);
    ARRAY_FREE(&open);
    ARRAY_FREE(&next);
}

void sample_reader_paint(TraceReader *reader)
{
    Samples *samples = &reader->sampled->samples;
    ARRAY_EACH(series, &samples->series)
        if (samples->are_trace && batch_wants_thread(&reader->batch, series->thread))
            paint_series(reader, series);
}
