#include "engine/export/tracks.h"

#include "engine/base/files.h"
#include "engine/base/string_pool.h"
#include "engine/base/utf8.h"
#include "engine/calls/arguments.h"

#include <math.h>

enum {
    MAX_CALL_VALUES = 128,
    MAX_ARGUMENTS = 20 + MAX_CALL_VALUES,
    MAX_HELD_FRAME_MARKS = 1 << 20,
    BEYOND_LINUX_TIDS = 1 << 22
};

typedef struct {
    FunctionId function;
    uint16_t flags;
} OpenSlice;

typedef struct {
    ThreadTrack track;
    bool is_announced;
    ARRAY(OpenSlice) stack;
    NoteStack notes;
} Thread;

typedef struct {
    SliceName name;
    bool is_shown;
} KnownFunction;

typedef struct {
    SeriesTrack track;
    bool is_announced;
    bool is_in_frame;
    uint64_t frame_start_ns;
} Series;

typedef struct {
    uint64_t time;
    uint32_t order, series;
    MarkKind kind;
} HeldFrameMark;

typedef struct {
    const ExportRequest *request;
    const TrackWriter *writer;
    ARRAY(Thread) threads; /* by ThreadId; never moves */
    IdMap threads_by_tid, processes_by_pid;
    ARRAY(FunctionId) site_functions; /* by SiteId: the function plus 1, or 0 if not yet seen */
    ARRAY(KnownFunction) functions;
    StringPool shared_names, series_names;
    ARRAY(Series) series;
    IdMap series_by_name;
    /* Threads are replayed one after another, and any of them may end a frame, so the marks are
     * held until they can be put in order. */
    ARRAY(HeldFrameMark) frame_marks;
} Tracks;

static void find_shared_names(Tracks *tracks)
{
    StringPool seen = {0};
    ARRAY_EACH(stats, &tracks->request->profile->functions) {
        if (!stats->identity)
            continue;
        const char *name = stats->identity->name;
        bool is_shared = string_pool_find(&seen, name, strlen(name)) != NO_ID;
        string_pool_add(is_shared ? &tracks->shared_names : &seen, name);
    }
    string_pool_free(&seen);
}

static void announce_thread(Tracks *tracks, ThreadId id)
{
    const TraceInfo *info = &tracks->request->profile->info;
    const TraceThread *recorded = &info->threads.items[id];
    const TraceProcess *process = &info->processes.items[recorded->process];
    ThreadTrack track = {.id = id,
                         .pid = MAX(process->pid, 1),
                         .tid = MAX(recorded->tid, 1),
                         .name = recorded->name,
                         .process_name = path_base_name(process->program)};
    if (info->mode == MODE_SAMPLED)
        track.process_name = "sampled profile, not exact calls";
    /* Ids repeat after an exec and across devices, and viewers would merge the threads. */
    for (uint32_t spare = BEYOND_LINUX_TIDS + id;
         id_map_get(&tracks->threads_by_tid, id_pair(track.pid, track.tid)) != NO_ID; spare++)
        track.tid = spare;
    id_map_put(&tracks->threads_by_tid, id_pair(track.pid, track.tid), id);
    track.process_id = id_map_get(&tracks->processes_by_pid, track.pid);
    track.is_first_of_process = track.process_id == NO_ID;
    if (track.is_first_of_process) {
        track.process_id = (uint32_t)tracks->processes_by_pid.count;
        id_map_put(&tracks->processes_by_pid, track.pid, track.process_id);
    }
    tracks->threads.items[id] = (Thread){.track = track, .is_announced = true};
    tracks->writer->thread(tracks->writer->context, &tracks->threads.items[id].track);
}

