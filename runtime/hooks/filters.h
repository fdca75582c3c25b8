/* Sees the seccomp filters that the program installs, with CALLSIGHT_WRAP_SYSTEM and --wrap in the
 * link for the three functions below. Each filter is copied for os/sandbox.h before it takes hold,
 * which is also the last chance to set aside what it may put out of reach. */
#ifndef CALLSIGHT_HOOKS_FILTERS_H
#define CALLSIGHT_HOOKS_FILTERS_H

#include "../core/process.h"
#include "../features/sampling/timer.h"

#ifdef CALLSIGHT_WRAP_SYSTEM

#include <stdarg.h>

/* Address space only, until it is used. */
#define SANDBOX_MEMORY (WORD == 8 ? 512 * MEGABYTE : 64 * MEGABYTE)

enum {
    PRCTL_STRICT = 1,
    PRCTL_FILTER = 2,
    SECCOMP_CALL_STRICT = 0,
    SECCOMP_CALL_FILTER = 1,
    DOZES_BEFORE_FILTER = 1000
};

/* The kernel's struct sock_fprog. */
struct filter_program {
    unsigned short length;
    const struct filter_step *steps;
};

extern int __real_prctl(int option, ...);
extern int __real_seccomp_load(void *context) __attribute__((weak));
extern int seccomp_export_bpf(void *context, int fd) __attribute__((weak));

/* Needs the lock. */
INTERNAL void sandbox_set_memory_aside(void)
{
    struct sandbox *sandbox = &PROCESS->sandbox;
    size_t size = address_space_to_spare(SANDBOX_MEMORY, 2);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return;
    sandbox->memory = memory;
    PUBLISH(sandbox->memory_size, size);
}

/* A filter may be meant for all threads, and one of them may be about to make a call. */
INTERNAL void sandbox_await_other_threads(void)
{
    bool is_busy = IMAGE->thread_count > 1;
    int dozes;
    for (dozes = 0; is_busy && dozes < DOZES_BEFORE_FILTER; dozes++) {
        const long brief[2] = {0, 100000};
        lock();
        is_busy = threads_are_guarded(IMAGE->threads);
        unlock();
        if (PROCESS->sandbox.filters->older == NULL) /* so none has taken hold yet */
            unchecked_syscall(SYS_ppoll, NULL, 0L, brief, NULL, 0L);
    }
}

/* Needs a guard. */
INTERNAL void sandbox_add(struct call_filter *filter)
{
    const long usual[6] = {0, MEMORY_ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                           -1};
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED && !SETTINGS->on_demand)
        process_follow_fork();
    lock();
    sampling_before_filter(filter);
    if (!PROCESS->sandbox.memory && !filter_allows(filter, CALL_MMAP, usual))
        sandbox_set_memory_aside();
    if (!filter_allows(filter, SYS_mremap, NULL) || !filter_allows(filter, SYS_munmap, NULL))
        annex_map_whole();
    if (!filter_allows_files(filter))
        store_stock_up();
    filter->older = PROCESS->sandbox.filters;
    PUBLISH(PROCESS->sandbox.filters, filter);
    unlock();
    sandbox_await_other_threads();
}

/* libseccomp writes its filter to a descriptor only. One that stays empty forbids everything. */
INTERNAL void filter_export(struct call_filter *filter, void *context)
{
    long fd = may_use_files() ? syscall(SYS_memfd_create, "callsight-filter", 1) : -1, size = 0;
    if (fd < 0)
        return;
    if (seccomp_export_bpf && seccomp_export_bpf(context, (int)fd) == 0 &&
        lseek((int)fd, 0, SEEK_SET) == 0)
        size = syscall(SYS_read, fd, filter->steps, sizeof filter->steps);
    filter->length = size > 0 ? (uint32_t)((size_t)size / sizeof *filter->steps) : 0;
    file_close((int)fd);
}

/* Needs a guard. `how` is the notice's value. */
INTERNAL void stop_before_clock_is_forbidden(uint64_t how)
{
    lock();
    capture_stop(TRACE_NOTICE_CLOCK_FORBIDDEN, how);
    sampling_stop_threads();
    clock_freeze();
    threads_detour(DETOUR_PAUSED);
    __sync_bool_compare_and_swap(&callsight_copy.state, COPY_ON, COPY_OFF);
    unlock();
}

