/* The sink that adds calls up into a Profile. Its memory follows the number of functions and call
 * paths, both bounded, and never the number of events. */
#ifndef ENGINE_PROFILE_MODEL_H
#define ENGINE_PROFILE_MODEL_H

#include "engine/calls/replay.h"
#include "engine/profile/profile.h"

typedef struct {
    /* Keeps paths per thread, and a CallDetail for every function. Without it, only those have one
     * whose calls may be part of a finding. */
    bool for_browsing;
    bool with_call_lines; /* resolves the line of each call site; for_browsing does too */
} ModelOptions;

/* No shorter call is reported as slow, in a record of that length. */
static inline uint64_t shortest_slow_call_ns(uint64_t record_ns)
{
    return MIN(NS_PER_MS, record_ns / 20);
}

typedef struct Model Model;

/* Adds itself to the replay as a sink. The replay and the catalog must outlive it. */
Model *model_create(Replay *replay, Catalog *catalog, ModelOptions options);
void model_free(Model *model);

/* The figures so far, with open calls charged up to their thread's latest event.
 * Call it between advances, on the replay's thread. */
Profile *model_profile(Model *model);

/* The whole pass in one call. */
Profile *profile_load(const ReplayOptions *options, Catalog *catalog, ModelOptions model_options,
                      const Progress *progress, Error *error);

#endif