static FunctionId learn_site(Tracks *tracks, SiteId site)
{
    FunctionId id = catalog_site(tracks->request->catalog, site)->function;
    ARRAY_EXTEND(&tracks->site_functions, (size_t)site + 1);
    tracks->site_functions.items[site] = id + 1;
    ARRAY_EXTEND(&tracks->functions, (size_t)id + 1);
    if (!tracks->functions.items[id].name.function) {
        const Function *function = catalog_function(tracks->request->catalog, id);
        bool has_namesake = string_pool_find(&tracks->shared_names, function->name,
                                             strlen(function->name)) != NO_ID;
        tracks->functions.items[id] =
            (KnownFunction){{id, function, has_namesake, true},
                            regex_matches(tracks->request->filter, function->name)};
    }
    return id;
}

static void begin_call(Tracks *tracks, Thread *thread, const CallStep *step)
{
    bool is_known =
        step->id < tracks->site_functions.count && tracks->site_functions.items[step->id];
    FunctionId id =
        is_known ? tracks->site_functions.items[step->id] - 1 : learn_site(tracks, step->id);
    ARRAY_PUSH(&thread->stack, (OpenSlice){.function = id, .flags = step->flags});
    KnownFunction *known = &tracks->functions.items[id];
    if (known->is_shown)
        tracks->writer->begin(tracks->writer->context, &thread->track, step->time, &known->name);
    known->name.is_first = false;
}

typedef struct {
    SliceArgument items[MAX_ARGUMENTS];
    size_t count;
    char color[8];
} SliceArguments;

static void add_number(SliceArguments *arguments, bool is_known, const char *name, uint64_t number)
{
    if (is_known)
        arguments->items[arguments->count++] = (SliceArgument){name, NULL, number};
}

static void add_amount(SliceArguments *arguments, const char *name, uint64_t amount)
{
    add_number(arguments, amount, name, amount);
}

static void add_text(SliceArguments *arguments, const char *name, const char *text)
{
    if (text)
        arguments->items[arguments->count++] = (SliceArgument){name, text};
}

static void add_color(SliceArguments *arguments, uint32_t color)
{
    if (!color)
        return;
    snprintf(arguments->color, sizeof arguments->color, "#%06x", color & 0xffffff);
    add_text(arguments, "color", arguments->color);
}

static void add_notes(SliceArguments *arguments, const CallNotes *notes, const TraceInfo *info)
{
    for (size_t i = 0; i < info->counter_count; i++)
        add_number(arguments, notes->has_counters, info->counter_names[i],
                   notes->incl.of[counter_measure(i)]);
    add_number(arguments, notes->has_value, "value", notes->value);
    add_amount(arguments, "samples", notes->self.of[MEASURE_SAMPLES]);
    add_amount(arguments, "blocked_ns", notes->incl.of[MEASURE_BLOCKED]);
    add_amount(arguments, "preempted_ns", notes->incl.of[MEASURE_PREEMPTED]);
    add_amount(arguments, "self_blocked_ns", notes->self.of[MEASURE_BLOCKED]);
    add_amount(arguments, "self_preempted_ns", notes->self.of[MEASURE_PREEMPTED]);
    add_text(arguments, "text", notes->text.data);
    add_text(arguments, "zone_name", notes->name.data);
}

static bool has_name(const SliceArguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (string_equal(arguments->items[i].name, name))
            return true;
    return false;
}

/* These come last, and give way where one of ours has the name. `strings` keeps their strings. */
static void add_call_values(SliceArguments *arguments, const CallNotes *notes, StringList *strings)
{
    CallValues values = call_arguments(notes);
    for (size_t i = 0; i < MIN(values.count, (size_t)MAX_CALL_VALUES); i++) {
        const Argument *value = &values.items[i];
        Text text = {0};
        text_add_printable(&text, value->text, strlen(value->text));
        string_list_addf(strings, "%s%s", has_name(arguments, value->name) ? "args." : "",
                         value->name);
        const char *name = *ARRAY_LAST(strings);
        string_list_take(strings, text_take(&text));
        arguments->items[arguments->count++] = (SliceArgument){
            name, *ARRAY_LAST(strings), .is_numeral = value->kind == ARGUMENT_NUMBER};
    }
    call_values_free(&values);
}

