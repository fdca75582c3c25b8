#include "tui/widgets/run_facts.h"

#include <time.h>

Figure format_run_time(const HistoryEntry *run)
{
    Figure when = {""};
    struct tm local;
    if (localtime_r(&(time_t){(time_t)run->time}, &local))
        strftime(when.text, sizeof when.text, "%b %e %H:%M", &local);
    return when;
}

const char *run_short_command(const HistoryEntry *run)
{
    const char *slash = memrchr(run->command, '/', strcspn(run->command, " ='"));
    return slash ? slash + 1 : run->command;
}

char *run_remarks(const HistoryEntry *run)
{
    StringList remarks = {0};
    if (history_run_failed(run))
        string_list_addf(&remarks, run->status ? "failed (%d)" : "failed", run->status);
    else if (string_starts_with(run->ending, "was stopped"))
        string_list_add(&remarks, "stopped");
    if (run->repeats > 1)
        string_list_addf(&remarks, "%u repeats", run->repeats);
    if (run->is_pinned)
        string_list_add(&remarks, "pinned");
    if (!run->trace_folder)
        string_list_add(&remarks, "report only");
    char *joined = string_list_join(&remarks, ", ");
    string_list_free(&remarks);
    return joined;
}
