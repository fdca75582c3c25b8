/* Sampled stacks as `perf script` prints them: a heading, then a frame a line, innermost first.
 *
 * Every sample is drawn equally long, so that times are in proportion to samples. It starts where
 * its neighbour ends, unless the thread was idle in between: then at its own time. */
#include "engine/base/units.h"
#include "engine/import/painter.h"
#include "engine/import/perf_text.h"

enum {
    MEASURED_DISTANCES = 4096
};

/* A thread's stack is spooled as its changes. */
typedef enum {
    KEEP_FRAMES, /* id: how many */
    ADD_FRAME,   /* id: the function */
    TAKE_SAMPLE, /* value: its time */
} SampleStep;

typedef struct {
    ImportedStack stack;
    uint64_t time_ns;
} SampledThread;

typedef struct {
    uint32_t function;
    uint64_t address;
    bool is_inlined;
} SampledCall;

typedef struct {
    Importer *importer;
    ARRAY(SampledThread) threads;
    uint32_t event; /* the first one seen; NO_ID before that */
    uint64_t other_samples, lost_samples;
    double period_sum;
    ARRAY(uint64_t) distances;

    /* The sample being read. */
    enum {
        NO_SAMPLE,
        OTHER_SAMPLE,
        OUR_SAMPLE
    } state;
    uint32_t thread, own_function; /* from its heading; it serves if no frames follow */
    uint64_t time_ns;
    ARRAY(SampledCall) frames;
    ImportedStack stack;
} Samples;

static bool parse_frame(Span line, PerfPlace *place)
{
    return is_blank(*line.at) && perf_parse_place(line, place);
}

static bool has_line(Span line)
{
    PerfHeading heading;
    PerfPlace place;
    if (perf_parse_heading(line, &heading))
        return heading.time_ns || heading.period;
    return parse_frame(line, &place) && (*line.at == '\t' || !span_is_empty(place.module));
}

/* perf names no module for an inlined frame. It is that of the frame it was inlined into. */
static void gather_stack(Samples *samples)
{
    Importer *importer = samples->importer;
    samples->stack.count = 0;
    uint32_t module = NO_NAME;
    for (size_t i = samples->frames.count; i-- > 0;) {
        const SampledCall *frame = &samples->frames.items[i];
        ImportedFunction named = importer->functions.items[frame->function];
        if (!frame->is_inlined)
            module = named.place;
        else if (i + 1 < samples->frames.count && frame[1].address != frame->address)
            module = NO_NAME;
        ARRAY_PUSH(&samples->stack, frame->is_inlined
                                        ? importer_function(importer, named.name, module, false)
                                        : frame->function);
    }
    if (!samples->stack.count)
        ARRAY_PUSH(&samples->stack, samples->own_function);
}

static void spool_step(Samples *samples, SampleStep kind, uint32_t id)
{
    importer_spool(
        samples->importer,
        (Spooled){.thread = samples->thread, .kind = kind, .id = id, .value = samples->time_ns});
}

static void end_sample(Samples *samples)
{
    bool is_ours = samples->state == OUR_SAMPLE;
    samples->state = NO_SAMPLE;
    if (!is_ours)
        return;
    gather_stack(samples);
    ARRAY_EXTEND(&samples->threads, (size_t)samples->thread + 1);
    SampledThread *thread = &samples->threads.items[samples->thread];
    importer_count_open_calls(samples->importer, thread->stack.count, samples->stack.count);
    size_t shared = stacks_shared_depth(&thread->stack, &samples->stack);
    if (shared < thread->stack.count)
        spool_step(samples, KEEP_FRAMES, (uint32_t)shared);
    thread->stack.count = shared;
    for (size_t depth = shared; depth < samples->stack.count; depth++) {
        spool_step(samples, ADD_FRAME, samples->stack.items[depth]);
        ARRAY_PUSH(&thread->stack, samples->stack.items[depth]);
    }
    spool_step(samples, TAKE_SAMPLE, 0);
    if (thread->time_ns && samples->time_ns > thread->time_ns &&
        samples->distances.count < MEASURED_DISTANCES)
        ARRAY_PUSH(&samples->distances, samples->time_ns - thread->time_ns);
    thread->time_ns = samples->time_ns;
    samples->importer->events++;
}

/* The two kinds of core of a hybrid processor count one event: "cpu_atom/cycles/". */
static Span without_core_kind(Span event)
{
    if (span_starts_with(event, "cpu_core/") || span_starts_with(event, "cpu_atom/"))
        event.at += strlen("cpu_core/");
    return event;
}

