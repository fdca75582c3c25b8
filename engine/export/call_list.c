/* The output of `callsight calls`. */
#include "engine/export/call_list.h"

#include "engine/base/json_writer.h"
#include "engine/base/units.h"
#include "engine/export/call_values.h"
#include "engine/export/waits_summary.h"
#include "engine/query/calls/calls.h"
#include "engine/query/estimates.h"
#include "engine/query/names.h"

#include <inttypes.h>

typedef struct {
    const ExportRequest *request;
    FILE *out;
    JsonWriter json;
    bool has_waiting;
    uint64_t listed;
    ShortNames *names; /* for text */
} Listing;

static const Function *function_of(const Listing *listing, FunctionId function)
{
    return catalog_function(listing->request->catalog, function);
}

static const char *short_name_of(const void *context, FunctionId function)
{
    const Listing *listing = context;
    const char *name = short_name(listing->names, function);
    return *name ? name : function_of(listing, function)->name;
}

/* A trace that is still being written may have gained a thread since the profile was made. */
static TraceThread thread_of(const Listing *listing, const ListedCall *call, uint32_t *pid)
{
    const TraceInfo *info = &listing->request->profile->info;
    *pid = 0;
    if (call->place.thread >= info->threads.count)
        return (TraceThread){.name = ""};
    TraceThread thread = info->threads.items[call->place.thread];
    *pid = info->processes.items[thread.process].pid;
    return thread;
}

static void write_text_stack(const Listing *listing, const ListedCall *call)
{
    size_t left_out = call->place.depth + 1 - call->stack_size;
    if (left_out)
        fprintf(listing->out, "(%zu more) > ", left_out);
    for (size_t i = 0, repeats; i < call->stack_size; i += repeats) {
        for (repeats = 1;
             i + repeats < call->stack_size && call->stack[i + repeats] == call->stack[i];)
            repeats++;
        fprintf(listing->out, "%s%s", i ? " > " : "", short_name_of(listing, call->stack[i]));
        if (repeats > 1)
            fprintf(listing->out, " (x%zu)", repeats);
    }
}

static void write_text_notes(const Listing *listing, const ListedCall *call)
{
    const TraceInfo *info = &listing->request->profile->info;
    if (call->notes.has_value)
        fprintf(listing->out, "  value=%" PRIu64, call->notes.value);
    Text caption = call_caption(&call->notes);
    if (caption.length)
        fprintf(listing->out, "  text=\"%s\"", caption.data);
    text_free(&caption);
    for (size_t i = 0; call->notes.has_counters && i < info->counter_count; i++)
        fprintf(listing->out, "  %s=%" PRIu64, info->counter_names[i],
                call->notes.incl.of[counter_measure(i)]);
    if (call_condition(call->flags))
        fprintf(listing->out, "  (%s)", call_condition(call->flags));
    if (call->recorded_ns != call->place.duration_ns)
        fprintf(listing->out, "  (self and waiting are of its last %s)",
                format_duration(call->recorded_ns).text);
}

/* A wait's own text has named its object already. */
static void write_text_cause(const Listing *listing, const ListedCall *call)
{
    const Profile *profile = listing->request->profile;
    WaitCause cause = query_wait_cause(profile, call->place);
    Namer namer = {listing, short_name_of};
    const CalleeTime *callee = &call->main_callee;
    if (callee->calls && cause.group.ns <= call->place.duration_ns / 2) {
        fprintf(listing->out, "  (%s in ", format_duration(callee->ns).text);
        if (callee->calls > 1)
            fprintf(listing->out, "%" PRIu64 " calls of ", callee->calls);
        fprintf(listing->out, "%s)", short_name_of(listing, callee->function));
    }
    Text words = {0};
    if (cause.group.count && cause.group.longest.function != call->function) {
        text_add(&words, "waited ");
        describe_wait_cause(&words, profile, &namer, &cause);
    } else if (cause.hold) {
        describe_hold(&words, profile, &namer, cause.hold);
    }
    if (words.length)
        fprintf(listing->out, "  (%s)", words.data);
    text_free(&words);
}

static void write_text_call(void *context, const ListedCall *call)
{
    Listing *listing = context;
    uint32_t pid;
    TraceThread thread = thread_of(listing, call, &pid);
    fprintf(listing->out, "%4" PRIu64 ".%09" PRIu64 " %9s %9s", call->place.start_ns / NS_PER_S,
            call->place.start_ns % NS_PER_S, format_duration(call->place.duration_ns).text,
            format_duration(call->self_ns).text);
    if (listing->has_waiting)
        fprintf(listing->out, " %9s", format_duration(off_cpu_ns(&call->notes.incl)).text);
    if (listing->request->measure != MEASURE_WALL)
        fprintf(listing->out, " %12s",
                format_measure(listing->request->measure, call->weight).text);
    fprintf(listing->out, " %8" PRIu32 "  %-15s  ", thread.tid, *thread.name ? thread.name : "-");
    write_text_stack(listing, call);
    write_text_arguments(&call->notes, listing->out);
    write_text_notes(listing, call);
    write_text_cause(listing, call);
    fputc('\n', listing->out);
    listing->listed++;
}

