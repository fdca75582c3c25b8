/* What is said and stored once the program of a run has ended. Private to runs. */
#ifndef ENGINE_RECORD_RUN_ENDING_H
#define ENGINE_RECORD_RUN_ENDING_H

#include "engine/record/run/step.h"

/* Fails, with the cause, if there is no trace, or an empty one that is not the user's choice. */
bool run_judge_trace(Run *run, RunOutcome *outcome, Error *error);
/* Writes how the program ended beside its trace, and notes what it left behind. */
void run_record_ending(const Run *run, const JobResult *result);

#endif
