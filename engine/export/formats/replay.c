/* Each thread's calls in the order in which they began, indented. A call that made none takes one
 * line; any other opens with a brace, and has its duration and result where that closes. So nothing
 * is kept but the open calls. */
#include "engine/base/utf8.h"
#include "engine/calls/arguments.h"
#include "engine/export/export.h"
#include "engine/query/calls/calls.h"
#include "engine/query/names.h"
#include "engine/query/waits.h"

#include <inttypes.h>

enum {
    DEEPEST_INDENT = 100
};

typedef enum {
    CALL_IS_HIDDEN,
    CALL_AWAITS_LINE,
    CALL_HAS_BRACE
} LineState;

typedef struct {
    uint64_t start_ns;
    FunctionId function;
    uint16_t flags;
    uint8_t state; /* LineState */
} ReplayedCall;

typedef struct {
    ARRAY(ReplayedCall) open;
    NoteStack notes;
    size_t braces;
    size_t awaiting_depth; /* of the call that awaits its line, or 0 */
} ReplayedThread;

typedef struct {
    const ExportRequest *request;
    FILE *out;
    ShortNames *names;
    ARRAY(ReplayedThread) threads;
    ARRAY(uint8_t) is_shown; /* by FunctionId: 0 until it is known, and then one more */
    ThreadId thread, headed_thread;
} Replayer;

static const char *name_of(const Replayer *replayer, FunctionId function)
{
    return catalog_function(replayer->request->catalog, function)->name;
}

static const char *short_name_of(const Replayer *replayer, FunctionId function)
{
    const char *name = short_name(replayer->names, function);
    return *name ? name : name_of(replayer, function);
}

static bool is_shown(Replayer *replayer, FunctionId function)
{
    ARRAY_EXTEND(&replayer->is_shown, (size_t)function + 1);
    uint8_t *known = &replayer->is_shown.items[function];
    if (!*known)
        *known = 1 + regex_matches(replayer->request->filter, name_of(replayer, function));
    return *known > 1;
}

static void write_thread_heading(Replayer *replayer)
{
    const TraceInfo *info = &replayer->request->profile->info;
    replayer->headed_thread = replayer->thread;
    /* A trace that is still being written may have gained a thread since the profile was made. */
    if (replayer->thread >= info->threads.count) {
        fputs("\n== a new thread ==\n", replayer->out);
        return;
    }
    const TraceThread *thread = &info->threads.items[replayer->thread];
    fprintf(replayer->out, "\n== thread %" PRIu32 "%s%s of process %" PRIu32 " ==\n", thread->tid,
            *thread->name ? " " : "", thread->name, info->processes.items[thread->process].pid);
}

static void begin_line(Replayer *replayer, const ReplayedThread *thread, uint64_t ns,
                       const char *duration)
{
    if (replayer->headed_thread != replayer->thread)
        write_thread_heading(replayer);
    fprintf(replayer->out, "%4" PRIu64 ".%09" PRIu64 " %9s  %*s", ns / NS_PER_S, ns % NS_PER_S,
            duration, 2 * (int)MIN(thread->braces, (size_t)DEEPEST_INDENT), "");
}

static void write_call(const Replayer *replayer, const ReplayedCall *call,
                       const CallValues *arguments)
{
    Text shown = {0};
    call_show_arguments(arguments, &shown);
    fputs(short_name_of(replayer, call->function), replayer->out);
    if (shown.length)
        fprintf(replayer->out, "(%s)", shown.data);
    text_free(&shown);
}

static void open_brace(Replayer *replayer, ReplayedThread *thread)
{
    if (!thread->awaiting_depth)
        return;
    ReplayedCall *call = &thread->open.items[thread->awaiting_depth - 1];
    CallValues arguments = {0};
    for (size_t i = thread->notes.calls.count;
         i-- > 0 && thread->notes.calls.items[i].depth >= thread->awaiting_depth;)
        if (thread->notes.calls.items[i].depth == thread->awaiting_depth)
            arguments = call_arguments(&thread->notes.calls.items[i].notes);
    begin_line(replayer, thread, call->start_ns, "");
    write_call(replayer, call, &arguments);
    fputs(" {\n", replayer->out);
    call_values_free(&arguments);
    call->state = CALL_HAS_BRACE;
    thread->awaiting_depth = 0;
    thread->braces++;
}

static void write_remarks(const CallNotes *notes, uint32_t flags, FILE *out)
{
    Text caption = call_caption(notes);
    if (caption.length)
        fprintf(out, "  \"%s\"", caption.data);
    text_free(&caption);
    if (notes->has_value)
        fprintf(out, "  value=%" PRIu64, notes->value);
    if (notes->incl.of[MEASURE_BLOCKED])
        fprintf(out, "  [blocked %s]", format_duration(notes->incl.of[MEASURE_BLOCKED]).text);
    if (notes->incl.of[MEASURE_PREEMPTED])
        fprintf(out, "  [preempted %s]", format_duration(notes->incl.of[MEASURE_PREEMPTED]).text);
    if (call_condition(flags))
        fprintf(out, "  (%s)", call_condition(flags));
}

