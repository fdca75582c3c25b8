/* Recording on demand. The word that every hook tests first is mapped onto the control segment, so
 * a waiting program costs what an untraced one does, and a viewer wakes it with one store. Each
 * viewer gets a new process image, as a fork child does. */
#ifndef CALLSIGHT_FEATURES_RECORDER_DEMAND_H
#define CALLSIGHT_FEATURES_RECORDER_DEMAND_H

#include "../../core/calibrate.h"

#include <sys/shm.h>

_Static_assert((int)TRACE_CONTROL_RING == (int)COPY_UNSTARTED, "a viewer rings for copy_start");

/* Needs the lock. */
INTERNAL void demand_create_control(void)
{
    struct demand *demand = &PROCESS->demand;
    struct trace_control *control;
    if (demand->control)
        shmdt(demand->control);
    demand->control = NULL;
    demand->segment = shmget(IPC_PRIVATE, sizeof *control, 0600);
    if (demand->segment < 0)
        return;
    control = shmat(demand->segment, NULL, 0);
    shmctl(demand->segment, IPC_RMID, NULL);
    if ((intptr_t)control == -1)
        return;
    control->bell = COPY_OFF;
    control->pid = IMAGE->pid;
    control->mode = SETTINGS->mode;
    PUBLISH(control->magic, TRACE_CONTROL_MAGIC);
    demand->control = control;
}

/* Puts this copy's state in the segment of this process, or turns the copy off. Needs the lock. */
INTERNAL void demand_listen(void)
{
    struct demand *demand = &PROCESS->demand;
    void *page = &callsight_copy;
    if (!demand->control || demand->control->pid != IMAGE->pid)
        demand_create_control();
    callsight_copy.is_listening = true;
    if (demand->control && shmat(demand->segment, page, SHM_REMAP) == page)
        return;
    /* In a fork child, the page is still the parent's. */
    if (mmap(page, getauxval(AT_PAGESZ), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page)
        PUBLISH(callsight_copy.state, COPY_OFF);
    callsight_copy.is_listening = false;
    stderr_say(
        "nothing can attach: TRACE_ENABLE=demand needs System V shared memory (see ipcs -l)");
}

/* A fork child waits for a viewer of its own. */
INTERNAL void demand_begin_in_child(void *unused)
{
    struct thread *thread;
    (void)unused;
    process_follow_fork();
    lock();
    for (thread = PROCESS->parent_threads; thread; thread = thread->next)
        thread->guarded = false;
    governor_start_over();
    demand_listen();
    unlock();
}

INTERNAL void demand_follow_fork(void)
{
    guard_run(demand_begin_in_child, NULL);
}

/* A thread that was preempted in a hook may still write there, so the addresses stay valid. */
INTERNAL void demand_release_extents(void)
{
    struct extent *extent;
    while ((extent = PROCESS->demand.old_extents) != NULL) {
        (void)mmap(extent->start, extent->size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
        PROCESS->demand.old_extents = extent->next;
        memory_give(extent, sizeof *extent);
    }
}

/* Those that live wait, like the threads of a parent, for their first event in a new image. */
INTERNAL void demand_set_threads_aside(void)
{
    struct thread *thread;
    while ((thread = IMAGE->threads) != NULL) {
        if (syscall(SYS_tgkill, IMAGE->pid, thread->tid, 0) != 0 && errno == ESRCH) {
            thread->chunk = NULL;
            thread->totals = NULL;
            thread_free(thread);
            continue;
        }
        __atomic_fetch_or(&thread->detour, DETOUR_FORKED, __ATOMIC_SEQ_CST);
        thread_unlink(thread, &IMAGE->threads);
        thread->previous = NULL;
        thread->next = PROCESS->parent_threads;
        if (thread->next)
            thread->next->previous = thread;
        PROCESS->parent_threads = thread;
    }
}

/* False while another thread is still at work on the trace. Needs the lock. */
INTERNAL bool demand_end(void)
{
    struct memory memory;
    uint32_t pid = IMAGE->pid;
    PUBLISH(callsight_copy.unforked->gate, GATE_WAITING);
    threads_detour(DETOUR_PAUSED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (threads_are_guarded(IMAGE->threads) || threads_are_guarded(PROCESS->parent_threads))
        return false;
    if (IMAGE->fact && IMAGE->fact->ending == TRACE_ENDING_UNKNOWN) {
        IMAGE->fact->end_time = clock_now();
        process_note_end();
        PUBLISH(IMAGE->fact->ending, TRACE_ENDING_DETACHED);
    }
    governor_start_over();
    sampling_end();
    demand_set_threads_aside();
    PROCESS->demand.old_extents = IMAGE->store.extents;
    /* A hook also reads its totals, so those stay until the next viewer. */
    if (!keeps_totals() && !IMAGE->timeline_has_ended)
        demand_release_extents();
    memory = IMAGE->memory;
    image_forget();
    IMAGE->memory = memory;
    IMAGE->pid = pid;
    PUBLISH(callsight_copy.unforked->gate, GATE_WAITING);
    PROCESS->demand.request = 0;
    PUBLISH(PROCESS->demand.control->is_tracing, false);
    return true;
}

/* Needs the lock. */
INTERNAL void demand_begin(uint32_t request)
{
    struct trace_control *control = PROCESS->demand.control;
    demand_release_extents();
    memcpy(SETTINGS->directory, control->directory, sizeof control->directory);
    SETTINGS->directory[sizeof control->directory] = '\0';
    PROCESS->demand.request = request;
    errno = 0;
    governor_take_request(control);
    image_begin(0);
    control->failure = IMAGE->fact ? 0 : errno ? (uint32_t)errno : ENOSPC;
    if (IMAGE->fact)
        notice_add(TRACE_NOTICE_TEXT, 0,
                   "calls that were open at the attach are unknown: they have no rows, and what "
                   "they call is at the top of the tree");
    if (IMAGE->fact && !PROCESS->ticks_per_ms)
        calibrate();
    if (control->sample_box && copy_is_in_program())
        sampling_begin(control->sample_box - 1);
    control->is_tracing = true;
    PUBLISH(control->answer, request);
}

/* Returns the state for the hooks. Needs the lock. */
INTERNAL enum copy_state demand_update(void)
{
    struct demand *demand = &PROCESS->demand;
    uint32_t wanted = demand_has_viewer() ? LOAD(demand->control->request) : 0;
    bool is_ending = demand->request != wanted || callsight_copy.unforked->gate == GATE_WAITING;
    if (demand->request && is_ending && !demand_end())
        return COPY_UNSTARTED;
    if (wanted && !demand->request)
        demand_begin(wanted);
    return gate_has_trace() ? COPY_ON : COPY_OFF;
}

/* A viewer that rings meanwhile is answered by the next hook. */
INTERNAL void demand_take_request(void *unused)
{
    (void)unused;
    if (!__sync_bool_compare_and_swap(&callsight_copy.state, COPY_UNSTARTED, COPY_STARTING))
        return;
    lock();
    __sync_bool_compare_and_swap(&callsight_copy.state, COPY_STARTING, demand_update());
    unlock();
}

/* A viewer has come or gone. */
INTERNAL void demand_answer(void)
{
    if (is_own_call(this_thread))
        return;
    if (callsight_copy.control.pid != (uint32_t)getpid())
        demand_follow_fork(); /* a child that was made without libc's fork */
    else
        guard_run(demand_take_request, NULL);
}

#endif
