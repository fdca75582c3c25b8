/* The stacks that a thread runs on: its own, and one for each coroutine. Each has a shadow, which
 * is an array of the calls that are open on it.
 *
 * Nothing announces a switch of stacks, so they are told apart by address. A shadow knows the range
 * that its calls have used so far. An event in that range, or a little below its innermost call, is
 * on that stack. Where several stacks could hold an event, it belongs to the one whose innermost
 * function contains the event's return address. An event that no stack can hold begins a new one.
 * The alternate signal stack has no shadow: a handler's calls go on top of those it interrupted.
 *
 * The fast path knows none of this. It only refuses to go below `thread->floor`. */
#ifndef CALLSIGHT_STACKS_STACKS_H
#define CALLSIGHT_STACKS_STACKS_H

#include "../os/loader.h"
#include "../os/maps.h"
#include "../sinks/disk.h"

/* A call this close below a stack's innermost frame is on that stack. It allows for a signal
 * frame, and for some code without hooks. */
#define STACK_REACH (8 * KILOBYTE)
/* The same, for a direct call from a function whose frame size is unknown. */
#define STACK_DIRECT_REACH MEGABYTE
#define STACK_SMALLEST (16 * KILOBYTE)
#define STACK_LARGEST (1024 * MEGABYTE)

enum {
    STACK_FIRST_FRAMES = 20,
    FUNCTION_REACH = 16384
};

HOT struct frame *stack_top(const struct thread *thread, const struct stack *stack)
{
    return stack == thread->stack ? thread->top : stack->top;
}

/* The call in whose machine frame a zone runs; any other frame is its own answer. */
HOT struct frame *frame_under_zones(const struct frame *frame)
{
    while (frame->flags & FRAME_ZONE)
        frame--;
    return (struct frame *)frame;
}

INTERNAL void stack_place(struct stack *stack, uintptr_t low, uintptr_t high)
{
    struct frame *base = stack->frames;
    stack->low = low;
    stack->high = high;
    base->key = base->sp = high;
    base->site = &PROCESS->no_site;
    base->slot = &PROCESS->no_site.call;
    base->flags = FRAME_BASE;
}

/* Needs the lock. */
INTERNAL bool stack_init(struct stack *stack)
{
    stack->capacity = STACK_FIRST_FRAMES;
    stack->top = stack->frames = memory_need(NULL, 0, stack->capacity * sizeof(struct frame));
    return stack->frames != NULL;
}

INTERNAL void stack_make_current(struct thread *thread, struct stack *stack)
{
    if (thread->stack)
        thread->stack->top = thread->top;
    thread->stack = stack;
    thread->top = stack->top;
    thread->last_frame = stack->frames + stack->capacity - 1;
}

/* Doubles the current stack. Takes the lock. */
INTERNAL bool stack_grow(struct thread *thread)
{
    struct stack *stack = thread->stack;
    size_t size = stack->capacity * sizeof(struct frame);
    ptrdiff_t depth = thread->top - stack->frames;
    struct frame *frames;
    lock();
    frames = memory_need(stack->frames, size, 2 * size);
    unlock();
    if (!frames)
        return false;
    stack->frames = frames;
    stack->capacity *= 2;
    thread->top = frames + depth;
    stack_make_current(thread, stack);
    return true;
}

