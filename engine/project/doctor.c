#include "engine/project/doctor.h"

#include "engine/base/files.h"

static const DoctorCheck *const checks[] = {
#define CHECK(name) &check_##name,
#include "engine/project/checks/checks.def"
#undef CHECK
};

void doctor_say(Doctor *doctor, CheckStatus status, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(doctor->report, (CheckResult){doctor->check, status, text_take(&text)});
}

void doctor_say_error(Doctor *doctor, CheckStatus status, const Error *error)
{
    doctor_say(doctor, status, "%s", error_line(error).text);
}

bool doctor_run(const DoctorOptions *options, const Progress *progress, DoctorReport *report,
                Error *error)
{
    *report = (DoctorReport){0};
    const char *project = options->project ? options->project : ".";
    if (!path_is_folder(project)) {
        error_set(error, ERROR_NOT_FOUND, "there is no folder %s", project);
        return error_hint(error, "give the project's folder");
    }
    char *traces = path_join(strcmp(project, ".") == 0 ? "" : project, "traces");
    Doctor doctor = {.options = *options, .report = report};
    doctor.options.project = project;
    doctor.options.trace_folder = options->trace_folder ? options->trace_folder : traces;
    compiler_command_detect(&doctor.compiler, NULL, &doctor.compiler_error);
    survey_read(&doctor.survey, project, options->config, (ScanOptions){.progress = progress},
                &doctor.survey_error);
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        ok = progress_report(progress, i, COUNT_OF(checks), error);
        if (!ok)
            break;
        doctor.check = checks[i]->name;
        checks[i]->run(&doctor);
    }
    survey_free(&doctor.survey);
    compiler_command_free(&doctor.compiler);
    free(traces);
    return ok;
}

void doctor_report_free(DoctorReport *report)
{
    ARRAY_EACH(result, report)
        free(result->text);
    ARRAY_FREE(report);
}

size_t doctor_count(const DoctorReport *report, CheckStatus status)
{
    size_t count = 0;
    ARRAY_EACH(result, report)
        count += result->status == status;
    return count;
}

const char *check_status_name(CheckStatus status)
{
    return status == CHECK_OK ? "ok" : status == CHECK_NOTE ? "note" : "FAIL";
}
