/* Samples where the kernel refuses perf_event_open: a timer on each thread's CPU clock, whose
 * handler copies the registers and the stack for `callsight run` to unwind.
 *
 * The program must not notice. The kernel sends the signal only on the way back to user mode, so it
 * interrupts no system call; `run` asks for the timer only on kernels that do so. The signal is the
 * one that glibc keeps for cancelling threads, which a program can neither block, catch nor wait
 * for. The handler has a stack of its own, as a coroutine's may have no room. */
#ifndef CALLSIGHT_FEATURES_SAMPLING_TIMER_H
#define CALLSIGHT_FEATURES_SAMPLING_TIMER_H

#include "../../core/observer.h"
#include "../../core/settings.h"
#include "../../os/maps.h"

#include <sys/shm.h>

#if defined(__GLIBC__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))

#define SAMPLING (&PROCESS->sampling)
/* The program's own handlers may come to run on it too. */
#define SAMPLE_STACK_SIZE MEGABYTE
#define SAMPLE_SMALLEST_STACK (64 * KILOBYTE)
#define SAMPLE_DEEPEST_STACK (64 * MEGABYTE)
#define SAMPLE_PAGE (4 * KILOBYTE)

enum {
    SAMPLE_SIGNAL = 32,
    /* The timer fires at the scheduler's next tick, and says how many of these have passed. */
    SAMPLE_INTERVAL_NS = 50000,
    SAMPLE_STACK_SHARE = 256, /* one part in so many of the address space that is left */
    DOZES_BEFORE_UNMAPPING = 2000,
    KERNEL_HAS_RESTORER = 0x04000000
};

#if defined(__x86_64__)

/* Unwinders know a signal frame by these very bytes. */
void callsight_signal_return(void) __attribute__((visibility("hidden")));
__asm__(PUSH_CODE_SECTION
        ".weak callsight_signal_return\n.hidden callsight_signal_return\nnop\n"
        "callsight_signal_return:\n.byte 0x48, 0xc7, 0xc0, 15, 0, 0, 0\nsyscall\n.popsection\n");

enum {
    SAMPLE_SP = 7
};

HOT void sample_copy_registers(const mcontext_t *machine, uint64_t *registers)
{
    static const unsigned char order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    size_t i;
    for (i = 0; i < COUNT_OF(order); i++)
        registers[i] = (uint64_t)machine->gregs[order[i]];
}

/* The instruction leaves its own end in rcx. */
HOT bool sample_follows_system_call(const mcontext_t *machine)
{
    return machine->gregs[REG_RCX] == machine->gregs[REG_RIP];
}

#else

enum {
    SAMPLE_SP = 31
};

HOT void sample_copy_registers(const mcontext_t *machine, volatile uint64_t *registers)
{
    size_t i;
    for (i = 0; i < COUNT_OF(machine->regs); i++)
        registers[i] = machine->regs[i];
    registers[SAMPLE_SP] = machine->sp;
    registers[SAMPLE_SP + 1] = machine->pc;
}

HOT bool sample_follows_system_call(const mcontext_t *machine)
{
    const uint32_t svc = 0xd4000001;
    return machine->pc % SAMPLE_PAGE != 0 && ((const uint32_t *)machine->pc)[-1] == svc;
}

#endif

/* The kernel reads the mask before it refuses the operation. */
INTERNAL bool page_is_readable(uintptr_t page)
{
    return syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_SIZE) != 0 && errno == EINVAL;
}

/* How far up from `sp` it is safe to read. Of a coroutine's stack, only this page is known. */
INTERNAL uintptr_t sample_stack_end(struct thread *thread, uintptr_t sp)
{
    struct thread_sampling *own = &thread->sampling;
    uintptr_t high = thread->own.high, page_end = sp - sp % SAMPLE_PAGE + SAMPLE_PAGE;
    if (sp >= high || high - sp > SAMPLE_DEEPEST_STACK)
        return page_end;
    if (!own->readable_from)
        own->readable_from = high - high % SAMPLE_PAGE;
    while (sp < own->readable_from && !own->knows_stack_end) {
        if (page_is_readable(own->readable_from - SAMPLE_PAGE))
            own->readable_from -= SAMPLE_PAGE;
        else
            own->knows_stack_end = true;
    }
    return sp >= own->readable_from ? high : page_end;
}

