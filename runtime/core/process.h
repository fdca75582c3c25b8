/* Setting up the process and its trace, at the start and again in a fork child. All functions
 * need a guard. */
#ifndef CALLSIGHT_CORE_PROCESS_H
#define CALLSIGHT_CORE_PROCESS_H

#include "copies.h"
#include "threads.h"

enum {
    COMMAND_MOST = 2048
};

INTERNAL void process_read_command(void)
{
    char *command = memory_take(COMMAND_MOST);
    size_t size;
    if (!command)
        return;
    size = file_read_start("/proc/self/cmdline", command, COMMAND_MOST - 1);
    PROCESS->command = command;
    PROCESS->command_size = (uint32_t)(size > 0 && command[size - 1] ? size + 1 : size);
}

INTERNAL void image_store_command(void)
{
    struct trace_command fact = {{0, 0}, 0, 0};
    uint32_t i;
    for (i = 0; i < PROCESS->command_size; i++)
        fact.count += PROCESS->command[i] == '\0';
    fact_add(TRACE_FACT_COMMAND, &fact, sizeof fact, PROCESS->command, PROCESS->command_size);
}

/* Needs the lock. */
INTERNAL void image_note_limit(void)
{
    if (ADDRESS_SPACE->limit)
        notice_add(TRACE_NOTICE_MEMORY_LIMIT, ADDRESS_SPACE->limit, "");
}

/* Opens the trace of this process image, or stops the capture. Needs the lock. */
INTERNAL void image_begin(uint64_t forked_from)
{
    struct image *image = IMAGE;
    struct trace_process fact;
    memset(&fact, 0, sizeof fact);
    fact.start = clock_anchor();
    fact.realtime_ns = clock_ns(CLOCK_REALTIME);
    fact.pid = image->pid = (uint32_t)getpid();
    fact.parent_pid = (uint32_t)getppid();
    fact.forked_from = forked_from;
    fact.mode = SETTINGS->mode;
    fact.clock = SETTINGS->clock;
    fact.hook_ps = PROCESS->hook_ps;
    fact.latest[0] = fact.start;
    image->id = hash_bytes(fact.realtime_ns, &fact, sizeof fact) | 1;
    PROCESS->image_number++;
    if (!store_open(forked_from != 0)) {
        if (forked_from && !SETTINGS->shm_name)
            notice_fill(PROCESS->lost_child_notice, TRACE_NOTICE_LOST_CHILD, (uint64_t)errno);
        return;
    }
    image->store.facts = store_chunk(TRACE_CHUNK_FACTS, STORE_FACTS_CHUNK, 0);
    image->fact = fact_add(TRACE_FACT_PROCESS, &fact, sizeof fact, NULL, 0);
    image->stop_notice = notice_set_aside(false);
    image->wrap_notice = notice_set_aside(false);
    image->timeline_notice = notice_set_aside(false);
    PROCESS->lost_child_notice = notice_set_aside(false);
    PROCESS->escape_notice = notice_set_aside(true);
    if (annex_is_in_other_namespace())
        notice_add(TRACE_NOTICE_OTHER_PIDS, 0, "");
    image_note_limit();
    image_store_command();
    labels_store_app_info();
    module_id(PROCESS->modules);
    counters_begin_image();
    clock_renew_anchor();
    if (disk_check_floor(0))
        PUBLISH(callsight_copy.unforked->gate, PROCESS->is_paused ? GATE_PAUSED : GATE_RECORDING);
}

/* Needs the lock. */
INTERNAL void image_begin_or_wait(uint64_t forked_from)
{
    if (!SETTINGS->on_demand) {
        image_begin(forked_from);
        return;
    }
    IMAGE->pid = (uint32_t)getpid();
    PROCESS->demand.request = 0;
    PUBLISH(callsight_copy.unforked->gate, GATE_WAITING);
}

/* Needs the lock. */
INTERNAL void image_forget(void)
{
    struct unforked *unforked = callsight_copy.unforked;
    if (unforked->was_copied)
        memset(unforked->sites, 0, sizeof unforked->sites);
    unforked->was_copied = true;
    memset(IMAGE, 0, sizeof *IMAGE);
}

/* A fork child starts a trace of its own at its first event. Other threads of the parent may have
 * been anywhere, so nothing that they could change is kept. Takes the lock. */
INTERNAL void process_follow_fork(void)
{
    struct unforked *unforked = callsight_copy.unforked;
    uint64_t parent = IMAGE->id;
    struct thread *thread;
    lock();
    if (unforked->gate == GATE_FORKED) {
        for (thread = IMAGE->threads; thread; thread = thread->next) {
            thread->detour |= DETOUR_FORKED;
            meter_close(thread->meter);
            cell_clear(thread);
        }
        if (IMAGE->threads)
            PROCESS->parent_threads = IMAGE->threads;
        image_forget();
        image_begin_or_wait(parent);
    }
    unlock();
}