static void end_call(Tracks *tracks, Thread *thread, const CallStep *step)
{
    bool has_notes = note_stack_has(&thread->notes, thread->stack.count);
    CallNotes notes;
    if (has_notes)
        notes = note_stack_end(&thread->notes, thread->stack.count);
    OpenSlice call = thread->stack.items[--thread->stack.count];
    const KnownFunction *known = &tracks->functions.items[call.function];
    if (known->is_shown) {
        SliceArguments arguments;
        arguments.count = 0;
        unsigned flags = call.flags | step->flags;
        add_number(&arguments, flags & STEP_UNFINISHED, "unfinished", 1);
        add_number(&arguments, flags & (STEP_INHERITED | STEP_RESUMED), "continued", 1);
        add_number(&arguments, flags & STEP_SUSPENDED, "suspended", 1);
        add_number(&arguments, flags & STEP_CLIPPED, "clipped", 1);
        StringList strings = {0};
        if (has_notes)
            add_notes(&arguments, &notes, &tracks->request->profile->info);
        add_color(&arguments, has_notes && notes.color ? notes.color : known->name.function->color);
        if (has_notes)
            add_call_values(&arguments, &notes, &strings);
        tracks->writer->end(tracks->writer->context, &thread->track, step->time, &known->name,
                            arguments.items, arguments.count);
        string_list_free(&strings);
    }
    if (has_notes)
        call_notes_free(&notes);
}

static Series *series_of(Tracks *tracks, const Thread *thread, const Mark *mark, bool is_plot)
{
    uint32_t name = string_pool_id(&tracks->series_names, mark->name, strlen(mark->name));
    uint64_t key = id_pair(name, thread->track.process_id * 2 + is_plot);
    uint32_t id = id_map_get(&tracks->series_by_name, key);
    if (id == NO_ID) {
        id = (uint32_t)tracks->series.count;
        id_map_put(&tracks->series_by_name, key, id);
        const char *unnamed = is_plot ? "Plot" : "Frame";
        SeriesTrack track = {id, &thread->track, mark->name[0] ? mark->name : unnamed, is_plot};
        ARRAY_PUSH(&tracks->series, (Series){.track = track});
    }
    return &tracks->series.items[id];
}

static const SeriesTrack *announced(const Tracks *tracks, Series *series)
{
    if (!series->is_announced && tracks->writer->series)
        tracks->writer->series(tracks->writer->context, &series->track);
    series->is_announced = true;
    return &series->track;
}

