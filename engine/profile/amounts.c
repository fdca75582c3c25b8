/* Adds what marks told of a call to the sums of its function, its call site, its path and its
 * thread. */
#include "engine/profile/sums.h"

void model_add_amounts(Model *model, ThreadSums *thread, SumTarget target, const CallNotes *notes,
                       int sign)
{
    MarkedSums *function = &model_rare(model, target.ids.function)->marked;
    ARRAY_EXTEND(&model->link_amounts, (size_t)target.ids.link + 1);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        uint64_t self = (uint64_t)sign * notes->self.of[measure];
        if (target.is_outer_link)
            model->link_amounts.items[target.ids.link].of[measure] +=
                (uint64_t)sign * notes->incl.of[measure];
        /* Only the functions that the user chose to count have counters. */
        if (target.is_outer_call && (measure < MEASURE_COUNTER || notes->has_counters))
            function->incl.of[measure] += (uint64_t)sign * notes->incl.of[measure];
        if (!self)
            continue;
        function->self.of[measure] += self;
        thread->stats.amounts.of[measure] += self;
        ARRAY_EXTEND(&model->path_amounts[measure], (size_t)target.ids.node + 1);
        model->path_amounts[measure].items[target.ids.node] += self;
    }
}

void model_add_notes(Model *model, ThreadSums *thread, SumTarget target, const CallNotes *notes,
                     uint64_t duration_ns, bool is_finished)
{
    model_add_amounts(model, thread, target, notes, +1);
    RareSums *rare = model_rare(model, target.ids.function);
    MarkedSums *function = &rare->marked;
    value_sample_add(&rare->values, notes, duration_ns, is_finished);
    function->counter_calls += notes->has_counters;
    if (is_finished && duration_ns > function->slowest_ns) {
        function->slowest_ns = duration_ns;
        function->in_slowest = notes->incl;
    }
    if (notes->has_value) {
        function->value_count++;
        function->value_sum += notes->value;
        function->valued_ns += duration_ns;
    }
}