/* TRACE_SAMPLE_SLOTS if all are in use. */
INTERNAL size_t sample_claim_slot(struct trace_sample_box *box)
{
    size_t count = __atomic_load_n(&SAMPLING->slot_count, __ATOMIC_SEQ_CST), i;
    for (i = 0; i < count; i++)
        if (__sync_bool_compare_and_swap(&box->states[i], TRACE_SLOT_FREE, TRACE_SLOT_CLAIMED))
            return i;
    return TRACE_SAMPLE_SLOTS;
}

/* Calls no memcpy, which a sanitizer or the program may have replaced. */
OUT_OF_LINE __attribute__((no_sanitize_address)) void
sample_copy_words(volatile uint64_t *to, const volatile uint64_t *from, size_t count)
{
    while (count-- > 0)
        *to++ = *from++;
}

INTERNAL void sample_take(struct trace_sample_box *box, struct thread *thread,
                          const mcontext_t *machine, uint64_t weight_ns)
{
    size_t index = sample_claim_slot(box), i;
    struct trace_sample_slot *slot = &box->slots[index];
    uintptr_t sp, size;
    if (index == TRACE_SAMPLE_SLOTS) {
        __sync_fetch_and_add(&box->lost_ns, weight_ns);
        return;
    }
    slot->time_ns = clock_ns(CLOCK_MONOTONIC);
    slot->weight_ns = weight_ns;
    slot->pid = thread->sampling.pid;
    slot->tid = thread->tid;
    slot->maps_pid = SAMPLING->maps_pid;
    for (i = 0; i < sizeof slot->name; i++)
        ((volatile char *)slot->name)[i] = thread->name[i];
    sample_copy_registers(machine, slot->registers);
    sp = slot->registers[SAMPLE_SP];
    size = sample_stack_end(thread, sp) - sp;
    slot->size = (uint32_t)(size < TRACE_SAMPLE_BYTES ? size - size % WORD : TRACE_SAMPLE_BYTES);
    sample_copy_words(slot->bytes, (const uint64_t *)sp, slot->size / WORD);
    PUBLISH(box->states[index], TRACE_SLOT_STACK);
}

INTERNAL void on_sample_signal(int number, siginfo_t *info, void *context)
{
    ucontext_t *interrupted = context;
    int saved_errno = errno;
    if (info->si_code != SI_TIMER) {
        signals_restore((const struct kernel_sigset *)&interrupted->uc_sigmask);
        if (SAMPLING->libc_handler)
            SAMPLING->libc_handler(number, info, context);
    } else {
        struct trace_sample_box *box;
        __sync_fetch_and_add(&callsight_copy.unforked->sample_takers, 1);
        box = __atomic_load_n(&SAMPLING->box, __ATOMIC_SEQ_CST);
        if (box &&
            (!box->only_system_calls || sample_follows_system_call(&interrupted->uc_mcontext))) {
            uintptr_t was_guarded = local_get(LOCAL_IS_GUARDED);
            local_set(LOCAL_IS_GUARDED, true); /* the program may have its own clock_gettime */
            sample_take(box, info->si_value.sival_ptr, &interrupted->uc_mcontext,
                        ((uint64_t)info->si_overrun + 1) * SAMPLE_INTERVAL_NS);
            local_set(LOCAL_IS_GUARDED, was_guarded);
        }
        __sync_fetch_and_sub(&callsight_copy.unforked->sample_takers, 1);
    }
    errno = saved_errno;
}

/* glibc sets its own handler at the first pthread_cancel. That one ignores our timers, so only
 * samples are lost until this is called again. Needs the lock. */
INTERNAL void sampling_take_signal(void)
{
    struct kernel_action now;
    if (!SAMPLING->box ||
        syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &now, KERNEL_SIGSET_SIZE) != 0 ||
        now.handler == SAMPLING->action.handler)
        return;
    if (now.flags & SA_SIGINFO)
        SAMPLING->libc_handler = now.handler;
    syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &SAMPLING->action, NULL, KERNEL_SIGSET_SIZE);
}

