/* The Project pane: a short list of steps, and beside or below it the rows of one step.
 * A step is a `const ProjectStep` and a row of `steps` in ../project.c. The project is the current
 * folder.
 */
#ifndef TUI_PANES_PROJECT_PROJECT_H
#define TUI_PANES_PROJECT_PROJECT_H

#include "engine/build/build.h"
#include "engine/profile/model.h"
#include "engine/project/doctor.h"
#include "engine/project/history.h"
#include "engine/project/loop.h"
#include "engine/project/tune.h"
#include "engine/record/attach.h"
#include "tui/browser/background.h"
#include "tui/browser/browser.h"
#include "tui/dialogs/dialogs.h"
#include "tui/dialogs/save_as.h"
#include "tui/panes/project/log.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/list.h"

typedef enum {
    PROJECT_STEP_SET_UP,
    PROJECT_STEP_SELECTION,
    PROJECT_STEP_BUILD,
    PROJECT_STEP_RUN,
    PROJECT_STEP_OUTPUT,
    PROJECT_STEP_HISTORY,
    PROJECT_STEP_ATTACH,
    PROJECT_STEP_DOCTOR,
    PROJECT_STEP_COUNT
} ProjectStepId;

typedef enum {
    PHASE_IDLE,
    PHASE_BUILDING,
    PHASE_RUNNING,
    PHASE_LOADING, /* the browser reads the run's trace */
    PHASE_KEEPING, /* the run's report goes into the history */
    PHASE_ATTACHED,
} Phase;

/* The build and the run. While one goes on, its worker owns the fields marked so. */
typedef struct {
    Phase phase;
    bool then_runs, is_stopping;
    uint64_t started_ns;
    Log build_log, output;

    BuildOptions build_options; /* the worker's */
    BuildPlan build_plan;       /* the worker's copy */
    StringList build_argv;      /* the worker's */
    BuildResult build;          /* the worker's */
    bool has_built;             /* or tried to, since the browser started */
    Error build_error;

    RunPlan plan;            /* the worker's copy */
    char *folder;            /* the worker's */
    RunOutcome outcome;      /* the worker's */
    EarlierRepeats earlier;  /* the worker's */
    const SessionView *view; /* the worker's, of that run's trace */
    bool has_run;
    Error run_error;

    pid_t attached_pid;
    const Capture *attach_capture;
    bool attached_has_ended; /* the worker's */
} Jobs;

typedef enum {
    ENTRY_FILE,
    ENTRY_FUNCTION,
    ENTRY_HEADING,
    ENTRY_RULE,
    ENTRY_WARNING,
} EntryKind;

typedef struct {
    EntryKind kind;
    uint32_t id;
} ChecklistEntry;

typedef struct {
    Survey survey;  /* its index is NULL until a scan has succeeded */
    Survey scanned; /* the worker's */
    Error error;    /* of the scan or of the config */
    bool is_scanning, is_current;
    uint64_t config_stamp;
    StringList open_files;
    ARRAY(ChecklistEntry) entries;
} Checklist;

typedef struct {
    DoctorReport report;
    DoctorReport checked; /* the worker's */
    char *folder, *exe;   /* the worker's */
    bool is_checking, is_current;
} Checkup;

typedef struct {
    StringList command, names; /* the worker's */
    size_t chosen;
    bool is_listing;
} TriggerChoice;

/* A trace as it was on the screen, for a worker that reads it afresh. It owns its strings. */
typedef struct {
    ReplayOptions replay;
    const SymbolOptions *symbols;
    Catalog *catalog;
    Profile *profile;
    bool is_in_use;
} Reading;

typedef struct {
    Reading reading;
    const Exporter *exporter;
    SaveAs destination;
    char *pattern, *path;
    Measure measure;
} Exporting;

typedef struct {
    Reading reading;
    Config config;
    TunePlan plan;
} Tuning;

/* What an open dialog is about. */
typedef struct {
    CaptureSetting setting;
    uint32_t run_number;
    char *function;
    bool is_as_built;
} DialogTopic;

