/* This copy's start and end, and what libc tells it of threads, fork and exit. The runtime never
 * shuts down: destructors run late, and a crash gives no warning. */
#ifndef CALLSIGHT_CORE_LIFETIME_H
#define CALLSIGHT_CORE_LIFETIME_H

#include "../features/arguments/bodies.h"
#include "../features/recorder/demand.h"
#include "early.h"

/* pthread_atfork would need the __dso_handle of the start files, which a library may lack. */
extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *owner);
extern void __cxa_finalize(void *owner);

#ifdef CALLSIGHT_LIBRARY
#define COPY_IS_NEVER_UNLOADED true
#else
#define COPY_IS_NEVER_UNLOADED false
#endif

/* For kernels and emulators that do not wipe the memory. */
INTERNAL void on_fork_in_child(void)
{
    struct unforked *unforked = callsight_copy.unforked;
    /* An earlier handler may have made a call, and so begun the child's trace. */
    if (IMAGE->pid != (uint32_t)getpid()) {
        if (this_thread)
            this_thread->detour |= DETOUR_FORKED;
        cell_clear(this_thread);
        unforked->gate = GATE_FORKED;
        unforked->lock = LOCK_FREE;
        unforked->lock_owner = 0;
    }
    if (callsight_copy.is_listening)
        demand_follow_fork();
}

INTERNAL void on_process_exit(int status, void *unused)
{
    struct thread *thread;
    struct guard guard;
    (void)unused;
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED || !IMAGE->fact)
        return;
    guard_enter(&guard);
    if (this_thread && (thread = thread_acquire()) != NULL) {
        thread_catch_up(thread);
        thread_release(thread);
    }
    snapshot_await_turn(); /* another thread may be saving one */
    snapshot_end_turn();
    lock();
    if (IMAGE->fact) {
        IMAGE->fact->status = status & 0xFF;
        IMAGE->fact->end_time = clock_now();
        PUBLISH(IMAGE->fact->ending, TRACE_ENDING_EXIT);
        process_note_end();
    }
    unlock();
    guard_leave(&guard);
}

/* Tells the other copies that this one's library has come back, or is going. Needs the lock. */
INTERNAL void copy_set_library_closed(bool closed)
{
    struct module *module;
    struct loaded own;
    if (copy_is_in_program() || !loader_find((uintptr_t)&__ehdr_start, &own) ||
        (module = module_find(&own)) == NULL)
        return;
    if (closed)
        module_set_closed(module, true);
    else
        module_open(module);
}

INTERNAL bool copy_join(void)
{
    struct process *process = copies_find_process();
    if (process) {
        callsight_copy.process = process;
        callsight_copy.unforked = process->unforked;
    } else if (!process_create()) {
        return false;
    }
    hooks_choose();
    hooks_choose_probing();
    lock();
    if (!locals_join()) {
        stderr_say("calls are not recorded: the process has no pthread keys left");
        unlock();
        return false;
    }
    PUBLISH(callsight_copy.state, COPY_ON);
    if (!process && is_recording())
        calibrate();
    copy_set_library_closed(false);
    if (SETTINGS->on_demand)
        demand_listen();
    unlock();
    return true;
}

INTERNAL bool tracing_is_enabled(void)
{
    static const char complaint[] =
        "callsight: TRACE_ENABLE is not 1, 0 or demand; tracing is off\n";
    bool enabled = setting_is("TRACE_ENABLE", "1") || setting_is("TRACE_ENABLE", "demand");
    if (!enabled && setting("TRACE_ENABLE") && !setting_is("TRACE_ENABLE", "0") &&
        copy_is_in_program())
        file_write(STDERR_FILENO, complaint, sizeof complaint - 1);
    return enabled;
}

INTERNAL void copy_begin_recording(void)
{
    struct thread *thread;
#ifndef __GLIBC__
    pthread_atfork(NULL, NULL, on_fork_in_child);
#else
    __register_atfork(NULL, NULL, on_fork_in_child, &callsight_copy);
    if (COPY_IS_NEVER_UNLOADED || copy_is_in_program())
        on_exit(on_process_exit, NULL);
#endif
    if (COPY_IS_NEVER_UNLOADED || copy_is_in_program()) {
        lock();
        sampling_begin_process();
        if (this_thread)
            sampling_begin_thread(this_thread);
        unlock();
    }
    if (copies_differ && is_recording())
        doubt_note(DOUBT_OTHER_VERSION);
    if (early_count > 0 && (thread = thread_acquire()) != NULL) {
        if (!thread->busy)
            early_replay(thread);
        thread_release(thread);
    }
}

OUT_OF_LINE void copy_start(void)
{
    struct guard guard;
    if (callsight_copy.is_listening) {
        demand_answer();
        return;
    }
    if (!__sync_bool_compare_and_swap(&callsight_copy.state, COPY_UNSTARTED, COPY_STARTING))
        return;
    guard_enter(&guard);
    if (tracing_is_enabled() && copy_join())
        copy_begin_recording();
    else
        PUBLISH(callsight_copy.state, COPY_OFF);
    guard_leave(&guard);
}

/* With tracing off, a program should not make even one more system call. */
INTERNAL void copy_construct(void)
{
    if (setting("TRACE_ENABLE"))
        copy_start();
    else
        PUBLISH(callsight_copy.state, COPY_OFF);
}

/* Runs at exit, and at dlclose if this copy is in a library. */
INTERNAL void copy_destruct(void)
{
    struct guard guard;
    if (!callsight_copy.unforked)
        return;
    guard_enter(&guard);
    lock();
    copy_is_ending = true;
    if (PROCESS->key_owner == &callsight_copy && !copy_is_in_program()) {
        pthread_key_delete(PROCESS->key);
        PROCESS->key_owner = NULL;
    }
    copy_set_library_closed(true);
    if (is_recording()) {
        if (IMAGE->fact->ending == TRACE_ENDING_EXIT)
            IMAGE->fact->end_time = clock_now();
        else
            process_note_end();
    }
    unlock();
    if (!copy_is_in_program())
        __cxa_finalize(&callsight_copy); /* forgets the fork handler */
    guard_leave(&guard);
}

/* Before every constructor and after every destructor that a program may declare. */
#ifndef CALLSIGHT_PRELOAD
static void (*const copy_constructor)(void)
    __attribute__((used, section(".init_array.00000"))) = copy_construct;
#endif
static void (*const copy_destructor)(void)
    __attribute__((used, section(".fini_array.00000"))) = copy_destruct;

#endif