/* Needs the lock. */
INTERNAL void sampling_note_want_of_memory(void)
{
    if (!IMAGE->lacks_samples)
        notice_add(TRACE_NOTICE_TEXT, 0,
                   "some threads were not sampled, to leave the program its memory, so their CPU "
                   "time may read as blocked; raise `ulimit -v` or `-d`");
    IMAGE->lacks_samples = true;
}

/* False if there is no memory for one. */
INTERNAL bool sampling_give_stack(struct thread_sampling *own)
{
    size_t size = address_space_to_spare(SAMPLE_STACK_SIZE, SAMPLE_STACK_SHARE);
    stack_t stack;
    if (own->signal_stack || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return true;
    stack.ss_size = own->signal_stack_size =
        size > SAMPLE_SMALLEST_STACK ? size : SAMPLE_SMALLEST_STACK;
    stack.ss_sp = own->signal_stack = address_space_is_scarce() ? NULL : memory_map(stack.ss_size);
    stack.ss_flags = 0;
    if (stack.ss_sp)
        sigaltstack(&stack, NULL);
    return stack.ss_sp != NULL;
}

/* A fork child has its parent's stack, but no timer. Needs the lock. */
INTERNAL void sampling_begin_thread(struct thread *thread)
{
    static const struct itimerspec often = {{0, SAMPLE_INTERVAL_NS}, {0, SAMPLE_INTERVAL_NS}};
    struct thread_sampling *own = &thread->sampling;
    struct sigevent event;
    if (!SAMPLING->box || !may_call(SYS_rt_sigreturn) || (own->has_timer && own->pid == IMAGE->pid))
        return;
    sampling_take_signal();
    if (!sampling_give_stack(own)) {
        sampling_note_want_of_memory();
        return;
    }
    memset(&event, 0, sizeof event);
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SAMPLE_SIGNAL;
    event.sigev_value.sival_ptr = thread;
    event._sigev_un._tid = (pid_t)thread->tid;
    own->pid = IMAGE->pid;
    own->has_timer = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &own->timer) == 0;
    if (own->has_timer)
        syscall(SYS_timer_settime, own->timer, 0, &often, NULL);
}

INTERNAL void sampling_stop_thread(struct thread *thread)
{
    struct thread_sampling *own = &thread->sampling;
    if (own->has_timer && own->pid == IMAGE->pid)
        syscall(SYS_timer_delete, own->timer);
    own->has_timer = false;
}

INTERNAL void sampling_free_thread(struct thread *thread)
{
    sampling_stop_thread(thread);
    if (thread->sampling.signal_stack)
        munmap(thread->sampling.signal_stack, thread->sampling.signal_stack_size);
}

INTERNAL void sampling_stop_threads(void)
{
    struct thread *thread;
    for (thread = IMAGE->threads; thread; thread = thread->next)
        sampling_stop_thread(thread);
}

/* A seccomp filter may kill the program for returning from the handler. Needs the lock. */
INTERNAL __attribute__((unused)) void sampling_before_filter(const struct call_filter *filter)
{
    if (!filter_allows(filter, SYS_rt_sigreturn, NULL))
        sampling_stop_threads();
}

/* A process may be gone before `run` could read its maps. */
INTERNAL void sampling_send_maps(struct trace_sample_box *box)
{
    size_t index = sample_claim_slot(box);
    struct trace_sample_slot *slot = &box->slots[index];
    struct maps maps;
    struct text text;
    const char *line;
    if (index == TRACE_SAMPLE_SLOTS)
        return;
    slot->time_ns = IMAGE->fact->start.ns;
    slot->pid = SAMPLING->maps_pid = IMAGE->pid;
    text = text_in((char *)slot->bytes, TRACE_SAMPLE_BYTES);
    maps_open(&maps);
    while ((line = maps_next_line(&maps)) != NULL) {
        if (strstr(line, "xp ")) {
            text_add(&text, line);
            text_add(&text, "\n");
        }
    }
    maps_close(&maps);
    slot->size = (uint32_t)strlen((char *)slot->bytes);
    PUBLISH(box->states[index], TRACE_SLOT_MAPS);
}

