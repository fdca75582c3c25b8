/* The trace folder, or the one that it would be made in, is writable and has room. */
#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/project/doctor.h"
#include "engine/record/capture.h"

#include <sys/statvfs.h>
#include <unistd.h>

#define MEGABYTE (UINT64_C(1) << 20)

static uint64_t setting_in_bytes(CaptureSetting setting)
{
    Capture capture = capture_with_environment(&(Capture){0});
    uint64_t megabytes = capture_number(&capture, setting);
    capture_free(&capture);
    return MIN(megabytes, UINT32_MAX) * MEGABYTE;
}

static char *nearest_existing(const char *path)
{
    char *existing = path_absolute(path);
    while (!path_exists(existing)) {
        char *parent = path_folder(existing);
        free(existing);
        existing = parent;
    }
    return existing;
}

/* Permission bits do not tell of a read-only or special file system; a real file does. */
static bool try_writing(const char *existing, const char *shown, Error *error)
{
    char *path = path_join(existing, ".callsight-XXXXXX");
    int fd = mkstemp(path);
    bool ok = fd >= 0 || error_from_errno(error, "%s is not writable", shown);
    if (ok) {
        close(fd);
        unlink(path);
    }
    free(path);
    return ok || error_hint(error, "choose another folder with --dir");
}

static void check_room(Doctor *doctor, const char *existing, const char *shown)
{
    struct statvfs disk = {0};
    statvfs(existing, &disk);
    uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t floor = setting_in_bytes(CAPTURE_MIN_FREE_MB);
    uint64_t budget = setting_in_bytes(CAPTURE_BUDGET_MB);
    if (room <= floor)
        doctor_say(doctor, CHECK_FAILED, "%s has %s free, and recording stops below %s; make room",
                   shown, format_bytes(room).text, format_bytes(floor).text);
    else if (room < floor + budget)
        doctor_say(doctor, CHECK_NOTE,
                   "%s is writable, but its %s free may not hold the budget of %s", shown,
                   format_bytes(room).text, format_bytes(budget).text);
    else
        doctor_say(doctor, CHECK_OK, "%s is writable, with %s free", shown,
                   format_bytes(room).text);
}

static void check_folder(Doctor *doctor)
{
    const char *folder = doctor->options.trace_folder;
    char *existing = nearest_existing(folder);
    Error error;
    if (try_writing(existing, folder, &error))
        check_room(doctor, existing, folder);
    else
        doctor_say_error(doctor, CHECK_FAILED, &error);
    free(existing);
}

const DoctorCheck check_trace_folder = {"trace folder", check_folder};
