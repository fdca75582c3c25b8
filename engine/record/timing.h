/* What the runtime's governor is told: how much timing may cost, and which functions it must time
 * whatever that costs. */
#ifndef ENGINE_RECORD_TIMING_H
#define ENGINE_RECORD_TIMING_H

#include "engine/record/run/binaries.h"

/* Adds the functions that `names` and the config's `time` lines mean, as TRACE_TIME takes them. A
 * name must match something. A line need not, since a project may have several programs. The config
 * may be NULL or missing. */
bool timing_list_functions(const RunBinaries *binaries, const StringList *names,
                           const char *config_path, Text *list, Error *error);

#endif
