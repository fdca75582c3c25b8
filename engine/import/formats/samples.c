/* Sampled stacks as `perf script` prints them: a heading, then a frame a line, innermost first.
 *
 * A sample is drawn in proportion to its period, which is how `perf report` weighs it. It starts
 * where its neighbour ends, unless the thread was idle in between: then at its own time. */
#include "engine/base/units.h"
#include "engine/import/painter.h"
#include "engine/import/perf_text.h"

#include <math.h>

#define MAX_SAMPLE_NS 1e15

enum {
    MEASURED_DISTANCES = 4096,
    ADDRESS_DIGITS = 16
};

/* A thread's stack is spooled as its changes. */
typedef enum {
    KEEP_FRAMES, /* id: how many */
    ADD_FRAME,   /* id: the function */
    SET_PERIOD,  /* value: that of the samples from here on */
    TAKE_SAMPLE, /* value: its time */
} SampleStep;

typedef struct {
    ImportedStack stack;
    uint64_t time_ns, period;
} SampledThread;

/* The time since the thread's last sample, and the events in it. */
typedef struct {
    uint64_t ns, period;
} Distance;

typedef struct {
    uint32_t function;
    uint64_t address;
    bool is_inlined;
} SampledCall;

typedef struct {
    Importer *importer;
    ARRAY(SampledThread) threads;
    PerfLayout layout;
    uint32_t event; /* the one that is shown; NO_ID until there is one */
    uint64_t other_samples, lost_samples;
    double period_sum;
    bool has_periods, has_times;
    ARRAY(Distance) distances;

    /* The sample being read. */
    enum {
        NO_SAMPLE,
        DOUBTFUL_SAMPLE, /* its line is a heading only if a frame follows */
        OTHER_SAMPLE,
        OUR_SAMPLE
    } state;
    Text doubtful_line;
    uint64_t doubtful_line_number;
    bool is_whole_in_heading;
    uint32_t thread, own_function; /* from its heading; it serves if no frames follow */
    uint64_t time_ns, period;
    ARRAY(SampledCall) frames;
    ImportedStack stack;
} Samples;

/* Nothing else has a tab before a padded address. */
static bool has_opening(Span opening)
{
    while (!span_is_empty(opening)) {
        Span line = span_take_line(&opening);
        if (span_starts_with(line, "\t") && perf_last_place(line).at == span_trim(line).at &&
            !span_is_empty(span_trim(line)))
            return true;
    }
    return false;
}

/* A line of folded stacks ends in a number, and may begin with a word such as "add". */
static bool has_line(Span line)
{
    PerfHeading heading;
    PerfPlace place;
    uint64_t number;
    Span rest = line = perf_without_extras(line);
    bool ends_in_number = span_to_scaled(span_take_last_word(&rest), 0, &number);
    if (perf_parse_heading(line, PERF_NO_LAYOUT, &heading))
        return heading.has_time || heading.period || !ends_in_number;
    if (ends_in_number)
        return false;
    return !span_is_empty(perf_last_place(line)) ||
           (perf_parse_place(line, &place) && (place.address > 0xff || *line.at == '\t'));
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
    importer_spool(samples->importer,
                   (Spooled){.thread = samples->thread,
                             .kind = kind,
                             .id = id,
                             .value = kind == SET_PERIOD ? samples->period : samples->time_ns});
}

static void end_sample(Samples *samples)
{
    if (samples->state == DOUBTFUL_SAMPLE)
        importer_bad_line(samples->importer, samples->doubtful_line_number,
                          span_of(text_string(&samples->doubtful_line)));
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
    if (samples->period != thread->period)
        spool_step(samples, SET_PERIOD, 0);
    spool_step(samples, TAKE_SAMPLE, 0);
    /* The tid 0 may stand for the idle threads of many processors. */
    bool is_one_thread = samples->importer->threads.items[samples->thread].tid != 0 ||
                         samples->importer->threads.count == 1;
    if (thread->time_ns && samples->time_ns > thread->time_ns && is_one_thread &&
        samples->distances.count < MEASURED_DISTANCES)
        ARRAY_PUSH(&samples->distances,
                   (Distance){samples->time_ns - thread->time_ns, samples->period});
    thread->time_ns = samples->time_ns;
    thread->period = samples->period;
    samples->importer->events++;
}

/* The two kinds of core of a hybrid processor count one event: "cpu_atom/cycles/". */
static Span without_core_kind(Span event)
{
    if (span_starts_with(event, "cpu_core/") || span_starts_with(event, "cpu_atom/"))
        event.at += strlen("cpu_core/");
    return event;
}

static bool is_clock(Span event)
{
    return span_starts_with(event, "cpu-clock") || span_starts_with(event, "task-clock");
}

