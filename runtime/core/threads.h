/* A thread's state from its first hook until it is gone. Destructors may make calls after any
 * notice of a thread's end, so it is a later thread that clears up after it. */
#ifndef CALLSIGHT_CORE_THREADS_H
#define CALLSIGHT_CORE_THREADS_H

#include "observers.h"
#include "sites.h"

/* Needs no guard: the call cannot fail, and touches no vector register. */
INTERNAL bool thread_was_renamed(const struct thread *thread)
{
    volatile char name[THREAD_NAME_SIZE];
    size_t i;
    name[0] = '\0';
    if (!may_call_with(SYS_prctl, PR_GET_NAME, (long)name, 0, 0, 0, 0))
        return false;
    syscall(SYS_prctl, PR_GET_NAME, name, 0, 0, 0);
    for (i = 0; name[i] == thread->name[i]; i++)
        if (!name[i])
            return false;
    return true;
}

INTERNAL void thread_read_name(struct thread *thread)
{
    char name[GIVEN_NAME_SIZE];
    syscall(SYS_prctl, PR_GET_NAME, thread->name, 0, 0, 0);
    thread_shown_name(thread, name);
    thread->muted = !filter_takes_thread(name);
    /* A thread that has left the filter keeps the name under which it was recorded. */
    if (thread->fact && !thread->muted)
        memcpy(thread->fact->name, name, sizeof name);
}

/* The same for another thread, which may be running. Needs the lock. */
INTERNAL void thread_fetch_name(const struct thread *thread)
{
    char path[48], name[THREAD_NAME_SIZE + 1] = "";
    struct text text = text_in(path, sizeof path);
    size_t length;
    text_add(&text, "/proc/self/task/");
    text_add_number(&text, thread->tid);
    text_add(&text, "/comm");
    length = file_read_start(path, name, THREAD_NAME_SIZE);
    if (length == 0 || thread->given_name[0])
        return;
    name[length - 1] = '\0';
    if (filter_takes_thread(name))
        memcpy(thread->fact->name, name, THREAD_NAME_SIZE);
}

/* A killed process has no last word, so this is done now and then. Takes the lock. */
INTERNAL void thread_check_up(struct thread *thread, uint64_t time)
{
    const struct trace_process *fact = IMAGE->fact;
    thread_read_name(thread);
    thread->checkup_time = clock_next_checkup(thread->start_time, time);
    if (thread->totals)
        totals_flush(thread->totals);
    lock();
    if (time >= clock_next_checkup(fact->start.ticks, fact->latest[fact->latest_index].ticks))
        clock_renew_anchor();
    sampling_take_signal();
    unlock();
}

INTERNAL void thread_link(struct thread *thread)
{
    thread->previous = NULL;
    thread->next = IMAGE->threads;
    if (thread->next)
        thread->next->previous = thread;
    IMAGE->threads = thread;
    IMAGE->live_thread_count++;
}

INTERNAL void thread_unlink(struct thread *thread, struct thread **list)
{
    *(thread->previous ? &thread->previous->next : list) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
}

INTERNAL void thread_free(struct thread *thread)
{
    if (thread->totals)
        lane_end_segment(&thread->lane);
    if (thread->totals && thread->totals->open->depth == 0)
        totals_close(thread->totals);
    else if (thread->chunk && !events_are_discarded(thread))
        sink()->close(thread);
    observers_free_thread(thread);
    stacks_free(thread);
    thread_unlink(thread, &IMAGE->threads);
    IMAGE->live_thread_count--;
    memory_give(thread, sizeof *thread);
}

/* Needs the lock. */
INTERNAL void threads_reap(void)
{
    struct thread **link = &IMAGE->ended_threads;
    while (*link) {
        struct thread *thread = *link;
        if (syscall(SYS_tgkill, IMAGE->pid, thread->tid, 0) == 0 || errno != ESRCH) {
            link = &thread->next_ended;
            continue;
        }
        *link = thread->next_ended;
        thread_free(thread);
    }
}

/* Sets all that does not carry over a fork. Needs the lock. */
INTERNAL void thread_begin(struct thread *thread)
{
    const struct settings *settings = SETTINGS;
    bool careful = settings->threads || settings->only || settings->max_events ||
                   settings->clock != TRACE_CLOCK_CYCLES;
    thread->detour = DETOUR_CLOSED | (careful ? DETOUR_CAREFUL : 0);
    thread->tid = current_tid();
    thread->self = pthread_self();
    thread->totals = NULL;
    thread->chunk = thread->pending = NULL;
    thread->waits.holds = NULL;
    thread->fact = NULL;
    observers_begin_thread(thread);
    thread->sequence = 0;
    thread->written = thread->written_at_restart = 0;
    memset(&thread->lane, 0, sizeof thread->lane);
    thread->start_time = clock_now();
    thread->checkup_time = clock_next_checkup(thread->start_time, thread->start_time);
    thread_read_name(thread);
    thread_link(thread);
}

