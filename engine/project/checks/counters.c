/* Which events count on this machine. A missing PMU breaks nothing else, so it is a note. */
#include "engine/project/doctor.h"
#include "engine/record/counter_probe.h"

static bool named_event_works(const char *name, Error *error)
{
    PerfEvent event;
    return perf_event_parse(name, &event, error) && perf_event_works(&event, error);
}

static void check_pmu(Doctor *doctor)
{
    Error error = {0};
    if (named_event_works("instructions", &error))
        doctor_say(doctor, CHECK_OK, "hardware counters work");
    else if (named_event_works("page-faults", NULL) && named_event_works("task-clock", NULL))
        doctor_say(doctor, CHECK_NOTE,
                   "no hardware counters (instructions: %s); page-faults and task-clock work",
                   error.message);
    else
        doctor_say_error(doctor, CHECK_NOTE, &error);
    if (!doctor->survey.selection)
        return;
    const Config *config = selection_config(doctor->survey.selection);
    for (size_t i = 0; i < config->event_count; i++)
        if (!perf_event_works(&config->events[i], &error))
            doctor_say(doctor, CHECK_NOTE, "%s asks for %s, which will not count here: %s",
                       config->path, config->events[i].name, error.message);
}

const DoctorCheck check_counters = {"PMU", check_pmu};
