/* Where an event belongs on the shadow stacks, and so which frames a jump or an exception has left
 * behind. These functions only look: follow.h acts on what they find.
 *
 * Each frame has a key, which is the address at which its return address is kept (its slot). Stacks
 * grow down, so a live caller has a higher key than its callee, and an enter at or above a frame's
 * key shows that the frame is dead. Code without hooks may go deeper than the dead frames before it
 * calls back. The keys then prove nothing, but that code has overwritten the slots, so those are
 * checked as well. An inlined call has no slot, and shares the key of its host.
 *
 * A binary hook runs with the stack pointer at the slot. A source hook is only told the return
 * address, so each site searches for its slot once and remembers the offset. */
#ifndef CALLSIGHT_STACKS_UNWIND_H
#define CALLSIGHT_STACKS_UNWIND_H

#include "stacks.h"

/* How many frames are searched for a caller, checked for life, and searched for an exit's enter. */
enum {
    CALLERS_TRIED = 256,
    FRAMES_CHECKED = 4,
    FRAMES_CHECKED_AFTER_JUMP = 1024,
    EXITS_TRIED = 64
};

/* For an enter, `frame` is its parent; for an exit, the frame that ends. Those above are dead. */
struct place {
    struct stack *stack;
    struct frame *frame;
};

INTERNAL bool place_is_top(const struct thread *thread, struct place place)
{
    return place.stack == thread->stack && place.frame == thread->top;
}

HOT bool frame_is_base(const struct frame *frame)
{
    return frame->flags & FRAME_BASE;
}

HOT bool frame_slot_is_intact(const struct frame *frame)
{
    return machine_slot_holds(frame->slot, frame->site->call);
}

HOT bool frame_is_inlined(const struct frame *frame)
{
    return !frame_is_base(frame) && frame->key == frame[-1].key &&
           !(frame->flags & FRAME_TAIL_CALLED);
}

/* The innermost frame that can be alive while code runs at `address`. */
INTERNAL struct frame *frame_enclosing(const struct thread *thread, struct frame *top,
                                       uintptr_t address)
{
    bool in_handler = on_signal_stack(thread, address);
    for (; !frame_is_base(top); top--) {
        bool of_handler = on_signal_stack(thread, top->key);
        if (of_handler == in_handler ? top->key >= address : in_handler)
            break;
    }
    return top;
}

/* The top of a stack, less the frames that a longjmp within it is known to have left. The event
 * itself cannot show them all: after alloca, or with arguments on the stack, it lies below them. */
INTERNAL struct frame *frame_after_jump(const struct thread *thread, const struct stack *stack,
                                        const struct event *event)
{
    struct frame *top = stack_top(thread, stack);
    uintptr_t landing = thread->jump_landing;
    const struct stack *other;
    if (!(thread->detour & DETOUR_JUMPED) || event->replayed || stack != thread->stack ||
        landing < stack->low || landing >= stack->high || event->sp > landing)
        return top;
    other = coroutine_above(thread, landing);
    if (other && other != stack && landing + STACK_REACH >= other->low)
        return top; /* it may have resumed a coroutine on a local array */
    top = frame_enclosing(thread, top, landing);
    while (top->sp == landing && frame_is_inlined(top) && !(top->flags & FRAME_ZONE))
        top--;
    return top;
}

/* The slot of a call that one of the open frames made itself. */
INTERNAL const uintptr_t *slot_under_caller(const struct event *event, const struct frame *top)
{
    int tries;
    for (tries = 0; tries < CALLERS_TRIED && !frame_is_base(top); tries++, top--) {
        const uintptr_t *slot = (const uintptr_t *)(top->sp + (uintptr_t)RETURN_SLOT_OFFSET);
        if (top->sp > event->sp && top->sp - event->sp < MEGABYTE &&
            machine_slot_holds(slot, event->call))
            return slot;
        if (top->sp > event->sp && frame_slot_is_intact(top) && tries >= FRAMES_CHECKED)
            break;
    }
    return NULL;
}

/* The nearest copy of the return address, which may be a stale one below the real slot. */
INTERNAL const uintptr_t *slot_by_search(const struct thread *thread, const struct event *event)
{
    uintptr_t room = thread->own.high - event->sp;
    const uintptr_t *slot = (const uintptr_t *)event->sp;
    const uintptr_t *end = slot + (room < 64 * MEGABYTE ? room : 64 * MEGABYTE) / WORD;
    if (RETURN_SLOT_OFFSET > 0)
        slot += RETURN_SLOT_OFFSET / (intptr_t)WORD + 1;
    for (; slot < end; slot++)
        if (machine_slot_holds(slot, event->call))
            return slot;
    return NULL;
}