/* Of several events, one that follows time is shown, whichever came first. */
static uint32_t find_event_of_time(const Samples *samples, Span opening)
{
    while (!span_is_empty(opening)) {
        Span line = span_take_line(&opening);
        PerfHeading heading;
        if (line.end == opening.end || span_starts_with(line, "\t") ||
            span_starts_with(line, "#") ||
            !perf_parse_heading(perf_without_extras(line), samples->layout, &heading))
            continue;
        Span event = without_core_kind(heading.event);
        if (is_clock(event) || span_starts_with(event, "cycles") ||
            span_starts_with(event, "cpu-cycles"))
            return importer_name(samples->importer, event);
    }
    return NO_ID;
}

/* perf leaves out the parameters of C++ names, so only their starts tell overloads apart. The
 * offset of an inlined frame is that in the function around it. */
static uint32_t function_at(Importer *importer, const PerfPlace *place)
{
    uint32_t function = perf_function(importer, place);
    return place->has_offset && !span_is(place->module, "inlined")
               ? importer_namesake_at(importer, function, place->address - place->offset)
               : function;
}

static void begin_sample(Samples *samples, const PerfHeading *heading, Span line)
{
    Importer *importer = samples->importer;
    end_sample(samples);
    /* The address of the data, or a tracepoint's fields, may come before the instruction. */
    Span own = perf_last_place((Span){heading->command.end, line.end});
    PerfPlace place = {0};
    samples->is_whole_in_heading = perf_parse_place(
        span_is_empty(own) || own.at < heading->rest.at ? heading->rest : own, &place);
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
    samples->own_function = function_at(importer, &place);
    samples->thread = perf_thread(importer, heading);
    samples->time_ns = heading->time_ns;
    samples->period = MAX(heading->period, 1);
    samples->period_sum += (double)samples->period;
    samples->has_periods |= heading->period > 0;
    samples->has_times |= heading->has_time;
    samples->frames.count = 0;
}

/* With `-F ip,sym` a stack has no heading at all. */
static void begin_at_first_frame(Samples *samples)
{
    bool has_heading = samples->state == DOUBTFUL_SAMPLE;
    Span line = span_of(has_heading ? text_string(&samples->doubtful_line) : "");
    PerfHeading heading;
    samples->state = NO_SAMPLE;
    if (perf_parse_any_heading(line, samples->layout, &heading))
        begin_sample(samples, &heading, line);
}

static bool add_frame(Samples *samples, Span line)
{
    PerfPlace place;
    if (!perf_parse_place(line, &place))
        return false;
    /* Among headings with times, frames without one are those of a heading that was unreadable. */
    if (samples->state == NO_SAMPLE && samples->has_times)
        return false;
    if (samples->state == NO_SAMPLE || samples->state == DOUBTFUL_SAMPLE)
        begin_at_first_frame(samples);
    if (samples->state != OUR_SAMPLE)
        return true;
    if (samples->frames.count == IMPORT_MAX_DEPTH)
        return false;
    SampledCall frame = {function_at(samples->importer, &place), place.address,
                         span_is(place.module, "inlined")};
    ARRAY_PUSH(&samples->frames, frame);
    return true;
}

/* What `-F +srcline` adds below a frame: "  main.c:12", or "  libc.so.6[2724a]". */
static bool is_source_line(Span line)
{
    if (span_length(line) < 3 || !span_starts_with(line, "  ") || is_blank(line.at[2]) ||
        !span_is_empty(perf_last_place(line)))
        return false;
    line = span_trim(line);
    return memchr(line.at, ':', span_length(line)) || span_find(line, "[");
}

/* What `-F +srccode` adds is "|12  code". `-F +brstackinsn` has labels, remarks, and addresses with
 * a tab before their instruction. */
static bool is_code_line(Span line)
{
    if (*line.at == '|')
        return span_length(line) > 1 && is_digit(line.at[1]);
    return *line.at == '\t' &&
           (line.end[-1] == ':' || span_starts_with(line, "\t...") ||
            span_starts_with(line, "\t IPC:") || span_starts_with(line, "\t\t") ||
            (span_length(line) > 1 + ADDRESS_DIGITS && line.at[1 + ADDRESS_DIGITS] == '\t'));
}

/* Such a heading has neither time nor event. */
static bool take_bare_heading(Samples *samples, Span line)
{
    PerfHeading heading;
    if (samples->has_times || !perf_parse_any_heading(line, samples->layout, &heading))
        return false;
    if (!span_is_empty(heading.rest)) {
        begin_sample(samples, &heading, line);
        return true;
    }
    end_sample(samples);
    samples->state = DOUBTFUL_SAMPLE;
    samples->doubtful_line_number = samples->importer->source->line_number;
    text_truncate(&samples->doubtful_line, 0);
    text_add_bytes(&samples->doubtful_line, line.at, span_length(line));
    return true;
}

/* perf's own have a space after the "#". */
static bool is_comment(const Samples *samples, Span line)
{
    PerfHeading heading;
    Span rest = line;
    return span_starts_with(line, "#") &&
           (samples->layout == PERF_NO_LAYOUT || span_is(span_take_word(&rest), "#") ||
            !perf_parse_any_heading(line, samples->layout, &heading));
}

/* perf indents frames by a tab, but that may have been lost on the way. A command may read as an
 * address ("cc1", "dd"), or as a comment. */
