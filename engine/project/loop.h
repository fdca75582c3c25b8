/* What joins a build to the run after it, for a front end that does both on one key. */
#ifndef ENGINE_PROJECT_LOOP_H
#define ENGINE_PROJECT_LOOP_H

#include "engine/export/export.h"
#include "engine/record/run/run.h"

/* How the project is built. All zeros leaves it all to its build system. */
typedef struct {
    char *command; /* for a shell, to build in place; or NULL */
    StringList targets, arguments;
    unsigned jobs;
} BuildPlan;

BuildPlan loop_recall_build(const char *project);
bool loop_remember_build(const char *project, const BuildPlan *plan, Error *error);
void build_plan_free(BuildPlan *plan);

/* Adds the programs that the user built, in the folder or a little below it, as absolute paths.
 * The nearest come first, and of those the newest. */
void loop_list_own_programs(const char *project, const StringList *instrumented,
                            StringList *programs);

/* How to start a built program from the current folder. The caller frees it. */
char *loop_program_word(const char *program);
/* People type "./app", which has no hooks, and mean its instrumented copy. Where the command starts
 * a namesake of one of `programs`, this puts that program in its place, and says true. */
bool loop_aim_at_build(RunPlan *plan, const StringList *programs);

/* Adds the folder's trace to the history unless it is there, as before something replaces it. */
bool loop_keep_trace(const char *project, const char *folder, const Progress *progress,
                     Error *error);

/* The profiles of the repeats before the last. */
typedef struct {
    Catalog *catalog;
    ARRAY(Profile *) profiles;
} EarlierRepeats;

/* Records as the plan says: sampled or not, and as often as it asks unless a run is cut short.
 * The folder holds the trace of the last, and is unlocked. Free `earlier` either way. */
bool loop_record(const RunOptions *options, const Progress *progress, EarlierRepeats *earlier,
                 RunOutcome *outcome, Error *error);
void earlier_repeats_free(EarlierRepeats *earlier);

/* Adds a run to the project's history, unless it recorded nothing. `report` is the analysis that
 * the front end has made anyway; the trace is read again only if that is narrowed or adjusted. */
bool loop_finish_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                     const ExportRequest *report, Error *error);
/* The same for a run typed in a shell, which the browser offers until it has a command of its own.
 * It does nothing in a
 * folder where callsight keeps no history. */
bool loop_finish_shell_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                           const ExportRequest *report, Error *error);

#endif