/* A source hook is told the return address but not where it is kept. Each site remembers. */
INTERNAL const uintptr_t *slot_learn(const struct thread *thread, const struct event *event)
{
    struct site *site = event->site;
    const uintptr_t *slot = (const uintptr_t *)event->fp + 1;
    uint32_t found = SITE_EXACT_SLOT | SITE_FRAME_RECORD;
    if (event->fp - event->sp >= 64 * MEGABYTE || !event->fp ||
        !machine_slot_holds(slot, event->call)) {
        found = SITE_EXACT_SLOT;
        slot = slot_under_caller(event, thread->top);
    }
    if (!slot) {
        slot = slot_by_search(thread, event);
        found = slot ? 0 : SITE_NO_SLOT;
    }
    site->slot_offset = slot ? (uint32_t)((uintptr_t)slot - event->sp) : 0;
    site->flags = (site->flags & ~(uint32_t)(SITE_EXACT_SLOT | SITE_FRAME_RECORD)) | found;
    return slot;
}

/* A slot that is not known to be the real one may change while the call lives. */
HOT const uintptr_t *slot_to_watch(const struct site *site, const uintptr_t *slot)
{
    return site->flags & SITE_EXACT_SLOT ? slot : &site->call;
}

/* Sets the key and slot of an enter whose site is known. */
INTERNAL void event_find_key(const struct thread *thread, struct event *event)
{
    const struct site *site = event->site;
    const uintptr_t *slot = (const uintptr_t *)(event->sp + site->slot_offset);
    event->key = event->sp;
    event->slot = &site->call;
    if (event->replayed || site->host || (site->flags & SITE_NO_SLOT))
        return;
    if (!machine_slot_holds(slot, event->call) && (slot = slot_learn(thread, event)) == NULL)
        return;
    event->key = machine_frame_key(slot, site->flags & SITE_FRAME_RECORD);
    event->slot = slot_to_watch(site, slot);
}

/* Code without hooks may run deeper than the dead frames before it calls back. It overwrites
 * their return addresses on the way. */
INTERNAL struct frame *skip_overwritten(const struct thread *thread, struct frame *top)
{
    ptrdiff_t most = thread->detour & DETOUR_JUMPED ? FRAMES_CHECKED_AFTER_JUMP : FRAMES_CHECKED;
    struct frame *alive = top, *frame = top;
    while (alive - frame < most && !frame_is_base(frame)) {
        if (!frame_slot_is_intact(frame))
            alive = frame - 1;
        frame--;
    }
    return alive;
}

/* False if a coroutine has come back to a stack whose contents are another's. */
INTERNAL bool stack_is_intact(const struct frame *top)
{
    const struct frame *frame;
    for (frame = top; top - frame < EXITS_TRIED && !frame_is_base(frame); frame--)
        if (!frame_slot_is_intact(frame))
            return false;
    return true;
}

typedef int personality(int version, int actions, uint64_t kind, void *exception, void *context);
extern personality real__gxx_personality_v0 __asm__("__gxx_personality_v0") __attribute__((weak));

#if defined(__clang__)
#define EXCEPTIONS_SKIP_HOOKS (real__gxx_personality_v0 != NULL)
#else
#define EXCEPTIONS_SKIP_HOOKS false
#endif

/* A function that calls setjmp is never inlined, so a jump into a machine frame also leaves all
 * that was inlined there. An inlined function may well catch an exception, though. */
INTERNAL struct frame *skip_inlined_at_landing(const struct thread *thread, struct frame *landing)
{
    bool made_the_dead_call = landing[1].key + WORD + 64 >= landing->sp;
    if (made_the_dead_call && (!EXCEPTIONS_SKIP_HOOKS || (thread->detour & DETOUR_JUMPED)))
        while (frame_is_inlined(landing) && !(landing->flags & FRAME_ZONE))
            landing--;
    return landing;
}

INTERNAL struct frame *parent_of_inlined(struct frame *enclosing, struct event *event)
{
    struct site *site = event->site;
    struct frame *frame, *call = frame_under_zones(enclosing);
    if (frame_is_base(call) || call->site->call != event->call)
        return enclosing;
    event->key = enclosing->key;
    event->slot = enclosing->slot;
    for (frame = enclosing; frame->key == enclosing->key && !frame_is_base(frame); frame--) {
        if (frame->site->function != site->host)
            continue;
        while (frame < enclosing && (frame[1].flags & FRAME_ZONE))
            frame++;
        return frame;
    }
    site->host = call->site->function;
    return enclosing;
}

/* Whether an enter is the one that `top` has jumped to, and not a later call from the same place.
 */