static bool read_line(Samples *samples, Span line)
{
    PerfHeading heading;
    if (span_is_empty(span_trim(line))) {
        end_sample(samples);
        return true;
    }
    if (is_code_line(line)) {
        end_sample(samples);
        return true;
    }
    if (*line.at == '\t')
        return add_frame(samples, line);
    if (span_starts_with(line, "PERF_RECORD_"))
        return true;
    const char *whole_end = line.end;
    line = perf_without_extras(line);
    bool is_heading = perf_parse_heading(line, samples->layout, &heading);
    if (is_comment(samples, line) && !(is_heading && heading.has_ids && heading.has_time))
        return true;
    if (is_heading) {
        begin_sample(samples, &heading, line);
        return true;
    }
    if (line.end != whole_end && span_is_empty(perf_last_place(line))) {
        end_sample(samples);
        return true;
    }
    if (samples->state != NO_SAMPLE && is_source_line(line))
        return true;
    bool awaits_frames = samples->state == DOUBTFUL_SAMPLE ||
                         (samples->state != NO_SAMPLE && !samples->is_whole_in_heading);
    return (awaits_frames && add_frame(samples, line)) || take_bare_heading(samples, line);
}

static double ns_an_event(const Distance *distance)
{
    return (double)distance->ns / (double)distance->period;
}

static int compare_distances(const void *a, const void *b)
{
    return COMPARE(ns_an_event(a), ns_an_event(b));
}

/* The median over events, not samples: perf begins with many samples of a tiny period. */
static double usual_ns_an_event(Samples *samples)
{
    ARRAY_SORT(&samples->distances, compare_distances);
    double left = 0;
    ARRAY_EACH(distance, &samples->distances)
        left += (double)distance->period / 2;
    ARRAY_EACH(distance, &samples->distances) {
        left -= (double)distance->period;
        if (left < 0)
            return ns_an_event(distance);
    }
    return NOMINAL_SAMPLE_NS * (double)samples->importer->events / samples->period_sum;
}

/* The period of a clock is in nanoseconds. That of any other event says nothing of time. */
static double choose_ns_an_event(Samples *samples)
{
    Importer *importer = samples->importer;
    const char *event = importer_name_text(importer, samples->event);
    if (samples->has_periods && is_clock(span_of(event)))
        return 1;
    double ns = usual_ns_an_event(samples);
    double mean_ns = fmin(ns * samples->period_sum / (double)importer->events, MAX_SAMPLE_NS);
    importer_notice(importer, "these are samples of %s, and times are estimates: %s a sample",
                    *event ? event : "an unnamed event", format_duration((uint64_t)mean_ns).text);
    return ns;
}

static void write_samples(Importer *importer, double event_ns)
{
    Painter painter = {importer};
    ImportedStack stack = {0};
    uint32_t thread = NO_ID;
    uint64_t sample_ns = 0;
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
        } else if (step.kind == SET_PERIOD) {
            sample_ns =
                (uint64_t)fmin(fmax(round((double)step.value * event_ns), 1), MAX_SAMPLE_NS);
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
        importer_notice(importer,
                        "only %s is shown, which leaves out %s of other events; `perf script "
                        "--per-event-dump` writes a file for each",
                        event, counted(samples->other_samples, "sample").text);
    if (samples->lost_samples)
        importer_notice(importer, "perf could not keep up, and lost %s; sample less often",
                        counted(samples->lost_samples, "sample").text);
    if (!samples->has_periods)
        importer_notice(importer, "the samples have no periods, so all weigh the same; add "
                                  "`period` to the fields of `perf script`");
    if (!samples->has_times)
        importer_notice(importer, "the samples have no times, so they are drawn in the order of "
                                  "the file");
    importer->result->summary =
        string_format("sampled stacks: %s, %s", counted(importer->events, "sample").text,
                      counted(importer->threads.count, "thread").text);
}

static void read_samples(Importer *importer)
{
    Samples samples = {.importer = importer, .layout = perf_usual_layout(importer->source->unread)};
    samples.event = find_event_of_time(&samples, importer->source->unread);
    importer->reads_comments = true;
    for (Span line; importer_next_line(importer, &line);)
        if (!read_line(&samples, line))
            importer_bad_line(importer, importer->source->line_number, line);
    end_sample(&samples);
    if (importer_open_trace(importer, MODE_SAMPLED)) {
        write_samples(importer, choose_ns_an_event(&samples));
        describe(&samples);
    }
    ARRAY_EACH(thread, &samples.threads)
        ARRAY_FREE(&thread->stack);
    ARRAY_FREE(&samples.threads);
    ARRAY_FREE(&samples.distances);
    ARRAY_FREE(&samples.frames);
    ARRAY_FREE(&samples.stack);
    text_free(&samples.doubtful_line);
}

const ImportFormat import_samples = {
    .name = "samples",
    .hint = "record for longer with `perf record -g`, and print it with plain `perf script`",
    .has_opening = has_opening,
    .has_line = has_line,
    .read = read_samples,
};