INTERNAL size_t sample_box_size(size_t slot_count)
{
    return store_whole_pages(TRACE_SAMPLE_BOX_SIZE(slot_count));
}

/* Unmaps the box from `start` on, once no handler can be writing there. Needs the lock. */
INTERNAL void sampling_cut_box(struct trace_sample_box *box, size_t start, size_t slots_left)
{
    size_t end = sample_box_size(SAMPLING->slot_count);
    int dozes;
    __atomic_store_n(&SAMPLING->slot_count, slots_left, __ATOMIC_SEQ_CST);
    for (dozes = 0; dozes < DOZES_BEFORE_UNMAPPING; dozes++) {
        if (!__atomic_load_n(&callsight_copy.unforked->sample_takers, __ATOMIC_SEQ_CST)) {
            munmap((char *)box + start, end - start);
            return;
        }
        doze();
    }
}

/* Slots are claimed from the first on, so a process can do without the last. Needs the lock. */
INTERNAL void sampling_fit_box(void)
{
    size_t count = TRACE_SAMPLE_SLOTS_UNDER(ADDRESS_SPACE->limit);
    if (SAMPLING->box && ADDRESS_SPACE->limit && count < SAMPLING->slot_count)
        sampling_cut_box(SAMPLING->box, sample_box_size(count), count);
}

/* For a copy that is never unloaded, since the handler is its code. Needs the lock. */
INTERNAL void sampling_begin(uint64_t segment)
{
    struct trace_sample_box *box;
    struct shmid_ds status;
    if (SAMPLING->box || !IMAGE->fact || syscall(SYS_shmctl, segment, IPC_STAT, &status) != 0 ||
        status.shm_segsz > sizeof *box || status.shm_segsz < TRACE_SAMPLE_BOX_SIZE(1))
        return;
    box = (void *)syscall(SYS_shmat, segment, NULL, 0);
    if (box == (void *)-1) {
        if (errno == ENOMEM)
            sampling_note_want_of_memory();
        return;
    }
    address_space_add(status.shm_segsz);
    if (box->magic != TRACE_SAMPLE_BOX_MAGIC) {
        munmap(box, status.shm_segsz);
        return;
    }
    SAMPLING->action.handler = on_sample_signal;
    SAMPLING->action.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    SAMPLING->action.mask = ~0UL;
#if defined(__x86_64__)
    SAMPLING->action.flags |= KERNEL_HAS_RESTORER;
    SAMPLING->action.restorer = callsight_signal_return;
#endif
    SAMPLING->slot_count = (status.shm_segsz - TRACE_SAMPLE_BOX_SIZE(0)) / sizeof box->slots[0];
    PUBLISH(SAMPLING->box, box);
    sampling_fit_box();
    sampling_send_maps(box);
}

INTERNAL void sampling_begin_process(void)
{
    const char *text = setting("TRACE_SAMPLES");
    uint64_t segment;
    if (text && text_read_number(&text, 10, &segment))
        sampling_begin(segment);
}

/* When a viewer leaves. Needs the lock. */
INTERNAL void sampling_end(void)
{
    struct trace_sample_box *box = SAMPLING->box;
    sampling_stop_threads();
    __atomic_store_n(&SAMPLING->box, NULL, __ATOMIC_SEQ_CST);
    if (box)
        sampling_cut_box(box, 0, 0);
}

static const struct observer sampling_observer = {.begin_thread = sampling_begin_thread,
                                                  .free_thread = sampling_free_thread};

#else

#define sampling_begin(segment) ((void)(segment))
#define sampling_end() ((void)0)
#define sampling_fit_box() ((void)0)
#define sampling_begin_process() ((void)0)
#define sampling_begin_thread(thread) ((void)(thread))
#define sampling_before_filter(filter) ((void)(filter))
#define sampling_stop_threads() ((void)0)
#define sampling_take_signal() ((void)0)
static const struct observer sampling_observer = {0};

#endif

#endif
