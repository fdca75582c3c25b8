/* The config parses and selects something, and what lists the functions. */
#include "engine/base/files.h"
#include "engine/project/doctor.h"

static void check_selects_something(Doctor *doctor)
{
    const Survey *survey = &doctor->survey;
    if (!survey->selection) {
        doctor_say_error(doctor, CHECK_FAILED, &doctor->survey_error);
        return;
    }
    const char *path = selection_config(survey->selection)->path;
    bool selects_nothing =
        survey->functions.count ? !survey->selected_functions : !survey->instrumented_sources;
    if (!survey->sources)
        doctor_say(doctor, CHECK_NOTE, "there is no C or C++ source under %s",
                   doctor->options.project);
    else if (!path_exists(path))
        doctor_say(doctor, CHECK_NOTE, "there is no %s, so all %zu sources are instrumented", path,
                   survey->sources);
    else if (selects_nothing)
        doctor_say(doctor, CHECK_FAILED, "%s selects nothing; `callsight scan` shows why", path);
    else
        doctor_say(doctor, CHECK_OK, "%s selects %zu of %zu sources and %zu of %zu functions", path,
                   survey->instrumented_sources, survey->sources, survey->selected_functions,
                   survey->functions.count);
    ARRAY_EACH(warning, &survey->warnings)
        doctor_say(doctor, CHECK_NOTE, "%s", *warning);
}

static void check_ctags(Doctor *doctor)
{
    const SourceIndex *index = doctor->survey.index;
    if (index && index->ctags)
        doctor_say(doctor, CHECK_OK, "%s lists the functions", index->ctags);
    else if (index && index->files.count)
        doctor_say(doctor, CHECK_NOTE, "none; the built-in scanner lists the functions");
}

const DoctorCheck check_config = {"config", check_selects_something};
const DoctorCheck check_scanner = {"ctags", check_ctags};