/* The index of the first coroutine whose stack ends above `address`. */
INTERNAL size_t coroutine_index(const struct thread *thread, uintptr_t address)
{
    size_t low = 0, high = thread->coroutine_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (thread->coroutines[middle]->high > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

INTERNAL struct stack *coroutine_above(const struct thread *thread, uintptr_t address)
{
    size_t index = coroutine_index(thread, address);
    return index < thread->coroutine_count ? thread->coroutines[index] : NULL;
}

/* Needs the lock. */
INTERNAL struct stack *coroutine_allocate(struct thread *thread)
{
    struct stack *stack = thread->spare_stacks;
    if (thread->coroutine_count == thread->coroutine_capacity) {
        size_t size = thread->coroutine_capacity * WORD, larger = size ? 2 * size : 8 * WORD;
        struct stack **list = memory_need(thread->coroutines, size, larger);
        if (!list)
            return NULL;
        thread->coroutines = list;
        thread->coroutine_capacity = larger / WORD;
    }
    if (stack) {
        thread->spare_stacks = stack->next_spare;
        return stack;
    }
    stack = memory_need(NULL, 0, sizeof *stack);
    if (!stack || !stack_init(stack))
        return NULL;
    stack->id = ++thread->stack_count;
    return stack;
}

/* A stack whose first frame has `key`. Takes the lock. */
INTERNAL struct stack *coroutine_add(struct thread *thread, uintptr_t key)
{
    size_t index = coroutine_index(thread, key);
    struct stack *stack;
    lock();
    stack = coroutine_allocate(thread);
    IMAGE->has_coroutines = true;
    unlock();
    if (!stack)
        return NULL;
    stack->has_moved = false;
    stack_place(stack, key, key + WORD);
    memmove(thread->coroutines + index + 1, thread->coroutines + index,
            (thread->coroutine_count++ - index) * WORD);
    thread->coroutines[index] = stack;
    return stack;
}

/* The stack must be empty, and not current. */
INTERNAL void coroutine_remove(struct thread *thread, struct stack *stack)
{
    size_t index = coroutine_index(thread, stack->high - 1);
    while (thread->coroutines[index] != stack)
        index++;
    memmove(thread->coroutines + index, thread->coroutines + index + 1,
            (--thread->coroutine_count - index) * WORD);
    stack->next_spare = thread->spare_stacks;
    thread->spare_stacks = stack;
}

/* Needs the lock. */
INTERNAL void stacks_free(struct thread *thread)
{
    while (thread->spare_stacks) {
        struct stack *stack = thread->spare_stacks;
        thread->spare_stacks = stack->next_spare;
        memory_give(stack->frames, stack->capacity * sizeof(struct frame));
        memory_give(stack, sizeof *stack);
    }
    memory_give(thread->coroutines, thread->coroutine_capacity * WORD);
    memory_give(thread->own.frames, thread->own.capacity * sizeof(struct frame));
}

/* The kernel puts AT_RANDOM above the first stack, and glibc a thread's descriptor above its. */
INTERNAL void own_stack_guess(struct thread *thread)
{
    uintptr_t high = thread->tid == IMAGE->pid ? getauxval(AT_RANDOM) : (uintptr_t)thread->self;
    stack_place(&thread->own, high - STACK_SMALLEST, high);
}

/* Asks the kernel, which is slow with many threads, and so is left until a call is far away. */
INTERNAL void own_stack_measure(struct thread *thread)
{
    struct stack *own = &thread->own;
    uintptr_t size = 8 * MEGABYTE, lowest = 0;
    struct rlimit limit;
    struct maps maps;
    thread->own_is_measured = true;
    if (getrlimit(RLIMIT_STACK, &limit) == 0)
        size = limit.rlim_cur < STACK_LARGEST ? (uintptr_t)limit.rlim_cur : STACK_LARGEST;
    maps_open(&maps);
    if (maps_seek(&maps, own->high - 1)) {
        bool grows = own->high == getauxval(AT_RANDOM);
        lowest = grows ? maps.previous_end : maps.start;
        size = grows ? size : own->high;
    }
    maps_close(&maps);
    own->low = own->high - lowest > size ? own->high - size : lowest;
}

/* The alternate signal stack if `address` is on it, else an empty range. */
INTERNAL struct range signal_stack_at(uintptr_t address)
{
    struct range range = {0, 0};
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && address - (uintptr_t)current.ss_sp < current.ss_size) {
        range.start = (uintptr_t)current.ss_sp;
        range.size = current.ss_size;
    }
    return range;
}

HOT bool on_signal_stack(const struct thread *thread, uintptr_t address)
{
    return range_holds(thread->signal_stack, address);
}

/* How far a return address lies into the function of a stack's innermost frame. Of several stacks,
 * the one with the real caller gives the least. */
INTERNAL uintptr_t caller_distance(const struct frame *top, uintptr_t call)
{
    uintptr_t distance = call - frame_under_zones(top)->site->entry_hook;
    return distance < FUNCTION_REACH ? distance : FUNCTION_REACH;
}

INTERNAL bool stack_may_hold(const struct thread *thread, const struct stack *stack,
                             uintptr_t address, const struct event *event)
{
    const struct frame *top;
    if (!stack || address >= stack->high)
        return false;
    if (address >= stack->low)
        return true;
    top = stack_top(thread, stack);
    if (top->sp < address || top->sp - address < STACK_REACH)
        return true;
    return event->site && (event->site->flags & SITE_DIRECT) &&
           top->sp - address < STACK_DIRECT_REACH &&
           caller_distance(top, event->call) < FUNCTION_REACH;
}

/* The stack that an event at `address` is on, or NULL for one that is new. There may be several
 * candidates, since a coroutine's stack can be a local array, and dead ones leave no word. */
INTERNAL struct stack *stack_at(struct thread *thread, uintptr_t address, const struct event *event)
{
    struct stack *above = coroutine_above(thread, address);
    struct stack *candidates[4], *best = NULL;
    uintptr_t least = UINTPTR_MAX;
    uintptr_t code =
        event->is_exit || !event->site || event->site->host ? event->hook : event->call;
    size_t i;
    if (on_signal_stack(thread, address))
        return thread->stack;
    candidates[0] = above && address >= above->low ? above : NULL;
    candidates[1] = thread->stack;
    candidates[2] = above;
    candidates[3] = &thread->own;
    for (i = 0; i < COUNT_OF(candidates); i++) {
        uintptr_t distance;
        if (!stack_may_hold(thread, candidates[i], address, event))
            continue;
        distance = caller_distance(stack_top(thread, candidates[i]), code);
        if (distance < least) {
            least = distance;
            best = candidates[i];
        }
    }
    return best;
}

/* Sets how low the fast path may go, after the slow path has changed the top frame. */
INTERNAL void stack_settle(struct thread *thread)
{
    struct stack *stack = thread->stack;
    size_t below = coroutine_index(thread, stack->high - 1);
    if (on_signal_stack(thread, thread->top->key)) {
        thread->floor = thread->signal_stack.start;
    } else {
        thread->signal_stack.size = 0;
        if (thread->top->sp < stack->low)
            stack->low = thread->top->sp;
        thread->floor = stack->low;
        if (below > 0 && thread->coroutines[below - 1]->high > thread->floor)
            thread->floor = thread->coroutines[below - 1]->high;
    }
    if (thread->top->flags & FRAME_SKIPPED)
        thread->floor = UINTPTR_MAX;
}

#endif
