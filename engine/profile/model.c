#include "engine/profile/sums.h"

Model *model_create(Replay *replay, Catalog *catalog, ModelOptions options)
{
    Model *model = NEW(Model);
    model->replay = replay;
    model->catalog = catalog;
    model->options = options;
    model->current = NO_ID;
    model->will_join = replay_samples(replay) && !replay_samples(replay)->are_trace;
    model->has_sampled_calls = replay_samples(replay) && !model->will_join;
    model->tallies = memory_alloc(TALLY_COUNT, sizeof *model->tallies);
    model->targets = memory_alloc(TALLY_COUNT, sizeof *model->targets);
    for (size_t i = 0; i < TALLY_COUNT; i++)
        model->tallies[i].key = NO_TALLY;
    Function beyond = {.name = "[more calls]", .kind = FUNCTION_SYNTHETIC};
    model->beyond_bounds = catalog_site(catalog, catalog_named_site(catalog, &beyond))->function;
    model_add_node(model, NO_ID, NO_ID);
    replay_add_sink(replay, (CallSink){model, model_take_steps, model_take_totals});
    return model;
}

void model_free(Model *model)
{
    if (!model)
        return;
    ARRAY_EACH(function, &model->functions) {
        histogram_free(&function->durations);
        free(function->slowest);
        value_sample_free(function->rare ? function->rare->values : NULL);
        free(function->rare);
    }
    ARRAY_EACH(thread, &model->threads) {
        ARRAY_FREE(&thread->open);
        ARRAY_FREE(&thread->placed);
        ARRAY_FREE(&thread->nodes_at_samples);
        note_stack_free(&thread->notes);
        ARRAY_FREE(&thread->stats.open_stack);
    }
    ARRAY_FREE(&model->functions);
    ARRAY_FREE(&model->links);
    ARRAY_FREE(&model->link_amounts);
    ARRAY_FREE(&model->nodes);
    ARRAY_FREE(&model->shapes);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        ARRAY_FREE(&model->path_amounts[measure]);
    ARRAY_FREE(&model->threads);
    id_map_free(&model->node_of_call);
    id_map_free(&model->link_of_site);
    id_map_free(&model->link_of_pair);
    id_map_free(&model->link_of_holder);
    wait_sums_free(&model->waits);
    free(model->tallies);
    free(model->targets);
    free(model);
}

Profile *profile_load(const ReplayOptions *options, Catalog *catalog, ModelOptions model_options,
                      const Progress *progress, Error *error)
{
    Replay *replay = replay_open(options, catalog, error);
    if (!replay)
        return NULL;
    Model *model = model_create(replay, catalog, model_options);
    Marks marks = {0};
    model->marks = &marks;
    Profile *profile = NULL;
    if (replay_advance(replay, progress, error)) {
        replay_finish(replay);
        profile = model_profile(model);
        marks_settle(&marks);
        marks_notices(&marks, &profile->info.notices);
        profile->marks = marks;
    } else {
        marks_free(&marks);
    }
    model_free(model);
    replay_close(replay);
    return profile;
}