HOT bool enter_is_tail_call_of(const struct frame *top, const struct event *event)
{
    return (top->flags & FRAME_TAIL_CALLING) && top->key == event->key &&
           (top->tail_target == event->site->entry || top->tail_target == TAIL_CALL_TO_ANY) &&
           top->site->call == event->call;
}

/* The stack is NULL if the enter is the first on a new one. */
INTERNAL struct place place_enter(struct thread *thread, struct event *event)
{
    struct place place = {NULL, NULL};
    struct frame *top;
    if (!(event->site->flags & SITE_STARTS_STACK))
        place.stack = stack_at(thread, event->key, event);
    if (!place.stack)
        return place;
    top = frame_after_jump(thread, place.stack, event);
    if (enter_is_tail_call_of(top, event)) {
        place.frame = top;
        return place;
    }
    if (event->site->host) {
        place.frame = parent_of_inlined(frame_enclosing(thread, top, event->sp), event);
        return place;
    }
    place.frame = frame_enclosing(thread, top, event->key + 1);
    if (!event->replayed)
        place.frame = skip_overwritten(thread, place.frame);
    if (place.frame != stack_top(thread, place.stack))
        place.frame = skip_inlined_at_landing(thread, place.frame);
    return place;
}

/* A compiler may jump to the exit hook after it has taken the frame down. */
HOT bool exit_is_tail_call(const struct event *event)
{
    return event->hook == event->call;
}

INTERNAL bool frame_is_of_exit(const struct frame *frame, const struct event *event)
{
    return frame->site->function == event->function && frame->site->call == event->call &&
           !(exit_is_tail_call(event) && frame_is_inlined(frame));
}

/* With `strict`, the exit must come from within the machine frame as it was on entry; otherwise it
 * may be below, after an alloca or in a part of the function that the compiler split off. */
INTERNAL struct frame *frame_of_exit(const struct thread *thread, struct frame *top,
                                     const struct event *event, bool strict)
{
    struct frame *alive = frame_enclosing(thread, top, event->key), *frame = alive;
    if (event->binary) {
        while (frame_is_inlined(frame))
            frame--;
        return frame->key == event->key && !frame_is_base(frame) ? frame : NULL;
    }
    if (exit_is_tail_call(event) && alive != top && alive->sp > event->key &&
        frame_is_of_exit(alive + 1, event))
        return alive + 1; /* its key came from a stale slot */
    for (; alive - frame < EXITS_TRIED && !frame_is_base(frame); frame--) {
        if (strict && frame->sp > event->key)
            break;
        if (frame_is_of_exit(frame, event) ||
            (!strict && frame == alive && frame->site->function == event->function))
            return frame;
    }
    return NULL;
}

/* `callsight cc` has each of Clang's landing pads call the exit hook with no function, and with the
 * one that the pad belongs to in place of the return address. exceptions.h does the same for any
 * compiler, but cannot name the function. */
HOT bool event_is_landing(const struct event *event)
{
    return event->is_exit && !event->function;
}

/* The frame in which an exception has arrived, or NULL if its enter was never seen. */
INTERNAL struct place place_landing(struct thread *thread, const struct event *event)
{
    struct place place = {NULL, NULL};
    struct frame *alive, *frame;
    place.stack = stack_at(thread, event->sp, event);
    if (!place.stack)
        return place;
    frame = alive = frame_enclosing(thread, stack_top(thread, place.stack), event->sp);
    place.frame = event->call ? NULL : alive;
    for (; !place.frame && alive - frame < EXITS_TRIED && !frame_is_base(frame); frame--) {
        if (frame->site->function == event->call && frame->sp >= event->sp)
            place.frame = frame;
        else if (frame->sp > event->sp && !frame_is_inlined(frame))
            break;
    }
    return place;
}

/* The frame is NULL if the enter was never seen. */
INTERNAL struct place place_exit(struct thread *thread, struct event *event)
{
    struct stack *candidates[3];
    struct place place = {NULL, NULL};
    size_t i;
    event->key = !event->binary && exit_is_tail_call(event) ? event->sp - WORD : event->sp;
    candidates[0] = thread->stack;
    candidates[1] = coroutine_above(thread, event->key);
    candidates[2] = &thread->own;
    for (i = 0; i < COUNT_OF(candidates) && !place.frame; i++) {
        place.stack = candidates[i];
        if ((i == 0 && on_signal_stack(thread, event->key)) ||
            stack_may_hold(thread, place.stack, event->key, event))
            place.frame = frame_of_exit(thread, stack_top(thread, place.stack), event, true);
    }
    if (place.frame)
        return place;
    place.stack = stack_at(thread, event->key, event);
    if (!place.stack)
        place.stack = thread->stack;
    place.frame = frame_of_exit(thread, stack_top(thread, place.stack), event, false);
    return place;
}

#endif
