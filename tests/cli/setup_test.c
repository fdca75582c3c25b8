/* scan, select, doctor, provision and counters. */
#include "tests/cli/project_support.h"

#include <stdlib.h>

SANDBOX_SUITE(setup);

static void assert_fails(const char *command, int status, const char *message)
{
    Outcome outcome = shell("%s", command);
    cr_assert_eq(outcome.status, status, "%s: %d %s", command, outcome.status, outcome.err);
    assert_contains(formatted("%s%s", outcome.out, outcome.err), message);
}

Test(setup, scan_counts_sources_and_warns_of_idle_patterns)
{
    write_sample_project();
    must("callsight init .");
    write_file("trace.config", "exclude rng.c\nexclude src/mian.c\nexclude /usr/include\n");
    Outcome outcome = shell("callsight scan .");
    cr_assert_str_eq(outcome.out, "3 sources: 2 instrumented, 1 excluded (config: trace.config)\n"
                                  "excluded: src/rng.c\n");
    cr_assert_str_eq(outcome.err,
                     "callsight: warning: trace.config:2: 'exclude src/mian.c' matches "
                     "nothing: no such file in the sources; did you mean 'src/main.c'?\n");
    write_file("other", "include-func step_done\n");
    const char *text = must("callsight scan . --config other");
    assert_contains(text, "include-func step_done: subtree of 1 function in 1 file\n");
    assert_contains(text, "'step' keeps its hooks: as a substring it collides with 'step_done'");
    assert_fails("callsight scan . --config absent", 1, "no config at absent");
    assert_fails("callsight scan absent", 1, "absent");
}

Test(setup, init_gives_a_wired_project_nothing_to_add)
{
    write_sample_project();
    assert_contains(must("callsight init . >lines && cat lines >>Makefile && cat lines"),
                    "\ninclude ");
    assert_contains(must("callsight init . | tee lines"), "uses callsight already");
    must("! grep '^[^#]' lines");
}

Test(setup, a_second_init_keeps_edited_copies)
{
    write_sample_project();
    must("callsight init . && cp -r callsight fresh && echo '# mine' "
         ">>callsight/Makefile.callsight");
    for (int again = 0; again < 2; again++)
        assert_contains(shell("callsight init .").err, "Makefile.callsight keeps your changes");
    assert_contains(read_file("callsight/Makefile.callsight"), "# mine");

    /* With no record, as after an older version's init, any difference may be the user's. */
    for (int edit = 1; edit <= 2; edit++) {
        must("echo '/* edit %d */' >>callsight/trace.c && rm callsight/.copied", edit);
        assert_contains(shell("callsight init .").err, "kept as trace.c.orig");
        must("cmp callsight/trace.c fresh/trace.c");
    }
    assert_contains(read_file("callsight/Makefile.callsight.orig"), "# mine");
    assert_contains(read_file("callsight/trace.c.orig"), "edit 1");
    assert_contains(read_file("callsight/trace.c.orig2"), "edit 2");
    cr_assert_str_empty(shell("callsight init .").err);
}

Test(setup, init_replaces_an_older_copy_that_was_not_edited)
{
    write_sample_project();
    /* The fragment's text and its line of the record stand in for an older version's trace.c. */
    must("callsight init . && cd callsight && cp trace.c ../fresh.c && cp Makefile.callsight "
         "trace.c");
    must("sed -i -e '/ trace.c$/d' -e 's/ Makefile.callsight$/ trace.c/' callsight/.copied");
    cr_assert_str_empty(shell("callsight init .").err);
    must("cmp callsight/trace.c fresh.c && test ! -e callsight/trace.c.orig");
}

