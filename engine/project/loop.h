/* What joins a build to the run after it, for a front end that does both on one key. */
#ifndef ENGINE_PROJECT_LOOP_H
#define ENGINE_PROJECT_LOOP_H

#include "engine/export/export.h"
#include "engine/record/run/run.h"

/* The shell command that builds a project in place, where its build system is not to be detected.
 * Recalling gives NULL, or a string for the caller; remembering "" forgets it. */
char *loop_recall_build_command(const char *project);
bool loop_remember_build_command(const char *project, const char *command, Error *error);

/* How to start a built program from the current folder. The caller frees it. */
char *loop_program_word(const char *program);
/* People type "./app", which has no hooks, and mean its instrumented copy. If the command starts
 * with a namesake of one of `programs`, this puts that program in its place, and says true. */
bool loop_aim_at_build(RunPlan *plan, const StringList *programs);

/* Adds a run to the project's history, unless it recorded nothing. `report` is the analysis that
 * the front end has made anyway; the trace is read again only if that is narrowed or adjusted. */
bool loop_finish_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                     const ExportRequest *report, Error *error);
/* The same for a run typed in a shell, from which the browser then goes on. It does nothing in a
 * folder where callsight keeps no history. */
bool loop_finish_shell_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                           const ExportRequest *report, Error *error);

#endif
