#include "engine/record/sampling/collector.h"

enum {
    STAGES = 20
};

void collector_set_period(Collector *collector, uint64_t time_ns, uint64_t period_ns)
{
    collector->period_ns = period_ns;
    sample_write_period(collector->spaces.writer, time_ns, period_ns << collector->stage);
}

void collector_take(Collector *collector, const RawSample *sample)
{
    Spaces *spaces = &collector->spaces;
    SampledThread *thread = spaces_thread(spaces, sample->tid);
    if (collector->stage == STAGES || thread->turn++ % (1U << collector->stage))
        return;
    Space *space = spaces_process(spaces, sample->pid);
    /* During an exec, the registers are still the old program's, and nothing is mapped. */
    if (!space->program && !(space->start_ns == 0 && spaces_look_again(spaces, space, sample->tid)))
        return;
    uint32_t number = spaces_write_thread(spaces, space, thread);
    sample_write(spaces->writer, number, sample->time_ns,
                 unwind_sample(spaces, space, thread, sample),
                 sample->weight_ns << collector->stage);
    collector->stored_samples++;
    if (sample_writer_size(spaces->writer) / (collector->stage + 1) >
        collector->byte_limit / (STAGES + 1)) {
        collector->stage++;
        collector_set_period(collector, sample->time_ns, collector->period_ns);
    }
}