Test(setup, select_prints_the_subtree_and_its_lines)
{
    write_sample_project();
    cr_assert_str_eq(must("callsight select . -f step -d 1 -t 'worker-*'"),
                     "step: 4 functions in 3 files\n  step  src/main.c:6\n    rng  src/rng.c:1\n"
                     "    prng  src/prng.c:2\n    step_done  src/main.c:5\n\n"
                     "# Add to trace.config:\ninclude-func step 1\n\n"
                     "# Set for the run:\nTRACE_THREADS='worker-*'\n");
    assert_contains(must("callsight select . -f rng prng"),
                    "include-func rng\ninclude-func prng\n");
    assert_contains(must("callsight select . --list"), "clamp  inc/util.h:1\n");
    assert_fails("callsight select . -f stpe", 1, "did you mean 'step'?");
    assert_fails("callsight select .", 2, "--function");
}

Test(setup, select_follows_pointers_through_a_trace)
{
    write_sample_project();
    must("callsight cc --hooks source gcc " SAMPLE_SOURCES " -o app && TRACE_ENABLE=1 ./app");
    assert_lacks(must("callsight select . -f step"), "callback");
    cr_assert_str_eq(must("callsight select . -f step --from-trace traces | grep ^include | tee c"),
                     "include-func step\ninclude-func callback\n");
    must("eval \"callsight cc --hooks source --config c gcc " SAMPLE_SOURCES " -o app\"");
    ASSERT_CALLS("./app", "callback=3 clamp=3 prng=3 rng=3 step=3 step_done=3 ");
}

Test(setup, doctor_fails_only_for_what_is_broken)
{
    write_sample_project();
    must("gcc " SAMPLE_SOURCES " -o app");
    const char *text = must("CC=clang callsight doctor");
    assert_contains(text, "clang is Clang");
    assert_contains(text, "ok    symbols");
    assert_contains(text, "note  build         the project is not wired");
    assert_contains(text, "note  program       app has no hooks");
    assert_contains(text, "PMU");
    must("test ! -e traces");
    assert_fails("CC=/absent callsight doctor", 1, "FAIL  compiler");
    assert_fails("CC='gcc -fno-such-flag' callsight doctor", 1, "FAIL");
    assert_fails("callsight doctor --dir app/traces", 1, "FAIL  trace folder");
    assert_fails("TRACE_MIN_FREE_MB=4000000000 callsight doctor", 1, "recording stops below");
    assert_fails("echo 'include none' >c; callsight doctor --config c", 1, "c selects nothing");
    assert_fails("echo 'inclde x' >c; callsight doctor --config c", 1, "c:1: unknown directive");
    assert_fails("mv app app.instr; callsight doctor", 1,
                 "FAIL  program       app.instr has no hooks");
}

static void install_with_bundle(void)
{
    setenv("CALLSIGHT_HOME", "home", 1);
    must("make -f '%s' install-bundle PREFIX=\"$PWD/usr\" && mkdir usr/bin && cp '%s' usr/bin && "
         "ln -s \"$(command -v sha256sum)\" usr/bin",
         repository_path("cli/bundle.mk"), build_path("callsight"));
}

Test(setup, provision_installs_the_checked_bundle)
{
    install_with_bundle();
    assert_contains(must("usr/bin/callsight provision && test ! -e home"), "nothing was installed");
    assert_contains(must("PATH=$PWD/usr/bin callsight provision"), "/home/bin/ctags\n");
    must("cmp home/bin/ctags usr/libexec/callsight/ctags");
    write_file("a.cpp", "void outer() {\n struct Local {\n void inner() {}\n };\n}\n");
    assert_contains(must("PATH=$PWD/usr/bin callsight select . --list"), "Local::inner");

    must("rm -r home && echo >>usr/libexec/callsight/ctags");
    assert_fails("usr/bin/callsight provision --force", 1, "wrong checksum");
    must("test ! -e home && rm -r usr/libexec");
    assert_contains(must("PATH=$PWD/usr/bin callsight provision"), "using the built-in scanner");
    cr_assert_str_eq(must("PATH=$PWD/usr/bin callsight select . --list"), "outer  a.cpp:1\n");
}