/* A sentence for each function whose calls cannot all be listed. */
static StringList untimed_calls(const Profile *profile, const FunctionList *functions)
{
    StringList sentences = {0};
    ARRAY_EACH(function, functions) {
        const FunctionStats *stats = profile_function(profile, *function);
        if (stats->timing == TIMING_COUNTED)
            string_list_addf(&sentences,
                             "%s was called too often to time, so the percentiles and the list "
                             "cover only its first %" PRIu64 " calls; `run --time FUNC` times all",
                             stats->identity->name, function_hooked_calls(stats));
        else if (stats->timing == TIMING_SAMPLED)
            string_list_addf(&sentences,
                             "%s has no hooks, so only samples saw it and its calls "
                             "are unknown",
                             stats->identity->name);
    }
    return sentences;
}

static void write_list_heading(const Listing *listing, const FunctionList *functions)
{
    ARRAY_EACH(function, functions) {
        const FunctionStats *stats = profile_function(listing->request->profile, *function);
        fputs(stats->identity->name, listing->out);
        if (*stats->identity->location)
            fprintf(listing->out, " (%s)", stats->identity->location);
        if (stats->timing != TIMING_SAMPLED)
            fprintf(listing->out, ": %s call%s",
                    marked_calls(stats, format_whole(stats->calls)).text,
                    stats->calls == 1 ? "" : "s");
        if (stats->timed_calls)
            fprintf(listing->out, ", p50 %s, p99 %s, max %s", format_duration(stats->p50_ns).text,
                    format_duration(stats->p99_ns).text, format_duration(stats->max_ns).text);
        fputc('\n', listing->out);
    }
    StringList gaps = untimed_calls(listing->request->profile, functions);
    ARRAY_EACH(gap, &gaps)
        fprintf(listing->out, "! %s\n", *gap);
    string_list_free(&gaps);
}

static void write_column_names(const Listing *listing)
{
    fprintf(listing->out, "\n%14s %9s %9s%s", "start_s", "duration", "self",
            listing->has_waiting ? "   waiting" : "");
    if (listing->request->measure != MEASURE_WALL)
        fprintf(listing->out, " %12s",
                measure_name(&listing->request->profile->info, listing->request->measure));
    fprintf(listing->out, " %8s  %-15s  stack\n", "tid", "thread");
}

static void write_json_notes(Listing *listing, const ListedCall *call)
{
    JsonWriter *json = &listing->json;
    const TraceInfo *info = &listing->request->profile->info;
    if (call->notes.has_value)
        json_integer(json, "value", call->notes.value);
    Text caption = call_caption(&call->notes);
    if (caption.length)
        json_string(json, "text", caption.data);
    text_free(&caption);
    if (call->notes.has_counters) {
        json_begin_object(json, "counters");
        for (size_t i = 0; i < info->counter_count; i++)
            json_integer(json, info->counter_names[i], call->notes.incl.of[counter_measure(i)]);
        json_end_object(json);
    }
    if (call_condition(call->flags))
        json_string(json, "condition", call_condition(call->flags));
}

static void write_json_call(void *context, const ListedCall *call)
{
    Listing *listing = context;
    JsonWriter *json = &listing->json;
    uint32_t pid;
    TraceThread thread = thread_of(listing, call, &pid);
    json_begin_object(json, NULL);
    json_string(json, "function", function_of(listing, call->function)->name);
    json_string(json, "location", function_of(listing, call->function)->location);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", thread.tid);
    json_string(json, "thread", thread.name);
    json_integer(json, "start_ns", call->place.start_ns);
    json_integer(json, "duration_ns", call->place.duration_ns);
    if (call->recorded_ns != call->place.duration_ns)
        json_integer(json, "recorded_ns", call->recorded_ns);
    json_integer(json, "self_ns", call->self_ns);
    if (listing->has_waiting) {
        json_integer(json, "cpu_ns", amount_of(&call->notes.incl, call->recorded_ns, MEASURE_CPU));
        json_integer(json, "blocked_ns", call->notes.incl.of[MEASURE_BLOCKED]);
        json_integer(json, "preempted_ns", call->notes.incl.of[MEASURE_PREEMPTED]);
    }
    write_json_notes(listing, call);
    write_json_arguments(&call->notes, json);
    WaitCause cause = query_wait_cause(listing->request->profile, call->place);
    wait_cause_write_json(json, listing->request->profile, &cause);
    if (call->main_callee.calls) {
        json_begin_object(json, "main_callee");
        json_string(json, "function", function_of(listing, call->main_callee.function)->name);
        json_integer(json, "calls", call->main_callee.calls);
        json_integer(json, "ns", call->main_callee.ns);
        json_end_object(json);
    }
    json_integer(json, "depth", call->place.depth);
    json_begin_array(json, "stack");
    for (size_t i = 0; i < call->stack_size; i++)
        json_string(json, NULL, function_of(listing, call->stack[i])->name);
    json_end_array(json);
    json_end_object(json);
    listing->listed++;
}