/* Needs the lock. */
INTERNAL void process_note_end(void)
{
    const struct thread *thread;
    for (thread = IMAGE->threads; thread; thread = thread->next)
        if (thread->fact && !thread->ended)
            thread_fetch_name(thread);
    clock_renew_anchor();
}

INTERNAL void context_note_return(void)
{
    PROCESS->context_return = (uintptr_t)__builtin_return_address(0);
}

/* Runs one coroutine, to see what the first function on a new stack returns to. */
OUT_OF_LINE void process_probe_contexts(void)
{
#ifdef __GLIBC__
    const size_t size = 2 * sizeof(ucontext_t) + STACK_SMALLEST;
    ucontext_t *volatile contexts = memory_map(size);
    volatile bool has_run = false;
    if (!contexts)
        return;
    if (getcontext(&contexts[0]) == 0 && !has_run && getcontext(&contexts[1]) == 0) {
        has_run = true;
        contexts[1].uc_stack.ss_sp = contexts + 2;
        contexts[1].uc_stack.ss_size = STACK_SMALLEST;
        contexts[1].uc_link = &contexts[0];
        makecontext(&contexts[1], context_note_return, 0);
        setcontext(&contexts[1]);
    }
    munmap(contexts, size);
#endif
}

INTERNAL void function_list_check(struct complaints *complaints, const char *name,
                                  const char **list)
{
    if (!*list || function_list_is_valid(*list))
        return;
    complain(complaints, name, "of the form MODULE:HEX,HEX;MODULE:HEX", "no such filter");
    *list = NULL;
}

/* Needs the lock. */
INTERNAL void process_begin(const struct loaded *program)
{
    struct complaints complaints;
    const char *line;
    complaints.used = 0;
    PROCESS->sandbox.began_unfiltered = sandbox_mode() == 0;
    address_space_read_limit();
    stderr_remember();
    settings_read(&complaints);
    stream_read_settings(&complaints);
    governor_read_settings(&complaints);
    function_list_check(&complaints, "TRACE_TIME", &SETTINGS->governor.always_timed);
    annex_open(SETTINGS->on_demand || SETTINGS->shm_name ? NULL : setting(TRACE_ANNEX_VARIABLE));
    function_list_check(&complaints, "TRACE_ONLY", &SETTINGS->only);
    function_list_check(&complaints, "TRACE_SKIP", &SETTINGS->skip);
    /* Addresses change with each build, so `run` passes on the names that it was given. */
    if (SETTINGS->only)
        remark_on_filter(&complaints, "only calls in or under these were recorded: TRACE_ONLY=",
                         setting("TRACE_ONLY_NAMES") ? setting("TRACE_ONLY_NAMES")
                                                     : SETTINGS->only);
    if (SETTINGS->skip)
        remark_on_filter(&complaints, "no calls in or under these were recorded: TRACE_SKIP=",
                         setting("TRACE_SKIP_NAMES") ? setting("TRACE_SKIP_NAMES")
                                                     : SETTINGS->skip);
    if (SETTINGS->mode == TRACE_MODE_RING)
        trigger_settings_read(&complaints);
    function_list_check(&complaints, "TRACE_TRIGGER", &SETTINGS->triggers.functions);
    process_read_command();
    process_probe_contexts();
    ((struct trace_chunk *)PROCESS->scratch)->size = sizeof PROCESS->scratch;
    if (!module_create(program)) {
        capture_fail(ENOMEM);
        return;
    }
    counters_read_settings(&complaints);
    probes_read(&complaints);
    image_begin_or_wait(0);
    for (line = complaints.text; IMAGE->fact && line < complaints.text + complaints.used;
         line += strlen(line) + 1)
        notice_add(TRACE_NOTICE_BAD_SETTING, 0, line);
}

INTERNAL bool process_create(void)
{
    struct process *process = copies_map_process();
    struct unforked *unforked = memory_map(sizeof *unforked);
    struct loaded program;
    if (!process || !unforked || !loader_search(0, &program))
        return false;
    madvise(unforked, sizeof *unforked, MADV_WIPEONFORK);
    unforked->was_copied = true;
    callsight_copy.process = process;
    callsight_copy.unforked = process->unforked = unforked;
    address_space_add(sizeof *process + sizeof *unforked);
    lock();
    process_begin(&program);
    PUBLISH(process->layout, PROCESS_LAYOUT);
    unlock();
    return true;
}

#endif
