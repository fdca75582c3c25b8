#include "engine/calls/window.h"

#include "engine/calls/step_buffer.h"

typedef enum {
    BEFORE,
    INSIDE,
    AFTER
} Position;

typedef struct {
    Position position;
    ARRAY(CallStep) open;
    size_t clipped_depth; /* the open calls below it began before the range */
} ThreadWindow;

struct Window {
    uint64_t from_ns, to_ns;
    ARRAY(ThreadWindow) threads;
    StepBuffer out;
};

Window *window_create(uint64_t from_ns, uint64_t to_ns, CallSink next)
{
    Window *window = NEW(Window);
    window->from_ns = from_ns;
    window->to_ns = to_ns;
    window->out.next = next;
    return window;
}

void window_free(Window *window)
{
    if (!window)
        return;
    ARRAY_EACH(thread, &window->threads)
        ARRAY_FREE(&thread->open);
    ARRAY_FREE(&window->threads);
    ARRAY_FREE(&window->out.marks);
    free(window);
}

static void enter_range(Window *window, ThreadWindow *thread)
{
    ARRAY_EACH(call, &thread->open)
        step_buffer_add(&window->out, STEP_BEGIN, window->from_ns, call->id,
                        call->flags | STEP_CLIPPED);
    thread->clipped_depth = thread->open.count;
    thread->position = INSIDE;
}

static void leave_range(Window *window, ThreadWindow *thread)
{
    for (size_t i = thread->open.count; i-- > 0;)
        step_buffer_add(&window->out, STEP_END, window->to_ns, thread->open.items[i].id,
                        STEP_CLIPPED);
    thread->position = AFTER;
}

static void pass_mark(Window *window, const ThreadWindow *thread, uint64_t time, Mark mark)
{
    uint64_t clipped_time = MIN(MAX(time, window->from_ns), window->to_ns);
    bool passes = time == clipped_time;
    if (mark.kind == MARK_BLOCKED || mark.kind == MARK_PREEMPTED) {
        uint64_t start = MAX(time - MIN(mark.amount, time), window->from_ns);
        passes = start < clipped_time;
        mark.amount = clipped_time - start;
    } else if (mark.kind == MARK_COUNTERS || mark.kind == MARK_ZONE_VALUE) {
        passes &= thread->open.count > thread->clipped_depth; /* they describe the whole call */
    } else if (mark.kind == MARK_PLOT_STYLE) {
        passes = true;
    } else if (mark.kind == MARK_RAN_BEFORE) {
        passes = false; /* those stretches may lie outside */
    }
    if (passes)
        step_buffer_add_mark(&window->out, clipped_time, &mark);
}

static void track_stack(ThreadWindow *thread, const CallStep *step)
{
    if (step->kind == STEP_BEGIN) {
        ARRAY_PUSH(&thread->open, *step);
    } else if (step->kind == STEP_END) {
        thread->open.count--;
        thread->clipped_depth = MIN(thread->clipped_depth, thread->open.count);
    }
}

static void clip_steps(void *context, const StepBatch *batch)
{
    Window *window = context;
    ARRAY_EXTEND(&window->threads, (size_t)batch->thread + 1);
    ThreadWindow *thread = &window->threads.items[batch->thread];
    window->out.thread = batch->thread;
    for (size_t i = 0; i < batch->count && thread->position != AFTER; i++) {
        const CallStep *step = &batch->steps[i];
        if (thread->position == BEFORE && step->time >= window->from_ns)
            enter_range(window, thread);
        if (step->kind == STEP_MARK)
            pass_mark(window, thread, step->time, batch->marks[step->id]);
        if (step->time > window->to_ns)
            leave_range(window, thread);
        if (thread->position == INSIDE && step->kind != STEP_MARK)
            step_buffer_add(&window->out, step->kind, step->time, step->id, step->flags);
        track_stack(thread, step);
    }
    step_buffer_flush(&window->out);
}

CallSink window_sink(Window *window)
{
    return (CallSink){window, clip_steps, NULL};
}
