/* How events become calls. Each thread has a stack of the sites that it has entered. An enter
 * pushes one and gives a BEGIN; an exit pops one and gives an END. The runtime has already decided
 * which calls a jump or an exception left, and says so with ABANDON, so nothing is guessed here.
 * Only the Python tool's formats lack that: their exits name a function, and the calls above its
 * innermost call are taken to be abandoned.
 *
 * A coroutine has a stack of its own, which lies on top of the thread's while it runs. On a switch,
 * all of its calls get an END flagged SUSPENDED, and when it runs again a BEGIN flagged RESUMED. So
 * the sinks see one well-nested stack a thread, and know nothing of coroutines. The time of a
 * call's earlier stretches comes as a mark just before its last END.
 *
 * match_plain takes runs of ordinary enters and exits, and match_any takes everything else. */
#include "engine/calls/matcher.h"

#include "engine/calls/step_buffer.h"

/* A call on a coroutine's stack, which runs in stretches. */
typedef struct {
    SiteId site;
    uint32_t flags; /* STEP_INHERITED or 0 */
    uint64_t running_since, ran_before;
    bool was_suspended;
} CoroutineCall;

typedef ARRAY(CoroutineCall) Coroutine;

typedef struct {
    ARRAY(SiteId) own_stack;
    ARRAY(Coroutine) coroutines;
    IdMap coroutine_of_stack;
    Coroutine *running; /* NULL while the thread's own stack runs */
    uint64_t hidden;    /* open calls beyond the depth limit */
    uint64_t last_ns;
} ThreadCalls;

struct Matcher {
    const Catalog *catalog;
    ARRAY(ThreadCalls) threads;
    MatchCounts counts;
    StepBuffer out;
};

/* How far down an exit is matched to its function, so that damage cannot make it quadratic. */
enum {
    LONGEST_FRUITLESS_SEARCH = 1 << 12
};

Matcher *matcher_create(const Catalog *catalog, CallSink next)
{
    Matcher *matcher = NEW(Matcher);
    matcher->catalog = catalog;
    matcher->out.next = next;
    return matcher;
}

static void forget_coroutines(ThreadCalls *calls)
{
    ARRAY_EACH(coroutine, &calls->coroutines)
        ARRAY_FREE(coroutine);
    ARRAY_FREE(&calls->coroutines);
    id_map_free(&calls->coroutine_of_stack);
    calls->running = NULL;
}

void matcher_free(Matcher *matcher)
{
    if (!matcher)
        return;
    ARRAY_EACH(calls, &matcher->threads) {
        forget_coroutines(calls);
        ARRAY_FREE(&calls->own_stack);
    }
    ARRAY_FREE(&matcher->threads);
    ARRAY_FREE(&matcher->out.marks);
    free(matcher);
}

static size_t running_depth(const ThreadCalls *calls)
{
    return calls->running ? calls->running->count : calls->own_stack.count;
}

static void begin_call(Matcher *matcher, ThreadCalls *calls, uint64_t time, SiteId site,
                       unsigned flags)
{
    size_t depth = calls->own_stack.count + (calls->running ? calls->running->count : 0);
    if (calls->hidden || depth >= MAX_CALL_DEPTH) {
        calls->hidden++;
        matcher->counts.too_deep++;
        return;
    }
    if (calls->running)
        ARRAY_PUSH(calls->running, (CoroutineCall){site, flags, time, 0, false});
    else
        ARRAY_PUSH(&calls->own_stack, site);
    step_buffer_add(&matcher->out, STEP_BEGIN, time, site, flags);
}

/* False if the running stack is empty. */
static bool end_call(Matcher *matcher, ThreadCalls *calls, uint64_t time, unsigned flags)
{
    if (calls->hidden) {
        calls->hidden--;
        return true;
    }
    if (running_depth(calls) == 0)
        return false;
    SiteId site;
    if (calls->running) {
        const CoroutineCall *call = &calls->running->items[--calls->running->count];
        if (call->was_suspended)
            step_buffer_add_mark(&matcher->out, time,
                                 &(Mark){.kind = MARK_RAN_BEFORE, .amount = call->ran_before});
        site = call->site;
    } else {
        site = calls->own_stack.items[--calls->own_stack.count];
    }
    step_buffer_add(&matcher->out, STEP_END, time, site, flags);
    return true;
}

static void end_calls(Matcher *matcher, ThreadCalls *calls, uint64_t time, uint64_t count,
                      unsigned flags)
{
    while (count-- > 0 && end_call(matcher, calls, time, flags))
        continue;
}

static void end_function(Matcher *matcher, ThreadCalls *calls, const TraceEvent *event)
{
    FunctionId function = catalog_site(matcher->catalog, event->id)->function;
    size_t depth = running_depth(calls);
    bool is_suspect = matcher->counts.unmatched_exits > 64;
    size_t reach = is_suspect ? MIN(depth, (size_t)LONGEST_FRUITLESS_SEARCH) : depth;
    for (size_t above = 0; above < reach; above++) {
        size_t at = depth - 1 - above;
        SiteId site = calls->running ? calls->running->items[at].site : calls->own_stack.items[at];
        if (calls->hidden || catalog_site(matcher->catalog, site)->function == function) {
            end_calls(matcher, calls, event->time, above, STEP_UNFINISHED);
            end_call(matcher, calls, event->time, 0);
            return;
        }
    }
    matcher->counts.unmatched_exits++;
}

static void suspend_running(Matcher *matcher, ThreadCalls *calls, uint64_t time)
{
    Coroutine *coroutine = calls->running;
    calls->running = NULL;
    calls->hidden = 0;
    for (size_t i = coroutine ? coroutine->count : 0; i-- > 0;) {
        CoroutineCall *call = &coroutine->items[i];
        call->ran_before += time - call->running_since;
        call->was_suspended = true;
        step_buffer_add(&matcher->out, STEP_END, time, call->site, STEP_SUSPENDED);
    }
}

