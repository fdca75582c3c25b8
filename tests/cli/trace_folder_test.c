/* Whatever happens to a command that writes a trace folder, the folder holds one whole trace. */
#include "engine/base/text.h"
#include "tests/support/support.h"

#define LISTING "cd traces && ls -A | xargs cksum"

static void record_earlier_trace(void)
{
    sandbox_enter();
    must("callsight cc --hooks source gcc %s -o app && callsight run ./app",
         repository_path("tests/cli/run_programs/subject.c"));
    write_file("stacks.folded", "imported;inner 5\n");
}

TestSuite(trace_folder, .init = record_earlier_trace, .fini = sandbox_leave, .timeout = 300);

static void assert_keeps_trace(const char *command, int status, const char *said)
{
    const char *before = must(LISTING);
    Outcome outcome = shell("%s", command);
    cr_assert_eq(outcome.status, status, "%s: %s", command, outcome.err);
    assert_contains(outcome.err, said);
    assert_lacks(outcome.out, "leaf");
    cr_assert_str_eq(must(LISTING), before, "%s", command);
}

#define FULL_DISK "TRACE_MIN_FREE_MB=999999999999 "

Test(trace_folder, the_trace_gives_way_only_to_one_with_content)
{
    const char *modes[] = {"events", "summary", "tree", "ring"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        assert_keeps_trace(formatted("callsight run --mode %s --only nap ./app", modes[i]), 0,
                           "traces keeps its earlier trace");
        must("callsight run --mode %s ./app nap", modes[i]);
        cr_assert(row_number(analyze_json(""), "nap", "calls") == 1, "%s", modes[i]);
        must("callsight run ./app");
    }
    assert_keeps_trace("callsight run --only nap --format chrome ./app", 0, "keeps its earlier");
    assert_keeps_trace(FULL_DISK "callsight run ./app", 1, "disk space");
    assert_keeps_trace("callsight run ./missing", 127, "cannot run");
    assert_keeps_trace("callsight import /dev/null", 1, "");
    assert_keeps_trace("callsight run --dir empty --only nap ./app >/dev/null && "
                       "callsight convert --to 2 --force --out traces empty",
                       1, "");
}

Test(trace_folder, an_attach_that_records_nothing_leaves_the_trace)
{
    write_file("loop.c", "#include <unistd.h>\nvoid leaf(void) { usleep(1000); }\n"
                         "int main(void) { while (access(\"end\", F_OK)) leaf(); }\n");
    must("callsight cc --hooks source gcc loop.c -o loop");
    assert_keeps_trace(FULL_DISK "TRACE_ENABLE=demand ./loop & "
                                 "until callsight attach | grep -qw $!; do sleep 0.02; done; "
                                 "callsight attach $! --timeout 1; s=$?; touch end; wait; exit $s",
                       1, "callsight: ");
}

Test(trace_folder, every_writer_respects_the_lock_of_a_run)
{
    write_file("trace.config", "counter task-clock\ncounter-func leaf\n");
    write_file("others",
               "./app\n"
               "for c in 'import stacks.folded' 'convert --to 2 --force --out traces old' "
               "'counters --exe app' 'serve --host 127.0.0.1 --port 0 --out traces' "
               "'run --keep ./app'; do timeout 20 callsight $c 2>&1 | grep -q 'another run' "
               "|| echo \"not refused: $c\" >&2; done\n");
    Outcome outcome = shell("cp -r traces old && callsight run sh others");
    assert_lacks(outcome.err, "not refused");
    cr_assert(row_number(analyze_json(""), "leaf", "calls") == 3);
}

Test(trace_folder, a_run_is_refused_while_an_import_or_a_server_writes)
{
    assert_keeps_trace("callsight serve --host 127.0.0.1 --port 0 --out traces >log 2>&1 & "
                       "until grep -qs 127.0.0.1 log; do sleep 0.02; done; "
                       "callsight run ./app; s=$?; kill $!; wait; exit $s",
                       1, "into traces");
}

Test(trace_folder, the_live_trace_of_a_program_started_by_hand_is_not_replaced)
{
    Outcome outcome = shell("mkfifo in; TRACE_ENABLE=1 ./app echo <>in >out & "
                            "until grep -qs ready out; do sleep 0.02; done; "
                            "callsight run ./app || callsight import stacks.folded; s=$?; "
                            "kill $!; wait; exit $s");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "is recording into traces");
    cr_assert(row_number(analyze_json(""), "echo_lines", "calls") == 1);
}

