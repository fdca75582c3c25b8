#include "engine/record/sampling/collector.h"

#include "engine/base/files.h"
#include "engine/base/units.h"

#define SCHEDULING_INTERVAL_NS (8 * NS_PER_MS)

enum {
    STAGES = 20
};

void collector_set_period(Collector *collector, uint64_t time_ns, uint64_t period_ns)
{
    collector->period_ns = period_ns;
    sample_write_period(collector->spaces.writer, time_ns, period_ns << collector->stage);
}

/* Samples show when a thread was off the CPU, and this tells how much of that was not sleep. */
static void note_scheduling(Collector *collector, SampledThread *thread, uint32_t pid)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns - thread->asked_ns < SCHEDULING_INTERVAL_NS)
        return;
    char *path = string_format("/proc/%u/task/%u/schedstat", pid, thread->tid);
    Text sums = {0};
    if (file_read(path, 256, &sums, NULL) && sums.length) {
        char *rest;
        uint64_t run_ns = strtoull(sums.data, &rest, 10), queued_ns = strtoull(rest, NULL, 10);
        if (thread->asked_ns || !collector->came_late)
            sample_write_scheduling(collector->spaces.writer, thread->number,
                                    subtract_or_zero(run_ns, thread->run_ns),
                                    subtract_or_zero(queued_ns, thread->queued_ns));
        thread->run_ns = run_ns;
        thread->queued_ns = queued_ns;
    }
    thread->asked_ns = now_ns;
    text_free(&sums);
    free(path);
}

/* The registers are then still the old program's, and the new one is at most partly mapped. */
static bool is_during_exec(Spaces *spaces, Space *space, const SampledThread *thread,
                           const RawSample *sample)
{
    if (!space->program)
        return space->start_ns != 0 || !spaces_look_again(spaces, space, sample->tid);
    uint64_t pc = sample->registers[REGISTER_PC];
    CodePlace place;
    return thread->last_stack.count == 0 && !spaces_locate(spaces, space, pc, &place) &&
           !(spaces_look_again(spaces, space, sample->tid) &&
             spaces_locate(spaces, space, pc, &place));
}

void collector_take(Collector *collector, const RawSample *sample)
{
    Spaces *spaces = &collector->spaces;
    SampledThread *thread = spaces_thread(spaces, sample->tid);
    if (collector->stage == STAGES || thread->turn++ % (1U << collector->stage))
        return;
    Space *space = spaces_process(spaces, sample->pid);
    if (is_during_exec(spaces, space, thread, sample))
        return;
    uint32_t number = spaces_write_thread(spaces, space, thread);
    sample_write(spaces->writer, number, sample->time_ns,
                 unwind_sample(spaces, space, thread, sample),
                 sample->weight_ns << collector->stage);
    collector->stored_samples++;
    note_scheduling(collector, thread, sample->pid);
    if (sample_writer_size(spaces->writer) / (collector->stage + 1) >
        collector->byte_limit / (STAGES + 1)) {
        collector->stage++;
        collector_set_period(collector, sample->time_ns, collector->period_ns);
    }
}
