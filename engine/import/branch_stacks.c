/* A trace may begin anywhere, so a thread's outer frames are learnt only as it returns to them.
 * Each is then spooled at the place where the known stack began, outside those found before. */
#include "engine/import/branch_stacks.h"

enum {
    LONGEST_INSTRUCTION = 15,
    SEARCHED_FRAMES = 4096 /* bounds the work of one branch */
};

typedef enum {
    MOVE_ENTER,
    MOVE_INHERIT,
    MOVE_EXIT,
    MOVE_ABANDON, /* id: how many */
    MOVE_END,
} StackMove;

typedef struct {
    uint32_t function;
    bool is_in_kernel;
    bool is_interrupt;  /* the outermost frame of one */
    uint64_t last_call; /* the address from which it called */
} OpenFrame;

typedef struct BranchThread {
    Importer *importer;
    uint32_t id;
    int64_t now;
    ARRAY(OpenFrame) frames;
    Spooled outermost; /* the move that opened the outermost frame known */
    bool is_in_gap;    /* which is open, but not among the frames */
    bool is_lost;      /* branches are missing, so the frames may be out of date */
} Thread;

static uint64_t spool_move(Thread *thread, StackMove kind, uint32_t id)
{
    return importer_spool(
        thread->importer,
        (Spooled){.thread = thread->id, .time = thread->now, .kind = kind, .id = id});
}

static void add_frame(Thread *thread, const BranchEnd *end, bool is_interrupt)
{
    ARRAY_PUSH(&thread->frames, (OpenFrame){end->function, end->is_in_kernel, is_interrupt});
    importer_count_open_calls(thread->importer, 0, 1);
}

static void abandon_down_to(Thread *thread, size_t depth)
{
    if (depth == thread->frames.count)
        return;
    spool_move(thread, MOVE_ABANDON, (uint32_t)(thread->frames.count - depth));
    importer_count_open_calls(thread->importer, thread->frames.count, depth);
    thread->frames.count = depth;
}

static void leave(Thread *thread)
{
    spool_move(thread, MOVE_EXIT, 0);
    importer_count_open_calls(thread->importer, 1, 0);
    thread->frames.count--;
}

/* Forgets the stack, and begins one of which only this frame is known. */
static void restart(Thread *thread, const BranchEnd *end, StackMove kind)
{
    abandon_down_to(thread, 0);
    thread->outermost = (Spooled){.thread = thread->id, .time = thread->now, .kind = MOVE_INHERIT};
    thread->outermost.order = spool_move(thread, kind, end->function);
    add_frame(thread, end, false);
}

static void enter(Thread *thread, const BranchEnd *end, StackMove kind, bool is_interrupt)
{
    if (thread->frames.count == IMPORT_MAX_DEPTH) {
        restart(thread, end, kind);
        return;
    }
    spool_move(thread, kind, end->function);
    add_frame(thread, end, is_interrupt);
}

static void discover_caller(Thread *thread, const BranchEnd *end)
{
    if (thread->outermost.rank == -IMPORT_MAX_DEPTH) {
        restart(thread, end, MOVE_INHERIT);
        return;
    }
    thread->outermost.rank--;
    thread->outermost.id = end->function;
    spool_add(thread->importer->spool, &thread->outermost);
    add_frame(thread, end, false);
}

static bool is_running(const Thread *thread, const BranchEnd *end)
{
    return thread->frames.count && ARRAY_LAST(&thread->frames)->function == end->function;
}

/* As after longjmp or an exception. False if the function has no open call. */
static bool unwind_to(Thread *thread, const BranchEnd *end)
{
    size_t count = thread->frames.count;
    for (size_t depth = count; depth > 0 && count - depth < SEARCHED_FRAMES; depth--) {
        if (thread->frames.items[depth - 1].function == end->function) {
            abandon_down_to(thread, depth);
            return true;
        }
    }
    return false;
}

static void come_back_to(Thread *thread, const BranchEnd *end)
{
    if (!thread->frames.count)
        discover_caller(thread, end);
    else if (!unwind_to(thread, end))
        restart(thread, end, MOVE_INHERIT);
}

static void tail_call(BranchStacks *stacks, Thread *thread, const BranchEnd *end)
{
    bool is_interrupt = ARRAY_LAST(&thread->frames)->is_interrupt;
    leave(thread);
    enter(thread, end, MOVE_ENTER, is_interrupt);
    stacks->tail_calls++;
}

static void jump(BranchStacks *stacks, Thread *thread, const BranchEnd *to)
{
    if (!is_running(thread, to) && !(to->is_inside && unwind_to(thread, to)))
        tail_call(stacks, thread, to);
}

static bool follows_last_call(const Thread *thread, const BranchEnd *to)
{
    size_t count = thread->frames.count;
    return count > 1 &&
           to->address - thread->frames.items[count - 2].last_call - 1 < LONGEST_INSTRUCTION;
}

/* A call returns to the start of a function only if it was the last instruction of the one before.
 * Otherwise that is a jump by other means: a retpoline, which has called itself first, or the end
 * of a signal handler. */
