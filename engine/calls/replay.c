#include "engine/calls/replay.h"

#include "engine/base/units.h"
#include "engine/calls/matcher.h"
#include "engine/calls/overhead.h"
#include "engine/calls/relay.h"
#include "engine/calls/window.h"
#include "engine/trace/write/claim.h"

#include <fnmatch.h>

typedef enum {
    UNDECIDED,
    WANTED,
    UNWANTED
} ThreadChoice;

struct Replay {
    ReplayOptions options;
    StringList thread_patterns;
    ARRAY(ThreadChoice) choices; /* kept, since a thread cannot join half-way */
    TraceReader *reader;
    Matcher *matcher;
    Window *window;
    Overhead *overhead;
    Relay *relay;
    CallSink totals_sink;
};

static bool thread_matches(const Replay *replay, const TraceThread *thread)
{
    ARRAY_EACH(pattern, &replay->thread_patterns) {
        uint64_t tid;
        const char *word = *pattern + strspn(*pattern, " ");
        if ((parse_count(word, &tid) && tid == thread->tid) || !fnmatch(word, thread->name, 0))
            return true;
    }
    return replay->thread_patterns.count == 0;
}

static bool wants_thread(void *context, ThreadId thread)
{
    Replay *replay = context;
    ARRAY_EXTEND(&replay->choices, (size_t)thread + 1);
    ThreadChoice *choice = &replay->choices.items[thread];
    if (*choice == UNDECIDED)
        *choice =
            thread_matches(replay, &replay_info(replay)->threads.items[thread]) ? WANTED : UNWANTED;
    return *choice == WANTED;
}

static bool check_threads(const Replay *replay, Error *error)
{
    const TraceInfo *info = replay_info(replay);
    bool is_fine = info->threads.count == 0;
    ARRAY_EACH(thread, &info->threads)
        is_fine |= thread_matches(replay, thread);
    if (is_fine)
        return true;
    Text known = {0};
    for (size_t i = 0; i < MIN(info->threads.count, 6); i++) {
        const TraceThread *thread = &info->threads.items[i];
        text_addf(&known, "%s%u%s%s", i ? ", " : "", thread->tid, thread->name[0] ? " " : "",
                  thread->name);
    }
    error_set(error, ERROR_NOT_FOUND, "no thread matches '%s'", replay->options.threads);
    error_hint(error, "give a thread's id or name: %s%s", text_string(&known),
               info->threads.count > 6 ? ", ..." : "");
    text_free(&known);
    return false;
}

static bool has_range(const ReplayOptions *options)
{
    return options->from_ns || options->to_ns;
}

static void connect_stages(Replay *replay, const Catalog *catalog)
{
    const ReplayOptions *options = &replay->options;
    replay->relay = relay_create();
    CallSink next = relay_sink(replay->relay);
    if (options->subtract_overhead) {
        replay->overhead = overhead_create(replay_info(replay), next);
        next = overhead_sink(replay->overhead);
    }
    replay->totals_sink = next;
    if (has_range(options)) {
        uint64_t to_ns = options->to_ns ? MAX(options->to_ns, options->from_ns) : UINT64_MAX;
        replay->window = window_create(options->from_ns, to_ns, next);
        next = window_sink(replay->window);
    }
    replay->matcher = matcher_create(catalog, next);
}

Replay *replay_open(const ReplayOptions *options, Catalog *catalog, Error *error)
{
    Replay *replay = NEW(Replay);
    replay->options = *options;
    replay->options.source.folder = string_copy(options->source.folder);
    replay->options.threads = string_copy(options->threads);
    string_list_split(&replay->thread_patterns, options->threads ? options->threads : "", ",");
    trace_claim_recover(options->source.folder);
    replay->reader = trace_reader_open(&replay->options.source, catalog, error);
    if (!replay->reader || !check_threads(replay, error) ||
        (has_range(options) &&
         !trace_info_require(replay_info(replay), CAN_SHOW_TIMELINE, error))) {
        replay_close(replay);
        return NULL;
    }
    connect_stages(replay, catalog);
    return replay;
}

void replay_close(Replay *replay)
{
    if (!replay)
        return;
    matcher_free(replay->matcher);
    window_free(replay->window);
    overhead_free(replay->overhead);
    relay_free(replay->relay);
    if (replay->reader)
        trace_reader_close(replay->reader);
    ARRAY_FREE(&replay->choices);
    string_list_free(&replay->thread_patterns);
    free((void *)replay->options.source.folder);
    free((void *)replay->options.threads);
    free(replay);
}

void replay_add_sink(Replay *replay, CallSink sink)
{
    relay_add_sink(replay->relay, sink);
}

static void take_events(void *context, const EventBatch *batch)
{
    Replay *replay = context;
    if (wants_thread(replay, batch->thread))
        matcher_feed(replay->matcher, batch);
}

static void take_totals(void *context, const ThreadTotals *totals)
{
    Replay *replay = context;
    /* Totals lie after the timeline, and so in no range of it. */
    if (wants_thread(replay, totals->thread) && !has_range(&replay->options))
        replay->totals_sink.totals(replay->totals_sink.context, totals);
}

bool replay_advance(Replay *replay, const Progress *progress, Error *error)
{
    TraceConsumer consumer = {replay, wants_thread, take_events, take_totals};
    bool ok = trace_reader_read(replay->reader, &consumer, progress, error);
    relay_drain(replay->relay);
    return ok;
}

TraceChange replay_refresh(Replay *replay)
{
    return trace_reader_refresh(replay->reader);
}

void replay_finish(Replay *replay)
{
    TraceConsumer consumer = {replay, wants_thread, take_events, take_totals};
    trace_reader_finish(replay->reader, &consumer);
    const TraceInfo *info = replay_info(replay);
    for (ThreadId thread = 0; thread < info->threads.count; thread++)
        matcher_end_thread(replay->matcher, thread, info->threads.items[thread].end_ns);
    relay_drain(replay->relay);
}

bool replay_into(const ReplayOptions *options, Catalog *catalog, CallSink sink,
                 const Progress *progress, Error *error)
{
    Replay *replay = replay_open(options, catalog, error);
    if (!replay)
        return false;
    replay_add_sink(replay, sink);
    bool ok = replay_advance(replay, progress, error);
    if (ok)
        replay_finish(replay);
    replay_close(replay);
    return ok;
}

const TraceInfo *replay_info(const Replay *replay)
{
    return trace_reader_info(replay->reader);
}

Samples *replay_samples(const Replay *replay)
{
    return trace_reader_samples(replay->reader);
}

Heaps *replay_heaps(Replay *replay)
{
    return trace_reader_heaps(replay->reader);
}

bool replay_has_thread(Replay *replay, ThreadId thread)
{
    return wants_thread(replay, thread);
}

const ReplayOptions *replay_options(const Replay *replay)
{
    return &replay->options;
}

MatchCounts replay_counts(const Replay *replay)
{
    return matcher_counts(replay->matcher);
}
