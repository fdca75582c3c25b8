/* callsight snapshot: saves the rings of a running program. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/base/files.h"
#include "engine/process/live_process.h"
#include "engine/record/snapshot_request.h"

static void tell(const SavedSnapshot *snapshot)
{
    char *here = path_absolute(".");
    const char *inside = path_within(snapshot->folder, here);
    Text folder = {0};
    text_add_shell_word(&folder, inside && *inside ? inside : snapshot->folder);
    say("saved snapshot %u of process %d; `callsight analyze %s --snapshot %u` reads it",
        snapshot->number, (int)snapshot->pid, text_string(&folder), snapshot->number);
    text_free(&folder);
    free(here);
}

static int take_snapshot(const Arguments *arguments)
{
    SavedSnapshots saved = {0};
    Error error;
    pid_t pid;
    bool ok = live_process_parse(argument_operand(arguments, 0, ""), &pid, &error) &&
              snapshot_request(pid, &saved, &error);
    ARRAY_EACH(snapshot, &saved)
        tell(snapshot);
    saved_snapshots_free(&saved);
    return ok ? EXIT_SUCCESS : say_error(&error);
}

const Command command_snapshot = {
    .name = "snapshot",
    .group = GROUP_RECORD,
    .summary = "Save the ring of a running program",
    .operands = "PID",
    .description = "Saves the latest calls of all threads of a program that runs under `run "
                   "--ring` or TRACE_MODE=ring, into its trace folder. The program is not paused, "
                   "and may be hung. PID may also be that of a wrapper or of `callsight run`.",
    .min_operands = 1,
    .max_operands = 1,
    .run = take_snapshot,
};