static void begin_sample(Samples *samples, const PerfHeading *heading)
{
    Importer *importer = samples->importer;
    end_sample(samples);
    if (span_starts_with(heading->rest, "PERF_RECORD_") ||
        span_starts_with(heading->event, "PERF_RECORD_")) {
        Span rest = heading->rest;
        uint64_t lost;
        if (span_starts_with(rest, "PERF_RECORD_LOST") &&
            span_to_scaled(span_take_last_word(&rest), 0, &lost))
            samples->lost_samples += lost;
        return;
    }
    uint32_t event = importer_name(importer, without_core_kind(heading->event));
    if (samples->event == NO_ID)
        samples->event = event;
    samples->state = event == samples->event ? OUR_SAMPLE : OTHER_SAMPLE;
    if (samples->state == OTHER_SAMPLE) {
        samples->other_samples++;
        return;
    }
    PerfPlace place = {0};
    perf_parse_place(heading->rest, &place);
    samples->own_function = perf_function(importer, &place);
    samples->thread = perf_thread(importer, heading);
    samples->time_ns = heading->time_ns;
    samples->period_sum += (double)heading->period;
    samples->frames.count = 0;
}

static bool add_frame(Samples *samples, Span line)
{
    PerfPlace place;
    if (samples->state == NO_SAMPLE || !parse_frame(line, &place))
        return false;
    if (samples->state == OTHER_SAMPLE)
        return true;
    if (samples->frames.count == IMPORT_MAX_DEPTH)
        return false;
    SampledCall frame = {perf_function(samples->importer, &place), place.address,
                         span_is(place.module, "inlined")};
    ARRAY_PUSH(&samples->frames, frame);
    return true;
}

/* Frames are indented by a tab. A heading is indented by spaces, and its command may read as an
 * address: "cc1", "dd". */
static void read_line(Samples *samples, Span line)
{
    PerfHeading heading;
    if (span_is_empty(span_trim(line)))
        end_sample(samples);
    else if (*line.at != '\t' && perf_parse_heading(line, &heading))
        begin_sample(samples, &heading);
    else if (!add_frame(samples, line))
        importer_bad_line(samples->importer, samples->importer->source->line_number, line);
}

static int compare_distances(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The period of a clock is in nanoseconds. That of any other event says nothing of time. */
static uint64_t choose_sample_ns(Samples *samples)
{
    Importer *importer = samples->importer;
    const char *event = importer_name_text(importer, samples->event);
    double period = samples->period_sum / (double)importer->events;
    if (period >= 1 &&
        (string_starts_with(event, "cpu-clock") || string_starts_with(event, "task-clock")))
        return (uint64_t)period;
    ARRAY_SORT(&samples->distances, compare_distances);
    size_t count = samples->distances.count;
    uint64_t ns = count ? samples->distances.items[count / 2] : NOMINAL_SAMPLE_NS;
    importer_notice(importer, "these are samples of %s, and times are estimates: %s a sample",
                    *event ? event : "an unnamed event", format_duration(ns).text);
    return ns;
}

static void write_samples(Importer *importer, uint64_t sample_ns)
{
    Painter painter = {importer};
    ImportedStack stack = {0};
    uint32_t thread = NO_ID;
    for (Spooled step; importer_next_spooled(importer, &step);) {
        if (step.thread != thread) {
            painter_lift(&painter);
            thread = step.thread;
            painter = (Painter){importer, importer_track(importer, thread)};
            stack.count = 0;
        }
        if (step.kind == KEEP_FRAMES) {
            stack.count = step.id;
        } else if (step.kind == ADD_FRAME) {
            ARRAY_PUSH(&stack, step.id);
        } else {
            if (step.value > painter.now + (painter.open.count ? sample_ns : 0)) {
                painter_lift(&painter);
                painter.now = step.value;
            }
            painter_draw(&painter, &stack, sample_ns, 1);
        }
    }
    painter_lift(&painter);
    ARRAY_FREE(&stack);
}

static void describe(const Samples *samples)
{
    Importer *importer = samples->importer;
    const char *event = importer_name_text(importer, samples->event);
    if (samples->other_samples)
        importer_notice(importer, "only %s is shown, which leaves out %s of other events", event,
                        counted(samples->other_samples, "sample").text);
    if (samples->lost_samples)
        importer_notice(importer, "perf could not keep up, and lost %s; sample less often",
                        counted(samples->lost_samples, "sample").text);
    importer->result->summary =
        string_format("sampled stacks: %s, %s", counted(importer->events, "sample").text,
                      counted(importer->threads.count, "thread").text);
}

static void read_samples(Importer *importer)
{
    Samples samples = {.importer = importer, .event = NO_ID};
    for (Span line; importer_next_line(importer, &line);)
        read_line(&samples, line);
    end_sample(&samples);
    if (importer_open_trace(importer, MODE_SAMPLED)) {
        write_samples(importer, choose_sample_ns(&samples));
        describe(&samples);
    }
    ARRAY_EACH(thread, &samples.threads)
        ARRAY_FREE(&thread->stack);
    ARRAY_FREE(&samples.threads);
    ARRAY_FREE(&samples.distances);
    ARRAY_FREE(&samples.frames);
    ARRAY_FREE(&samples.stack);
}

const ImportFormat import_samples = {
    .name = "samples",
    .hint = "record for longer with `perf record -g`, and print it with plain `perf script`",
    .has_line = has_line,
    .read = read_samples,
};
