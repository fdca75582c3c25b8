/* What a project remembers of its runs, under PROJECT/.callsight: the last command and its options,
 * and the reports and whole traces of the latest runs. Every file is replaced atomically. */
#ifndef ENGINE_PROJECT_HISTORY_H
#define ENGINE_PROJECT_HISTORY_H

#include "engine/export/export.h"
#include "engine/record/run/run.h"

enum {
    HISTORY_LENGTH = 100, /* reports, besides those of pinned runs */
    HISTORY_USUAL_BUDGET_MB = 2048
};

/* Whether the project has a .callsight folder. The functions that write create it. */
bool history_is_kept(const char *project);

bool history_remember_plan(const char *project, const RunPlan *plan, Error *error);
/* The same for one typed in a shell, which never replaces a plan that the browser has saved. */
bool history_suggest_plan(const char *project, const RunPlan *plan, Error *error);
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
    char *trace_folder; /* NULL if the trace was not kept, or has made way for later ones */
    uint32_t repeats;   /* the runs in its report; the trace is that of the last */
    char *name;         /* the user's, or "" */
    bool is_pinned;
} HistoryEntry;

typedef ARRAY(HistoryEntry) History;

/* Keeps `report->profile` and the trace in the folder of `report->replay`, and then trims the
 * history. The request's top, order and filter are ignored. `plan` and `result` are NULL for a
 * trace that no run of ours is known to have made. */
bool history_add(const char *project, const RunPlan *plan, const JobResult *result,
                 const ExportRequest *report, Error *error);
/* Newest first. Entries that are damaged or of a later version are left out. */
History history_list(const char *project);
void history_free(History *history);
/* The run that the profile is of, or NULL. */
const HistoryEntry *history_find(const History *history, const Profile *profile);
bool history_run_failed(const HistoryEntry *run);
/* "run 3", with its name if it has one. The caller frees it. */
char *history_run_title(const HistoryEntry *run);

bool history_label_run(const char *project, uint32_t number, const char *name, bool is_pinned,
                       Error *error);
bool history_forget_run(const char *project, uint32_t number, Error *error);

/* Whether the path is that of a kept trace, which nothing may record into. */
bool history_owns_folder(const char *project, const char *folder);
/* The run that holds the very trace that is in `folder`, or NULL. */
const HistoryEntry *history_find_folder(const History *history, const char *folder);
uint64_t history_trace_bytes(const HistoryEntry *run);

/* How much the kept traces may take. Unless it was set, it shrinks to suit a small disk. */
uint64_t history_budget_mb(const char *project, bool *was_set);
/* 0 goes back to the usual one. It applies when the next run is added. */
bool history_set_budget_mb(const char *project, uint64_t megabytes, Error *error);

#endif