typedef struct {
    PANE_START;
    char *root;
    bool has_looked; /* at the folder, which waits until the pane is needed */
    BuildSystem system;
    const char *wired_file;
    BuildPlan build_plan;
    bool needs_clean_build;
    StringList programs;     /* the instrumented ones */
    StringList own_programs; /* listed only while there is no command, and for the picker */
    RunPlan plan;
    History history;
    uint64_t history_bytes;
    DialogTopic question;
    Exporting exporting;
    Tuning tuning;
    Jobs jobs;
    Checklist checklist;
    Checkup checkup;
    TriggerChoice trigger;
    Attachables attachables;
    uint64_t attachables_ns; /* when they were listed */

    List menu, lists[PROJECT_STEP_COUNT];
    bool is_inside;              /* the cursor is in the step's rows */
    Canvas menu_area, rows_area; /* relative to the pane; only their places are used */
} Project;

typedef struct {
    const char *title;
    /* A few words for the list of steps, and how they look. */
    Role (*status)(Project *project, Text *text);
    size_t (*count)(Project *project);
    void (*draw_row)(Project *project, size_t row, Canvas canvas);
    const Hint *hints;
    bool follows_end; /* a cursor on the last row stays on the last row */
    /* These may be NULL. The first draws what is not a row, and cuts its space off `canvas`. */
    void (*draw_around)(Project *project, Canvas *canvas);
    bool (*handle)(Project *project, size_t row, Action action);
    void (*target)(Project *project, size_t row, Target *target);
} ProjectStep;

extern const ProjectStep step_set_up, step_selection, step_build, step_run, step_output,
    step_history, step_doctor, step_attach;

/* project.c */
/* Reads what the folder holds and remembers, afresh. */
void project_look(Project *project);
void project_go_to(Project *project, ProjectStepId step, bool inside);
bool project_is_in_front(const Project *project);
/* Brings it there if need be, so that BACK returns. */
void project_come_to_front(Project *project);
bool project_can_build(const Project *project);
/* Whether a run begins with a build. */
bool project_builds_first(const Project *project);
void project_ask(Project *project, const char *label, const char *text, const char *example,
                 bool (*accept)(void *project, const char *text, Error *error));
/* Wraps `text` at the bottom of the canvas, below a rule, and cuts that space off. */
void project_draw_footnote(Canvas *canvas, int rows, Style style, const char *text);

/* jobs.c */
void jobs_build(Project *project, bool clean);
void jobs_build_and_run(Project *project);
/* The same, once the user has chosen the instrumented copy. */
void jobs_build_copy_and_run(Project *project);
/* Without building. There must be a command. */
void jobs_run(Project *project);
void jobs_attach(Project *project, pid_t pid);
/* After every wake-up. */
void jobs_poll(Project *project);
void jobs_stop(Project *project);
/* "building", or NULL while there is no job. */
const char *jobs_activity(const Jobs *jobs);
void jobs_free(Jobs *jobs);

/* command.c */
/* Starts from `text`, or if that is NULL from the command so far or a program that was built. */
void project_ask_command(Project *project, const char *text, bool then_runs);
/* Offers the instrumented programs and the user's own, and then asks for the command. */
void project_pick_program(Project *project, bool then_runs);

/* run_options.c */
void project_save_plan(Project *project);
/* Offers every row of the Run step. */
void project_pick_option(Project *project);
void project_ask_repeats(Project *project);
void project_toggle_sampling(Project *project);
/* "WHAT; r runs again" */
void project_say_for_next_run(Project *project, const char *format, ...) PRINTF_LIKE(2);

/* history.c. Each is false for an action that is not its own. */
bool history_handle_anywhere(Project *project, Action action);

/* function_keys.c */
bool function_keys_handle(Project *project, Action action);

/* reading.c */
/* Takes the browser's folder, and its filters if asked to. False, with a message, if it cannot. */
bool reading_begin(Reading *reading, Browser *browser, bool with_filters);
bool reading_load(Reading *reading, ModelOptions model, const Progress *progress, Error *error);
void reading_end(Reading *reading);

/* export.c */
void project_export(Project *project);
void exporting_free(Exporting *exporting);

/* snapshot.c */
void project_take_snapshot(Project *project);

/* tune.c */
void project_tune(Project *project);
void tuning_free(Tuning *tuning);

/* trigger.c */
void project_ask_trigger(Project *project);
bool project_describe_trigger(const Project *project, Text *text);
void trigger_choice_free(TriggerChoice *trigger);

/* checklist.c */
/* Scans, or reads the config again, if what it shows is out of date. */
void checklist_keep_current(Project *project);
void checklist_list_entries(Project *project);
void checklist_free(Checklist *checklist);

/* set_up.c */
void project_ask_build_command(Project *project);

#endif