Test(setup, provision_tests_a_copy_before_it_replaces_a_good_one)
{
    setenv("CALLSIGHT_HOME", "home", 1);
    must("cp \"$(command -v ctags)\" good && printf '#!/bin/sh\\n' >mute");
    must("callsight provision --force --from good --sha256 $(sha256sum <good | cut -c-64)");
    assert_fails("callsight provision --force --from mute --sha256 $(sha256sum <mute | cut -c-64)",
                 1, "failed its test run");
    cr_assert_str_eq(must("cmp good home/bin/ctags && ls -A home/bin"), "ctags\n");
    assert_fails("callsight provision --from good", 2, "go together");
    assert_fails("callsight provision --from good --sha256 12", 2, "64 hex digits");
}

static const char *map_line(const char *function)
{
    return must("nm app | awk '$3 == \"%s\" { print $1, $3 }'", function);
}

Test(setup, counters_writes_the_map_of_functions_with_hooks)
{
    write_sample_project();
    must("gcc -g -c src/rng.c && gcc -g -finstrument-functions -Wl,--build-id=0x1234567890abcdef "
         "src/main.c "
         "src/prng.c rng.o -o app");
    write_file("trace.config",
               "counter instructions,page-faults\ncounter-min 500\ncounter-func step 1\n"
               "counter-file util.h\ncounter-func mian\n");
    Outcome outcome = shell("callsight counters --exe app");
    cr_assert_eq(outcome.status, 0);
    assert_contains(outcome.err, "rng has no hooks");
    assert_contains(outcome.err, "trace.config:5: 'counter-func mian' matches nothing");
    cr_assert_str_eq(read_file("traces/callsight.counters"),
                     formatted("CALLSIGHT-COUNTERS 1\nbuild-id 1234567890abcdef\nexe %smin 500\n"
                               "event instructions 0 1\nevent page-faults 1 2\n%s%s%s%s",
                               must("realpath app"), map_line("step_done"), map_line("step"),
                               map_line("clamp"), map_line("prng")));
    assert_contains(must("callsight counters --exe app --out map --list"), map_line("clamp"));
    assert_contains(must("callsight counters --list"), "task-clock");
    assert_fails("echo 'counter cycles' >c; callsight counters --exe app --config c", 1,
                 "no function to count");
}

Test(setup, run_rewrites_the_counter_map)
{
    write_sample_project();
    write_file("trace.config", "counter page-faults\ncounter-func step\n");
    write_file("traces/callsight.counters", "stale\n");
    must("callsight cc --hooks source gcc " SAMPLE_SOURCES " -o app && callsight run -- ./app");
    assert_contains(read_file("traces/callsight.counters"), map_line("step"));
    write_file("trace.config", "");
    must("callsight run -- ./app && test ! -e traces/callsight.counters");
}

Test(setup, counters_count_in_a_library_with_or_without_a_build_id)
{
    write_file("touch.c", "#include <sys/mman.h>\n"
                          "void touch(void) { char *p = mmap(0, 1 << 16, 3, 0x22, -1, 0);\n"
                          "  for (int i = 0; i < 16; i++) p[i << 12] = 1; }\n");
    write_file("main.c", "void touch(void); int main(void) { touch(); touch(); }\n");
    write_file("trace.config", "counter page-faults\ncounter-func touch\ncounter-min 0\n");
    if (!strstr(must("callsight counters --list | grep '^page-faults'"), "works here"))
        cr_skip_test("page faults cannot be counted here");
    static const char *const ids[] = {"sha1", "none"};
    for (size_t i = 0; i < 2; i++) {
        must("callsight cc gcc -shared -fPIC -Wl,--build-id=%s touch.c -o libtouch.so && "
             "gcc main.c -L. -ltouch '-Wl,-rpath,$ORIGIN' -o app && callsight run -- ./app",
             ids[i]);
        const cJSON *counters = json_member(find_row(analyze_json(""), "touch"), "counters");
        double faults = number_in(json_member(counters, "page-faults"), "total");
        cr_assert(faults >= 32 && faults <= 34, "%s: %g faults", ids[i], faults);
    }
}