static CallsQuery query_of(Listing *listing, const CallListOptions *options,
                           const FunctionList *functions)
{
    return (CallsQuery){functions->items,
                        functions->count,
                        options->slowest,
                        listing,
                        options->as_json ? write_json_call : write_text_call,
                        &listing->request->profile->info,
                        listing->request->measure,
                        &options->wheres};
}

static bool list_calls(Listing *listing, const CallListOptions *options,
                       const FunctionList *functions, uint64_t *matched, Error *error)
{
    const ExportRequest *request = listing->request;
    CallsQuery query = query_of(listing, options, functions);
    return query_calls(request->replay, request->catalog, &query, request->progress, matched,
                       error);
}

static bool list_groups(Listing *listing, const CallListOptions *options,
                        const FunctionList *functions, uint64_t *matched, Error *error)
{
    const ExportRequest *request = listing->request;
    ValueGroups groups = {0};
    bool ok =
        query_value_groups(request->replay, request->catalog, query_of(listing, options, functions),
                           options->by, request->progress, &groups, error);
    *matched = 0;
    ARRAY_EACH(group, &groups)
        *matched += group->count;
    if (ok && options->as_json)
        write_json_groups(&groups, request->measure, &listing->json);
    else if (ok)
        write_text_groups(&groups, options->by, request->measure, listing->out);
    value_groups_free(&groups);
    return ok;
}

static bool write_json(Listing *listing, const CallListOptions *options,
                       const FunctionList *functions, Error *error)
{
    JsonWriter *json = &listing->json;
    uint64_t matched;
    json_begin_object(json, NULL);
    json_string(json, "function", options->function);
    json_begin_array(json, "notices");
    ARRAY_EACH(notice, &listing->request->profile->info.notices)
        json_string(json, NULL, *notice);
    StringList gaps = untimed_calls(listing->request->profile, functions);
    ARRAY_EACH(gap, &gaps)
        json_string(json, NULL, *gap);
    string_list_free(&gaps);
    json_end_array(json);
    json_begin_array(json, options->by ? "groups" : "calls");
    if (!(options->by ? list_groups : list_calls)(listing, options, functions, &matched, error))
        return false;
    json_end_array(json);
    json_integer(json, "matched", matched);
    json_end_object(json);
    return true;
}

static bool write_text(Listing *listing, const CallListOptions *options,
                       const FunctionList *functions, Error *error)
{
    uint64_t matched;
    write_list_heading(listing, functions);
    if (options->by)
        return list_groups(listing, options, functions, &matched, error);
    write_column_names(listing);
    if (!list_calls(listing, options, functions, &matched, error))
        return false;
    if (listing->listed < matched)
        fprintf(listing->out, "\nThe slowest %" PRIu64 " of %" PRIu64 " calls.\n", listing->listed,
                matched);
    else if (options->wheres.count)
        fprintf(listing->out, "\n%" PRIu64 " call%s.\n", matched,
                matched == 1 ? " matches" : "s match");
    return true;
}

static bool choose_functions(const Profile *profile, const CallListOptions *options,
                             FunctionList *functions, Error *error)
{
    bool ok = true;
    if (options->function)
        ok = query_functions_named(profile, options->function, functions, error);
    else
        query_functions_with_value(profile, NULL, functions);
    ARRAY_EACH(where, &options->wheres)
        ok = ok && query_keep_functions_with_value(profile, where->name, functions, error);
    return ok && (!options->by ||
                  query_keep_functions_with_value(profile, options->by, functions, error));
}

bool call_list_write(const ExportRequest *request, const CallListOptions *options, FILE *out,
                     Error *error)
{
    const TraceInfo *info = &request->profile->info;
    Listing listing = {request, out, .json = {.out = out, .indented_levels = 2},
                       .has_waiting = info->capabilities & CAN_SHOW_WAITING};
    if (measure_spec(request->measure)->is_of_memory) {
        error_set(error, ERROR_USAGE,
                  "allocations are summed by call path, and not for single calls");
        return error_hint(error, "see `callsight analyze --format tree --measure %s`",
                          measure_name(info, request->measure));
    }
    listing.names = options->as_json ? NULL : short_names_create(request->profile);
    FunctionList functions = {0};
    bool ok = trace_info_require(info, CAN_SHOW_TIMELINE | CAN_COUNT_CALLS, error) &&
              choose_functions(request->profile, options, &functions, error) &&
              (options->as_json ? write_json : write_text)(&listing, options, &functions, error);
    short_names_free(listing.names);
    ARRAY_FREE(&functions);
    return ok;
}
