/* What joins a build to the run after it, for a front end that does both on one key. */
#ifndef ENGINE_PROJECT_LOOP_H
#define ENGINE_PROJECT_LOOP_H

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

/* Analyzes the trace in `folder`, and adds the run to the project's history. */
bool loop_keep_run(const char *project, const char *folder, const RunPlan *plan,
                   const JobResult *result, const Progress *progress, Error *error);

#endif