static void take_return(BranchStacks *stacks, Thread *thread, const TakenBranch *branch)
{
    if (!branch->to.is_start) {
        leave(thread);
        come_back_to(thread, &branch->to);
        return;
    }
    size_t count = thread->frames.count;
    if (follows_last_call(thread, &branch->to) ||
        (count > 1 && thread->frames.items[count - 2].function == branch->from.function))
        leave(thread);
    tail_call(stacks, thread, &branch->to);
}

static void open_gap(Thread *thread)
{
    Importer *importer = thread->importer;
    if (thread->is_in_gap)
        return;
    uint32_t name = importer_name(importer, span_of("[untraced]"));
    spool_move(thread, MOVE_ENTER, importer_function(importer, name, NO_NAME, false));
    thread->is_in_gap = true;
}

static void close_gap(Thread *thread)
{
    if (thread->is_in_gap)
        spool_move(thread, MOVE_EXIT, 0);
    thread->is_in_gap = false;
}

/* The trace goes on at `end`, and does not show how the thread got there. */
static void resume(Thread *thread, const BranchEnd *end)
{
    close_gap(thread);
    bool has_stack = thread->frames.count > 0, was_lost = thread->is_lost;
    StackMove kind = end->is_start ? MOVE_ENTER : MOVE_INHERIT;
    thread->is_lost = false;
    if (is_running(thread, end))
        return;
    if (has_stack && end->is_in_kernel && !ARRAY_LAST(&thread->frames)->is_in_kernel)
        enter(thread, end, kind, true);
    else if (has_stack && end->is_start && !was_lost)
        enter(thread, end, kind, false); /* a signal handler, or a callback of untraced code */
    else if (end->is_start || !unwind_to(thread, end))
        restart(thread, end, kind);
}

static void return_from_interrupt(Thread *thread, const BranchEnd *to)
{
    bool is_over;
    do {
        is_over = ARRAY_LAST(&thread->frames)->is_interrupt;
        leave(thread);
    } while (!is_over && thread->frames.count && ARRAY_LAST(&thread->frames)->is_in_kernel);
    if (thread->frames.count)
        resume(thread, to);
    else
        discover_caller(thread, to);
}

static void follow(BranchStacks *stacks, Thread *thread, const TakenBranch *branch)
{
    /* Code can also run on into the next symbol without a branch. */
    if (!thread->frames.count || thread->is_in_gap)
        resume(thread, &branch->from);
    else
        jump(stacks, thread, &branch->from);
    switch (branch->kind) {
    case BRANCH_CALL:
    case BRANCH_INTERRUPT:
        ARRAY_LAST(&thread->frames)->last_call = branch->from.address;
        enter(thread, &branch->to, MOVE_ENTER, branch->kind == BRANCH_INTERRUPT);
        stacks->calls++;
        break;
    case BRANCH_RETURN:
        take_return(stacks, thread, branch);
        break;
    case BRANCH_INTERRUPT_RETURN:
        return_from_interrupt(thread, &branch->to);
        break;
    case BRANCH_TRACE_END:
        open_gap(thread);
        stacks->gaps++;
        break;
    default:
        jump(stacks, thread, &branch->to);
    }
}

void branch_stacks_take(BranchStacks *stacks, const TakenBranch *branch)
{
    ARRAY_EXTEND(&stacks->threads, (size_t)branch->thread + 1);
    Thread *thread = &stacks->threads.items[branch->thread];
    thread->importer = stacks->importer;
    thread->id = branch->thread;
    /* A trace that starts again without having ended is the next snapshot. */
    bool is_break = branch->kind == BRANCH_TRACE_START && !thread->is_in_gap;
    if ((is_break || branch->kind == BRANCH_ERROR) && thread->frames.count) {
        open_gap(thread);
        thread->is_lost = true;
    }
    thread->now = MAX(thread->now, (int64_t)branch->time_ns);
    if (branch->kind == BRANCH_TRACE_START)
        resume(thread, &branch->to);
    else if (branch->kind != BRANCH_ERROR)
        follow(stacks, thread, branch);
}

static void write_steps(Importer *importer)
{
    WriterThread *track = NULL;
    uint32_t thread = NO_ID;
    for (Spooled move; importer_next_spooled(importer, &move); thread = move.thread) {
        if (!track || move.thread != thread)
            track = importer_track(importer, move.thread);
        uint64_t ns = (uint64_t)move.time;
        if (move.kind == MOVE_ENTER)
            trace_write_enter(track, ns, importer_site(importer, move.id));
        else if (move.kind == MOVE_INHERIT)
            trace_write_event(track, ns, EVENT_INHERIT, importer_site(importer, move.id));
        else if (move.kind == MOVE_EXIT)
            trace_write_exit(track, ns);
        else if (move.kind == MOVE_ABANDON)
            trace_write_event(track, ns, EVENT_ABANDON, move.id);
        else
            trace_write_end(track, ns);
    }
}

void branch_stacks_finish(BranchStacks *stacks)
{
    ARRAY_EACH(thread, &stacks->threads) {
        if (thread->frames.count) {
            close_gap(thread);
            spool_move(thread, MOVE_END, 0);
        }
        ARRAY_FREE(&thread->frames);
    }
    ARRAY_FREE(&stacks->threads);
    if (importer_open_trace(stacks->importer, MODE_BRANCHES))
        write_steps(stacks->importer);
}
