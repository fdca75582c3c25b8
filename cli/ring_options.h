/* The flight recorder's options of `run`. */
#ifndef CLI_RING_OPTIONS_H
#define CLI_RING_OPTIONS_H

#include "cli/command.h"
#include "engine/record/capture.h"

extern const Option ring_options[];

/* Any of them chooses ring mode. */
bool ring_options_apply(const Arguments *arguments, Capture *capture, Error *error);

#endif
