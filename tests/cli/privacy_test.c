/* What callsight keeps is closed to other users under any umask, and a link that was planted under
 * one of its names is not written through. The runtime's suite covers its files and shared memory.
 */
#include "tests/support/support.h"

#include <unistd.h>

static void build_sample(void)
{
    sandbox_enter();
    must("cp %s . && callsight cc gcc -g -pthread -o sample sample.c",
         repository_path("tests/samples/sample.c"));
    write_file("victim", "untouched");
}

TestSuite(privacy, .init = build_sample, .fini = sandbox_leave, .timeout = 300);

static void assert_private(const char *paths, const char *one_of_them)
{
    assert_contains(must("find %s", paths), one_of_them);
    cr_assert_str_empty(must("find %s -perm /077", paths));
}

Test(privacy, traces_and_history_are_closed_under_any_umask)
{
    write_file("stacks", "main;f 5\n");
    must("umask 0; mkdir .callsight && callsight run -- ./sample && "
         "callsight convert --to 2 --out old && callsight import stacks --out imported");
    assert_private("traces/* old/* imported/*", ".ending");
    assert_private(".callsight/run.json .callsight/runs", "report.json");
}

Test(privacy, caches_are_closed_even_if_they_were_open)
{
    write_file("trace.config", "include-func main\n");
    must("umask 0; mkdir -p home/cache && "
         "CALLSIGHT_HOME=home callsight cc gcc -c sample.c");
    assert_private("home/cache home/projects -maxdepth 0", "projects");
}

Test(privacy, the_cache_of_another_user_is_left_alone)
{
    if (geteuid() != 0)
        cr_skip_test("only root can give a folder away");
    must("mkdir -p home/cache && chown 65534 home/cache && "
         "CALLSIGHT_HOME=home callsight cc gcc -c sample.c");
    cr_assert_str_empty(must("ls home/cache"));
    assert_contains(must("ls home/cache-0"), "include");
}

Test(privacy, temporary_files_are_closed_and_then_gone)
{
    write_file("spy", "#!/bin/sh\nls -ld \"$TMPDIR\"/callsight-* >>seen 2>/dev/null\n"
                      "exec clang \"$@\"\n");
    write_file("trace.config", "exclude-func leaf\n");
    write_file("stacks", "main;f 5\n");
    must("umask 0; mkdir tmp && export TMPDIR=$PWD/tmp && chmod +x spy && mv spy clang-spy && "
         "callsight cc ./clang-spy -c sample.c && callsight analyze stacks && callsight doctor; "
         "test -s seen");
    cr_assert_str_empty(shell("grep -v '^.rw.------' seen").out);
    cr_assert_str_empty(must("ls -A tmp"));
}

Test(privacy, links_in_a_trace_folder_are_replaced)
{
    write_file("stacks", "main;f 5\n");
    write_file("trace.config", "counter page-faults\ncounter-func fib\n");
    must("callsight import stacks && mkdir old && "
         "for file in traces/*; do ln -sf ../victim $file; done && callsight import stacks");
    must("ln -s ../victim traces/callsight.counters && callsight counters --exe sample");
    must("callsight run -- sh -c 'ln -sf ../victim traces/trace.$$.ending; exec ./sample'");
    must("cd traces && for file in *; do ln -s ../victim ../old/$file; done");
    must("ln -s ../victim old/callsight.names; callsight convert --to 2 --out old");
    cr_assert_str_eq(read_file("victim"), "untouched");
    cr_assert_str_empty(must("find traces -type l"));
}

Test(privacy, a_link_does_not_lead_a_run_to_another_trace)
{
    must("callsight run --dir other -- ./sample && callsight run -- ./sample");
    const char *before = must("cksum other/*");
    must("ln -s ../other traces/.earlier-trace && callsight run -- ./sample");
    cr_assert_str_eq(must("cksum other/*"), before);
}

Test(privacy, links_in_the_history_are_not_followed)
{
    must("mkdir .callsight other && (cd other && mkdir $(seq 30)) && "
         "ln -s ../victim .callsight/run.json && ln -s ../other .callsight/runs");
    Outcome run = shell("callsight run -- ./sample");
    cr_assert_eq(run.status, 0);
    assert_contains(run.err, "is a link");
    cr_assert_str_eq(read_file("victim"), "untouched");
    cr_assert_str_eq(must("ls other | sort -n"), must("seq 30"));
}
