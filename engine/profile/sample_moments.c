/* Notes which call was open when each sample was taken, as the steps go by. */
#include "engine/profile/sums.h"

size_t model_steps_before_sample(Model *model, ThreadSums *thread, const StepBatch *batch,
                                 size_t from)
{
    const SampleSeries *series = thread->series;
    while (series && thread->nodes_at_samples.count < series->samples.count) {
        uint64_t time =
            subtract_or_zero(series->samples.items[thread->nodes_at_samples.count].clock_ns,
                             replay_samples(model->replay)->origin_ns);
        if (time > batch->steps[batch->count - 1].time)
            break;
        if (time > batch->steps[from].time) {
            size_t low = from, high = batch->count - 1;
            while (high - low > 1) {
                size_t middle = low + (high - low) / 2;
                *(batch->steps[middle].time < time ? &low : &high) = middle;
            }
            return high;
        }
        /* A live reader may get a sample after the steps around it. */
        bool is_late = from == 0 && time < thread->stats.last_ns;
        ARRAY_PUSH(&thread->nodes_at_samples,
                   is_late ? NO_ID : ARRAY_LAST(&thread->placed)->target.ids.node);
    }
    return batch->count;
}

void model_add_sampled_threads(Model *model)
{
    const Samples *samples = replay_samples(model->replay);
    if (!samples || samples->are_trace)
        return;
    ARRAY_EACH(series, &samples->series)
        if (series->made_thread && replay_has_thread(model->replay, series->thread))
            model_thread(model, series->thread);
}
