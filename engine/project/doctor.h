/* Checks a project and its machine. A check is a file under checks/ that defines
 * `const DoctorCheck check_NAME`, and a row of checks/checks.def. */
#ifndef ENGINE_PROJECT_DOCTOR_H
#define ENGINE_PROJECT_DOCTOR_H

#include "engine/base/progress.h"
#include "engine/compile/compiler_command.h"
#include "engine/config/survey.h"

typedef enum {
    CHECK_OK,
    CHECK_NOTE, /* worth knowing, but profiling works */
    CHECK_FAILED,
} CheckStatus;

typedef struct {
    const char *check; /* its name */
    CheckStatus status;
    char *text; /* what was found, and the next step if there is one */
} CheckResult;

typedef ARRAY(CheckResult) DoctorReport;

/* All zeros checks the current folder. */
typedef struct {
    const char *project;
    const char *config;       /* NULL: the project's trace.config, if it has one */
    const char *trace_folder; /* NULL: the project's traces/ */
    const char *exe;          /* a binary to look at closely, or NULL */
} DoctorOptions;

/* Fails only if there is no such project, or on being cancelled. Free the report either way. */
bool doctor_run(const DoctorOptions *options, const Progress *progress, DoctorReport *report,
                Error *error);
void doctor_report_free(DoctorReport *report);
size_t doctor_count(const DoctorReport *report, CheckStatus status);
/* "ok", "note" or "FAIL". */
const char *check_status_name(CheckStatus status);

/* What a check is given. */
typedef struct {
    DoctorOptions options; /* `project` and `trace_folder` are never NULL */
    CompilerCommand compiler;
    Error compiler_error; /* if compiler.version is NULL */
    Survey survey;
    Error survey_error; /* if survey.selection is NULL */
    DoctorReport *report;
    const char *check;
} Doctor;

typedef struct {
    const char *name;
    void (*run)(Doctor *doctor);
} DoctorCheck;

/* Adds a result of the running check, which may have any number of them. */
void doctor_say(Doctor *doctor, CheckStatus status, const char *format, ...) PRINTF_LIKE(3);
void doctor_say_error(Doctor *doctor, CheckStatus status, const Error *error);

#define CHECK(name) extern const DoctorCheck check_##name;
#include "engine/project/checks/checks.def"
#undef CHECK

#endif
