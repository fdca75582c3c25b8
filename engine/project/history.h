/* What a project remembers of its runs, under PROJECT/.callsight: the last command and its options,
 * and the JSON reports of the latest runs. Every file is replaced atomically. */
#ifndef ENGINE_PROJECT_HISTORY_H
#define ENGINE_PROJECT_HISTORY_H

#include "engine/export/export.h"
#include "engine/record/run/run.h"

enum {
    HISTORY_LENGTH = 20
};

/* Whether the project has a .callsight folder. The functions that write create it. */
bool history_is_kept(const char *project);

bool history_remember_plan(const char *project, const RunPlan *plan, Error *error);
/* Fills an empty plan. ERROR_NOT_FOUND if none was remembered. */
bool history_recall_plan(const char *project, RunPlan *plan, Error *error);

/* What was typed at the browser's prompts. They are only stored where a history is kept. */
void history_remember_answers(const char *project, const StringList *answers);
void history_recall_answers(const char *project, StringList *answers);

typedef struct {
    uint32_t number; /* from 1; never used twice */
    int64_t time;    /* when it was added, in seconds since 1970 */
    char *command;   /* as one line */
    char *ending;    /* as from run_describe_ending */
    int status;      /* as from run_exit_status */
    uint64_t wall_ns, calls;
    uint64_t origin_ns; /* equals TraceInfo.origin_ns of that run's trace */
    char *report_path;  /* a JSON report with every row, as `diff` reads it */
} HistoryEntry;

typedef ARRAY(HistoryEntry) History;

/* Keeps `report->profile`, and forgets the oldest runs beyond HISTORY_LENGTH. `number` may be
 * NULL. The request's top, order and filter are ignored. */
bool history_add(const char *project, const RunPlan *plan, const JobResult *result,
                 const ExportRequest *report, uint32_t *number, Error *error);
/* Newest first. Entries that are damaged or of a later version are left out. */
History history_list(const char *project);
void history_free(History *history);

#endif
