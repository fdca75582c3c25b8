/* Which of perf's ways of profiling a program without hooks work here. Neither is needed. */
#include "engine/import/perf_backend.h"
#include "engine/project/doctor.h"

static void check_backend(Doctor *doctor, PerfBackend backend, const char *name)
{
    Error error = {0};
    if (perf_backend_works(backend, &error))
        doctor_say(doctor, CHECK_OK, "--backend %s works", name);
    else
        doctor_say(doctor, CHECK_NOTE, "--backend %s does not work: %s%s%s", name, error.message,
                   *error.hint ? "; " : "", error.hint);
}

static void check_both(Doctor *doctor)
{
    check_backend(doctor, BACKEND_SAMPLE, "sample");
    check_backend(doctor, BACKEND_PT, "pt");
}

const DoctorCheck check_backends = {"backends", check_both};
