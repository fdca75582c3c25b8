/* Creates a job's first process in two steps, so that it can be prepared before the program's
 * first instruction. Private to jobs. */
#ifndef ENGINE_PROCESS_SPAWN_H
#define ENGINE_PROCESS_SPAWN_H

#include "engine/process/keeper.h"

typedef struct {
    Keeper keeper;
    int output; /* does not block; -1 unless captured */
    int gate;
} Spawned;

/* The process waits for spawn_release. */
bool spawn_held(const JobOptions *options, Spawned *child, Error *error);
/* Lets it run the program. If that fails it exits. */
bool spawn_release(Spawned *child, const JobOptions *options, Error *error);

#endif