/* The calling thread's state, if another copy of the runtime has made it. Needs the lock. */
INTERNAL struct thread *thread_find(void)
{
    uint32_t tid = current_tid();
    bool made_the_fork = tid == IMAGE->pid && PROCESS->parent_threads;
    struct thread *thread;
    for (thread = IMAGE->threads; thread; thread = thread->next)
        if ((thread->tid == tid || ((thread->detour & DETOUR_CLONED) && !thread->ended)) &&
            thread->self == pthread_self())
            return thread;
    for (thread = made_the_fork ? PROCESS->parent_threads : NULL; thread; thread = thread->next)
        if (thread->self == pthread_self() && !thread->ended)
            return thread;
    return NULL;
}

/* Needs the lock. */
INTERNAL struct thread *thread_create(void)
{
    struct thread *thread;
    threads_reap();
    thread = memory_need(NULL, 0, sizeof *thread);
    if (!thread || !stack_init(&thread->own))
        return NULL;
    thread_begin(thread);
    own_stack_guess(thread);
    stack_make_current(thread, &thread->own);
    stack_settle(thread);
    return thread;
}

/* Takes the lock. */
INTERNAL struct thread *thread_attach(void)
{
    if (!this_thread) {
        struct thread *thread;
        lock();
        thread = thread_find();
        local_set(LOCAL_THREAD, (uintptr_t)(thread ? thread : thread_create()));
        unlock();
    }
    return this_thread;
}

INTERNAL void thread_inherit_stack(struct thread *thread, struct stack *stack, size_t depth)
{
    observed_switch(thread, stack, thread->start_time);
    while (depth-- > 0) {
        struct frame *frame = thread->top + 1;
        struct site *site;
        lock();
        site = frame->flags & FRAME_ZONE ? label_site(frame->site) : site_intern(frame->site);
        frame->flags &= ~(uint32_t)FRAME_HAS_VALUE;
        unlock();
        if (!site)
            return;
        frame->site = site;
        record_inherit(thread, thread->start_time);
    }
}

/* Hides a stack's frames, to be inherited one by one. */
INTERNAL void stack_rewind(struct stack *stack)
{
    stack->frames->earlier = (uint64_t)(stack->top - stack->frames);
    stack->top = stack->frames;
}

/* The thread that called fork goes on in the child's trace, with its open frames. */
INTERNAL void thread_continue_in_child(struct thread *thread)
{
    struct stack *current = thread->stack;
    size_t i;
    lock();
    thread_unlink(thread, &PROCESS->parent_threads);
    thread_begin(thread);
    unlock();
    current->top = thread->top;
    stack_rewind(&thread->own);
    for (i = 0; i < thread->coroutine_count; i++)
        stack_rewind(thread->coroutines[i]);
    thread->top = current->top;
    thread_inherit_stack(thread, &thread->own, (size_t)thread->own.frames->earlier);
    for (i = 0; i < thread->coroutine_count; i++)
        thread_inherit_stack(thread, thread->coroutines[i],
                             (size_t)thread->coroutines[i]->frames->earlier);
    observed_switch(thread, current, thread->start_time);
}

/* Ends all frames of a coroutine that will never run again, and forgets it. */
INTERNAL void thread_discard_stack(struct thread *thread, struct stack *stack, uint64_t time)
{
    struct stack *current = thread->stack == stack ? &thread->own : thread->stack;
    if (stack_top(thread, stack) != stack->frames) {
        observed_switch(thread, stack, time);
        observed_abandon(thread, stack->frames, time);
    }
    observed_switch(thread, current, time);
    coroutine_remove(thread, stack);
}

/* pthread_exit and cancellation leave frames open. */
INTERNAL void thread_end(struct thread *thread)
{
    uint64_t time = clock_now();
    while (thread->coroutine_count > 0)
        thread_discard_stack(thread, thread->coroutines[thread->coroutine_count - 1], time);
    observed_abandon(thread, thread->own.frames, time);
    stack_settle(thread);
    observers_end_thread(thread);
    thread_check_up(thread, time);
    if (thread->fact)
        thread->fact->end_time = time;
    if (thread->ended)
        return;
    lock();
    thread->ended = true;
    thread->next_ended = IMAGE->ended_threads;
    IMAGE->ended_threads = thread;
    unlock();
}

#endif