/* The kernel's own fast clock reads the cycle counter too, so there is none to fall back on. */
INTERNAL void note_cycle_counter_mode(long mode)
{
    struct guard guard;
    if ((int)mode != PR_TSC_SIGSEGV || !LOAD(callsight_copy.unforked) || is_own_call(this_thread))
        return;
    guard_enter(&guard);
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED && !SETTINGS->on_demand)
        process_follow_fork();
    stop_before_clock_is_forbidden(1);
    guard_leave(&guard);
}

/* Takes `program`, or else libseccomp's `context`. With neither it is strict mode, which forbids
 * even reading the clock. Returns the copy, or NULL. */
INTERNAL struct call_filter *filter_note(const struct filter_program *program, void *context)
{
    struct call_filter *filter;
    struct guard guard;
    if (!LOAD(callsight_copy.unforked) || is_own_call(this_thread))
        return NULL;
    guard_enter(&guard);
    filter = mmap_beyond_share(NULL, sizeof *filter, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (filter == MAP_FAILED)
        filter = NULL;
    if (filter && program && program->steps && program->length <= COUNT_OF(filter->steps)) {
        filter->length = program->length;
        memcpy(filter->steps, program->steps, program->length * sizeof *program->steps);
    } else if (filter && context) {
        filter_export(filter, context);
    }
    if (filter)
        sandbox_add(filter);
    if (!program && !context)
        stop_before_clock_is_forbidden(0);
    guard_leave(&guard);
    return filter;
}

/* `how` is prctl's. Programs pass no filter to ask what the kernel can do. */
INTERNAL struct call_filter *filter_note_mode(long how, long program)
{
    if (how == PRCTL_FILTER && program)
        return filter_note((const struct filter_program *)program, NULL);
    return how == PRCTL_STRICT ? filter_note(NULL, NULL) : NULL;
}

INTERNAL long filter_settle(struct call_filter *filter, long result)
{
    if (filter && result < 0)
        filter->is_void = true;
    return result;
}

WRAPPER int __wrap_prctl(int option, ...)
{
    struct call_filter *filter;
    long word[4];
    va_list list;
    size_t i;
    va_start(list, option);
    for (i = 0; i < COUNT_OF(word); i++)
        word[i] = va_arg(list, long);
    va_end(list);
    if (option == PR_SET_TSC)
        note_cycle_counter_mode(word[0]);
    filter = option == PR_SET_SECCOMP ? filter_note_mode((int)word[0], word[1]) : NULL;
    return (int)filter_settle(filter, __real_prctl(option, word[0], word[1], word[2], word[3]));
}

OUT_OF_LINE long syscall_that_may_filter(long number, long a, long b, long c, long d, long e)
{
    struct call_filter *filter = NULL;
    if (number == SYS_prctl && (int)a == PR_SET_SECCOMP)
        filter = filter_note_mode((int)b, c);
    else if (number == SYS_prctl && (int)a == PR_SET_TSC)
        note_cycle_counter_mode(b);
    else if (number == SYS_seccomp && (int)a == SECCOMP_CALL_FILTER)
        filter = filter_note_mode(PRCTL_FILTER, c);
    else if (number == SYS_seccomp && (int)a == SECCOMP_CALL_STRICT && !(int)b && !c)
        filter = filter_note_mode(PRCTL_STRICT, 0);
    return filter_settle(filter, __real_syscall(number, a, b, c, d, e));
}

WRAPPER long __wrap_syscall(long number, ...)
{
    long word[6];
    va_list list;
    size_t i;
    va_start(list, number);
    for (i = 0; i < COUNT_OF(word); i++)
        word[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_prctl || number == SYS_seccomp)
        return syscall_that_may_filter(number, word[0], word[1], word[2], word[3], word[4]);
    return __real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

WRAPPER int __wrap_seccomp_load(void *context)
{
    struct call_filter *filter = context ? filter_note(NULL, context) : NULL;
    return (int)filter_settle(filter, __real_seccomp_load(context));
}

#endif

#endif
