/* callsight doctor: checks the project and the machine. */
#include "engine/project/doctor.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/base/utf8.h"

static int run_doctor(const Arguments *arguments)
{
    DoctorOptions options = {argument_operand(arguments, 0, NULL),
                             argument_text(arguments, "config"), argument_text(arguments, "dir"),
                             argument_text(arguments, "exe")};
    DoctorReport report;
    Error error;
    bool ok = doctor_run(&options, NULL, &report, &error);
    ARRAY_EACH(result, &report) {
        printf("%-4s  %-12s  ", check_status_name(result->status), result->check);
        utf8_write_printable(stdout, result->text);
        putchar('\n');
    }
    size_t failures = doctor_count(&report, CHECK_FAILED);
    doctor_report_free(&report);
    if (!ok)
        return say_error(&error);
    if (failures)
        say("%zu check%s failed", failures, failures == 1 ? "" : "s");
    return failures ? EXIT_FAILED : 0;
}

static const Option options[] = {
    {"config", OPTION_PATH, "FILE", "The config; by default PROJECT/trace.config"},
    {"dir", OPTION_PATH, "DIR", "The trace folder; by default PROJECT/traces"},
    {"exe", OPTION_PATH, "BIN",
     "A program or library to check: its hooks, or how much of it can be patched"},
    {0},
};

const Command command_doctor = {
    .name = "doctor",
    .group = GROUP_SET_UP,
    .summary = "Check the compiler, the config, the build and the machine",
    .operands = "[PROJECT]",
    .description = "Exits 1 only for what is broken. The rest is marked ok or note.",
    .options = {options},
    .max_operands = 1,
    .run = run_doctor,
};