static void resume(Matcher *matcher, ThreadCalls *calls, Coroutine *coroutine, uint64_t time)
{
    calls->running = coroutine;
    ARRAY_EACH(call, coroutine) {
        call->running_since = time;
        step_buffer_add(&matcher->out, STEP_BEGIN, time, call->site, STEP_RESUMED | call->flags);
    }
}

static void switch_stack(Matcher *matcher, ThreadCalls *calls, const TraceEvent *event)
{
    suspend_running(matcher, calls, event->time);
    if (event->id == 0)
        return;
    uint32_t index = id_map_get(&calls->coroutine_of_stack, event->id);
    if (index == NO_ID) {
        index = (uint32_t)calls->coroutines.count;
        ARRAY_EXTEND(&calls->coroutines, index + 1);
        id_map_put(&calls->coroutine_of_stack, event->id, index);
    }
    resume(matcher, calls, &calls->coroutines.items[index], event->time);
}

static void cross_gap(Matcher *matcher, ThreadCalls *calls, uint64_t time)
{
    end_calls(matcher, calls, time, UINT64_MAX, STEP_CLIPPED);
    forget_coroutines(calls);
    end_calls(matcher, calls, time, UINT64_MAX, STEP_CLIPPED);
}

static void match_any(Matcher *matcher, ThreadCalls *calls, const TraceEvent *event,
                      const Mark *marks)
{
    switch ((EventKind)event->kind) {
    case EVENT_ENTER:
        begin_call(matcher, calls, event->time, event->id, 0);
        break;
    case EVENT_INHERIT:
        begin_call(matcher, calls, event->time, event->id, STEP_INHERITED);
        break;
    case EVENT_EXIT:
        matcher->counts.unmatched_exits += !end_call(matcher, calls, event->time, 0);
        break;
    case EVENT_EXIT_FUNCTION:
        end_function(matcher, calls, event);
        break;
    case EVENT_ABANDON:
        end_calls(matcher, calls, event->time, event->id, STEP_UNFINISHED);
        break;
    case EVENT_SWITCH:
        switch_stack(matcher, calls, event);
        break;
    case EVENT_GAP:
        cross_gap(matcher, calls, event->time);
        break;
    case EVENT_MARK:
        step_buffer_add_mark(&matcher->out, event->time, &marks[event->id]);
        break;
    }
}

/* Nearly all events are plain enters and exits on the thread's own stack. This takes them with no
 * branch on which of the two it is, and returns how many it took. */
static size_t match_plain(StepBuffer *out, ThreadCalls *calls, const TraceEvent *events,
                          size_t count)
{
    enum {
        STACK_HEADROOM = 256
    };
    size_t depth = calls->own_stack.count;
    if (calls->running || calls->hidden || depth + STACK_HEADROOM > MAX_CALL_DEPTH)
        return 0;
    SiteId *stack = ARRAY_RESERVE(&calls->own_stack, depth + STACK_HEADROOM + 1);
    size_t deepest = depth + STACK_HEADROOM;
    CallStep *steps = out->steps + out->count;
    count = MIN(count, MAX_BATCH_EVENTS - out->count);

    size_t taken = 0;
    for (; taken < count; taken++) {
        uint32_t is_exit = events[taken].kind;
        size_t slot = depth - is_exit;
        if (is_exit > EVENT_EXIT || slot >= deepest)
            break;
        stack[slot + is_exit] = events[taken].id; /* an exit's lands above the top, unused */
        steps[taken] = (CallStep){events[taken].time, stack[slot], (uint16_t)is_exit, 0};
        depth = slot + 1 - is_exit;
    }
    calls->own_stack.count = depth;
    out->count += taken;
    if (out->count == MAX_BATCH_EVENTS)
        step_buffer_flush(out);
    return taken;
}

static ThreadCalls *select_thread(Matcher *matcher, ThreadId thread)
{
    ARRAY_EXTEND(&matcher->threads, (size_t)thread + 1);
    matcher->out.thread = thread;
    return &matcher->threads.items[thread];
}

void matcher_feed(Matcher *matcher, const EventBatch *batch)
{
    ThreadCalls *calls = select_thread(matcher, batch->thread);
    for (size_t at = 0; at < batch->count;) {
        if (batch->events[at].kind <= EVENT_EXIT)
            at += match_plain(&matcher->out, calls, batch->events + at, batch->count - at);
        if (at < batch->count)
            match_any(matcher, calls, &batch->events[at++], batch->marks);
    }
    if (batch->count)
        calls->last_ns = batch->events[batch->count - 1].time;
    step_buffer_flush(&matcher->out);
}

void matcher_end_thread(Matcher *matcher, ThreadId thread, uint64_t end_ns)
{
    ThreadCalls *calls = select_thread(matcher, thread);
    uint64_t time = MAX(end_ns, calls->last_ns);
    if (calls->running)
        end_calls(matcher, calls, time, UINT64_MAX, STEP_UNFINISHED | STEP_STILL_OPEN);
    ARRAY_EACH(coroutine, &calls->coroutines) {
        resume(matcher, calls, coroutine, time);
        end_calls(matcher, calls, time, UINT64_MAX, STEP_UNFINISHED);
    }
    forget_coroutines(calls);
    end_calls(matcher, calls, time, UINT64_MAX, STEP_UNFINISHED | STEP_STILL_OPEN);
    step_buffer_flush(&matcher->out);
}

MatchCounts matcher_counts(const Matcher *matcher)
{
    return matcher->counts;
}
