#include "tests/cli/recorder_support.h"

#include <stdlib.h>

void recorder_build(const char *hooks)
{
    must("callsight cc --hooks %s gcc -O2 -pthread %s -o app", hooks,
         repository_path("tests/cli/recorder_programs/subject.c"));
}

int recorder_start(const char *command)
{
    must("rm -f pid job stop status; (env --default-signal=INT %s >out 2>err & echo $! >job; wait "
         "$!; "
         "echo $? >s; mv s status) >/dev/null 2>&1 &",
         command);
    wait_until("test -s pid && test -s job");
    return atoi(read_file("pid"));
}

int recorder_await_end(void)
{
    wait_until("test -f status");
    return atoi(read_file("status"));
}

void recorder_finish(void)
{
    write_file("stop", "");
    cr_assert_eq(recorder_await_end(), 0);
    assert_contains(read_file("out"), "finished\n");
}

void assert_paths_match(const char *arguments, const char *pattern)
{
    must("callsight analyze %s --format folded >paths 2>warnings", arguments);
    cr_assert_str_empty(shell("grep -v '^callsight: note:' warnings").out);
    cr_assert_str_not_empty(read_file("paths"));
    const cJSON *row, *rows = json_member(analyze_json(arguments), "rows");
    cJSON_ArrayForEach(row, rows) if (strcmp(string_in(row, "kind"), "library") == 0)
        must("grep -Fv '%s ' paths >own_paths; mv own_paths paths", string_in(row, "function"));
    cr_assert_str_empty(shell("grep -Ev '^(%s) ' paths", pattern).out);
}

void assert_true_paths(const char *arguments)
{
    assert_paths_match(arguments,
                       "main(;busy(;churn|;announce)?)?|(work|brief)(;serve(;request(;leaf)?)?)?");
}
