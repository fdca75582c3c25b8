/* The triggers of a run in ring mode, as a front end sets them. */
#ifndef ENGINE_RECORD_RUN_RING_H
#define ENGINE_RECORD_RUN_RING_H

#include "engine/record/run/run.h"

enum {
    MAX_TIME_LIMITS = 16
};

/* Adds the names that a trigger can be set on in the programs of a command, sorted. */
void run_list_hooked_functions(const StringList *command, StringList *names);

#endif