/* Kills the command before each of its changes to the folder in turn, until it gets through. */
static void kill_at_every_moment(const char *command, const char *new_function, bool with_janitor)
{
    must("gcc -shared -fPIC %s -o killer.so -ldl && cp -r traces earlier",
         repository_path("tests/cli/run_programs/killer.c"));
    const char *before = must(LISTING);
    int moment = 0, replaced = 0;
    for (int status = 137; status == 137;) {
        status =
            shell("rm -r traces && cp -r earlier traces && %s KILL_AT=%d LD_PRELOAD=./killer.so "
                  "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 callsight %s",
                  with_janitor ? "" : "KILL_COPIES=1", ++moment, command)
                .status;
        /* A janitor that is late would otherwise tidy the folder of the next moment. */
        must("flock traces true");
        if (with_janitor)
            wait_until("! ls -A traces | grep -e annex -e '^[.]'");
        const cJSON *report = analyze_json("--exe app");
        must("! ls -A traces | grep '^[.]'");
        if (string_equal(must(LISTING), before)) {
            cr_assert(!replaced && status == 137, "moment %d", moment);
        } else {
            replaced++;
            cr_assert(find_row(report, new_function), "moment %d", moment);
            must("for f in earlier/*; do ! cmp -s $f traces/${f#*/} || exit; done");
        }
    }
    cr_assert(replaced > 1 && moment - replaced > 2, "%d of %d", replaced, moment);
}

Test(trace_folder, a_killed_run_leaves_one_whole_trace)
{
    kill_at_every_moment("run ./app nap", "nap", true);
}

Test(trace_folder, a_killed_convert_leaves_one_whole_trace)
{
    must("callsight run --dir source ./app nap");
    kill_at_every_moment("convert --to 2 --force --out traces source", "nap", true);
}

Test(trace_folder, a_reader_completes_an_import_that_died_with_its_janitor)
{
    kill_at_every_moment("import stacks.folded", "inner", false);
}

Test(trace_folder, a_run_killed_before_its_first_call_leaves_the_earlier_trace)
{
    const char *before = must(LISTING);
    shell("callsight run sh -c 'touch started; sleep 100; ./app nap' & "
          "until test -e started; do sleep 0.02; done; kill -9 $!");
    wait_until("test ! -e traces/.earlier-trace");
    cr_assert_str_eq(must(LISTING), before);
}

Test(trace_folder, a_killed_run_gives_back_the_room_that_it_had_set_aside)
{
    shell("callsight run sh -c './app nap; touch started; sleep 100' & "
          "until test -e started -a ! -e traces/.earlier-trace; do sleep 0.02; done; "
          "ls traces >during; kill -9 $!");
    assert_contains(read_file("during"), ".annex");
    wait_until("! ls -A traces | grep -e annex -e '^[.]'");
    cr_assert(find_row(analyze_json(""), "nap"));
}

Test(trace_folder, a_daemon_is_recorded_until_the_timeout)
{
    Outcome outcome = shell("callsight run --timeout 4 setsid -f ./app hang");
    assert_contains(outcome.err, "which were stopped");
    cr_assert(row_number(analyze_json(""), "main", "incl_ms") > 3200);
}

Test(trace_folder, a_killed_run_that_adds_nothing_leaves_nothing)
{
    const char *before = must(LISTING);
    for (int is_new = 0; is_new < 2; is_new++)
        shell("rm -f started; callsight run --keep --dir %s --exe app sh -c 'touch started; sleep "
              "100' & "
              "until test -e started; do sleep 0.02; done; kill -9 $!",
              is_new ? "new" : "traces");
    write_file("before", before);
    wait_until("test ! -e new && (" LISTING ") | cmp -s - before");
}

Test(trace_folder, a_failed_run_leaves_the_files_of_another_that_shares_the_folder)
{
    must("mkfifo first second; "
         "callsight run --keep --exe app sh -c 'touch one; read x <first' & failing=$!; "
         "until test -e one; do sleep 0.02; done; "
         "callsight run --keep --exe app sh -c 'touch two; read x <second; ./app' & "
         "until test -e two; do sleep 0.02; done; "
         "echo >first; wait $failing; ls traces >during; echo >second; wait $!");
    assert_contains(read_file("during"), ".annex\n");
}

Test(trace_folder, a_killed_command_leaves_no_temporary_folder)
{
    write_file("slow/gcc",
               "#!/bin/sh\ncase $* in *-w*) touch started; sleep 1;; esac\nexec gcc \"$@\"\n");
    write_file("a.c", "int main(void) { return 0; }\n");
    must("chmod +x slow/gcc && mkdir tmp; TMPDIR=$PWD/tmp callsight cc --hooks source slow/gcc -c "
         "a.c & "
         "until test -e started; do sleep 0.02; done; ls tmp >during; kill -9 $!");
    assert_contains(read_file("during"), "callsight-");
    wait_until("rmdir tmp");
}