static int compare_frame_marks(const void *left, const void *right)
{
    const HeldFrameMark *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static void write_frames(Tracks *tracks)
{
    ARRAY_SORT(&tracks->frame_marks, compare_frame_marks);
    ARRAY_EACH(mark, &tracks->frame_marks) {
        Series *series = &tracks->series.items[mark->series];
        if (mark->kind != MARK_FRAME_BEGIN && series->is_in_frame &&
            series->frame_start_ns <= mark->time)
            tracks->writer->frame(tracks->writer->context, announced(tracks, series),
                                  series->frame_start_ns, mark->time);
        series->is_in_frame = mark->kind != MARK_FRAME_END;
        series->frame_start_ns = mark->time;
    }
    tracks->frame_marks.count = 0;
}

static void hold_frame_mark(Tracks *tracks, const Thread *thread, uint64_t time, const Mark *mark)
{
    HeldFrameMark held = {time, (uint32_t)tracks->frame_marks.count,
                          series_of(tracks, thread, mark, false)->track.id, mark->kind};
    ARRAY_PUSH(&tracks->frame_marks, held);
    if (tracks->frame_marks.count == MAX_HELD_FRAME_MARKS)
        write_frames(tracks);
}

static void write_message(Tracks *tracks, const Thread *thread, uint64_t time, const Mark *mark)
{
    Text text = {0};
    text_add_printable(&text, mark->text, mark->text_length);
    SliceArguments arguments = {0};
    add_color(&arguments, mark->color);
    tracks->writer->message(tracks->writer->context, &thread->track, time, text_string(&text),
                            arguments.items, arguments.count);
    text_free(&text);
}

static void take_mark(Tracks *tracks, Thread *thread, uint64_t time, const Mark *mark)
{
    switch (mark->kind) {
    case MARK_FRAME:
    case MARK_FRAME_BEGIN:
    case MARK_FRAME_END:
        hold_frame_mark(tracks, thread, time, mark);
        break;
    case MARK_PLOT:
        if (isfinite(mark->number))
            tracks->writer->plot(tracks->writer->context,
                                 announced(tracks, series_of(tracks, thread, mark, true)), time,
                                 mark->number);
        break;
    case MARK_PLOT_STYLE:
        series_of(tracks, thread, mark, true)->track.format = mark->style.format;
        break;
    case MARK_MESSAGE:
        write_message(tracks, thread, time, mark);
        break;
    default:
        note_stack_add(&thread->notes, thread->stack.count, mark);
    }
}

static void take_steps(void *context, const StepBatch *batch)
{
    Tracks *tracks = context;
    if (batch->thread >= tracks->threads.count)
        return; /* it started after the profile was made */
    Thread *thread = &tracks->threads.items[batch->thread];
    if (!thread->is_announced)
        announce_thread(tracks, batch->thread);
    for (const CallStep *step = batch->steps; step < batch->steps + batch->count; step++) {
        if (step->kind == STEP_BEGIN)
            begin_call(tracks, thread, step);
        else if (step->kind == STEP_MARK)
            take_mark(tracks, thread, step->time, &batch->marks[step->id]);
        else if (thread->stack.count)
            end_call(tracks, thread, step);
    }
}

/* NULL if none of its threads has a track. */
static const Thread *thread_of_process(const Tracks *tracks, uint32_t process)
{
    const TraceInfo *info = &tracks->request->profile->info;
    ARRAY_EACH(thread, &tracks->threads)
        if (thread->is_announced && info->threads.items[thread->track.id].process == process)
            return thread;
    return NULL;
}

static void write_heaps(Tracks *tracks)
{
    ARRAY_EACH(heap, &tracks->request->profile->memory.heaps) {
        const Thread *thread = thread_of_process(tracks, heap->pool.process);
        if (!thread)
            continue;
        SeriesTrack track = {(uint32_t)tracks->series.count, &thread->track, heap->plot.name, true,
                             PLOT_MEMORY};
        ARRAY_PUSH(&tracks->series, (Series){.track = track});
        ARRAY_EACH(point, &heap->plot.points)
            tracks->writer->plot(tracks->writer->context,
                                 announced(tracks, ARRAY_LAST(&tracks->series)), point->time_ns,
                                 point->value);
    }
}

static void tracks_free(Tracks *tracks)
{
    ARRAY_EACH(thread, &tracks->threads) {
        note_stack_free(&thread->notes);
        ARRAY_FREE(&thread->stack);
    }
    ARRAY_FREE(&tracks->threads);
    ARRAY_FREE(&tracks->site_functions);
    ARRAY_FREE(&tracks->functions);
    ARRAY_FREE(&tracks->series);
    ARRAY_FREE(&tracks->frame_marks);
    id_map_free(&tracks->threads_by_tid);
    id_map_free(&tracks->processes_by_pid);
    id_map_free(&tracks->series_by_name);
    string_pool_free(&tracks->shared_names);
    string_pool_free(&tracks->series_names);
}

bool tracks_write(const ExportRequest *request, const TrackWriter *writer, Error *error)
{
    Tracks tracks = {.request = request, .writer = writer};
    ARRAY_EXTEND(&tracks.threads, request->profile->info.threads.count);
    find_shared_names(&tracks);
    CallSink sink = {.context = &tracks, .steps = take_steps};
    bool ok = replay_into(request->replay, request->catalog, sink, request->progress, error);
    if (ok) {
        write_frames(&tracks);
        write_heaps(&tracks);
    }
    tracks_free(&tracks);
    return ok;
}
