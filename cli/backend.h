/* --backend, which `run` and `attach` share: profiling through perf, with no hooks. */
#ifndef CLI_BACKEND_H
#define CLI_BACKEND_H

#include "cli/command.h"
#include "engine/import/perf_backend.h"

extern const Option backend_options[];

bool backend_is_chosen(const Arguments *arguments);
PerfOptions backend_from(const Arguments *arguments);
/* Refuses the options that mean nothing with the chosen backend, or without one. */
bool backend_check(const Arguments *arguments, Error *error);

/* All of `attach --backend`; returns the exit status. `pid` is as typed, or NULL. The command must
 * have the options dir and timeout, and the three tables of report.h. */
int backend_attach(const Arguments *arguments, const char *pid);

#endif
