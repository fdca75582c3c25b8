/* The flight recorder's options of `run`. */
#ifndef CLI_RING_OPTIONS_H
#define CLI_RING_OPTIONS_H

#include "cli/command.h"
#include "engine/record/run/run.h"

extern const Option ring_options[];

/* Any of them chooses ring mode. */
void ring_options_apply(const Arguments *arguments, RunPlan *plan);
bool ring_options_check(const Arguments *arguments, Error *error);

#endif