static void write_holder(const Replayer *replayer, FunctionId function, CallRef call)
{
    const Profile *profile = replayer->request->profile;
    if (catalog_function(replayer->request->catalog, function)->kind != FUNCTION_LIBRARY)
        return;
    const Hold *hold = query_wait_cause(profile, call).hold;
    if (!hold)
        return;
    Text words = {0};
    describe_hold(&words, profile, NULL, hold);
    fprintf(replayer->out, "  (%s)", words.data);
    text_free(&words);
}

static void write_end(Replayer *replayer, ReplayedThread *thread, const CallStep *step,
                      const CallNotes *notes)
{
    const ReplayedCall *call = ARRAY_LAST(&thread->open);
    bool has_brace = call->state == CALL_HAS_BRACE;
    CallValues arguments = call_arguments(notes);
    Text result = {0};
    thread->braces -= has_brace;
    thread->awaiting_depth = 0;
    begin_line(replayer, thread, has_brace ? step->time : call->start_ns,
               format_duration(step->time - call->start_ns).text);
    if (has_brace)
        fprintf(replayer->out, "} %s", short_name_of(replayer, call->function));
    else
        write_call(replayer, call, &arguments);
    if (call_show_result(&arguments, &result))
        fprintf(replayer->out, " = %s", result.data);
    write_remarks(notes, call->flags | step->flags, replayer->out);
    write_holder(replayer, call->function,
                 (CallRef){call->start_ns, step->time - call->start_ns, replayer->thread,
                           (uint32_t)thread->open.count - 1});
    fputc('\n', replayer->out);
    text_free(&result);
    call_values_free(&arguments);
}

static void begin_call(Replayer *replayer, ReplayedThread *thread, const CallStep *step)
{
    FunctionId function = catalog_site(replayer->request->catalog, step->id)->function;
    bool shows = is_shown(replayer, function);
    if (shows)
        open_brace(replayer, thread);
    ARRAY_PUSH(&thread->open, (ReplayedCall){step->time, function, step->flags,
                                             shows ? CALL_AWAITS_LINE : CALL_IS_HIDDEN});
    if (shows)
        thread->awaiting_depth = thread->open.count;
}

static void end_call(Replayer *replayer, ReplayedThread *thread, const CallStep *step)
{
    CallNotes notes = note_stack_end(&thread->notes, thread->open.count);
    if (ARRAY_LAST(&thread->open)->state != CALL_IS_HIDDEN)
        write_end(replayer, thread, step, &notes);
    call_notes_free(&notes);
    thread->open.count--;
}

static void write_message(Replayer *replayer, ReplayedThread *thread, uint64_t ns, const Mark *mark)
{
    Text message = {0};
    text_add_printable(&message, mark->text, mark->text_length);
    open_brace(replayer, thread);
    begin_line(replayer, thread, ns, "");
    fprintf(replayer->out, "// %s\n", text_string(&message));
    text_free(&message);
}

static void take_steps(void *context, const StepBatch *batch)
{
    Replayer *replayer = context;
    ARRAY_EXTEND(&replayer->threads, (size_t)batch->thread + 1);
    ReplayedThread *thread = &replayer->threads.items[batch->thread];
    replayer->thread = batch->thread;
    for (const CallStep *step = batch->steps; step < batch->steps + batch->count; step++) {
        if (step->kind == STEP_BEGIN)
            begin_call(replayer, thread, step);
        else if (step->kind == STEP_END)
            end_call(replayer, thread, step);
        else if (batch->marks[step->id].kind != MARK_MESSAGE)
            note_stack_add(&thread->notes, thread->open.count, &batch->marks[step->id]);
        else if (!replayer->request->filter)
            write_message(replayer, thread, step->time, &batch->marks[step->id]);
    }
}

static char *caution(const ExportRequest *request)
{
    uint64_t counted = request->profile->counted_calls;
    return counted ? string_format("%" PRIu64 " calls were only counted, and are not listed; "
                                   "`run --overhead off` times every call",
                                   counted)
                   : NULL;
}

static bool write_replay(const ExportRequest *request, FILE *out, Error *error)
{
    Replayer replayer = {request, out, short_names_create(request->profile),
                         .headed_thread = NO_ID};
    fprintf(out, "%14s %9s  call\n", "time_s", "duration");
    bool ok = replay_into(request->replay, request->catalog, (CallSink){&replayer, take_steps},
                          request->progress, error);
    ARRAY_EACH(thread, &replayer.threads) {
        ARRAY_FREE(&thread->open);
        note_stack_free(&thread->notes);
    }
    ARRAY_FREE(&replayer.threads);
    ARRAY_FREE(&replayer.is_shown);
    short_names_free(replayer.names);
    return ok;
}

const Exporter exporter_replay = {
    .name = "replay",
    .summary = "Every call in order, with its time, arguments and waits",
    .needs = CAN_SHOW_TIMELINE | CAN_COUNT_CALLS,
    .caution = caution,
    .write = write_replay,
};
