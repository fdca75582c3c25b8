/* `run` on programs that were built with no thought of callsight. */
#include "tests/cli/one_cpu_support.h"
#include "tests/support/support.h"

SANDBOX_SUITE(patch);

static const char *program(const char *name)
{
    return repository_path(formatted("tests/cli/patch_programs/%s", name));
}

static void need_x86(void)
{
#ifndef __x86_64__
    cr_skip_test("only x86-64 programs are patched");
#endif
}

static void build(const char *compiler, const char *source, const char *more)
{
    need_x86();
    must("%s -g -w %s -o app %s", compiler, program(source), more);
}

static const cJSON *record(const char *arguments)
{
    must("callsight run --format json --top 0 --out report.json %s", arguments);
    return parse_json(read_file("report.json"));
}

static void assert_calls(const cJSON *report, const char *function, double calls, const char *how)
{
    cr_assert(find_row(report, function), "%s: %s has no row", how, function);
    double actual = row_number(report, function, "calls");
    cr_assert_eq(actual, calls, "%s: %s has %.0f calls, not %.0f", how, function, actual, calls);
}

static bool has_calls(const cJSON *report, const char *function)
{
    const cJSON *row = find_row(report, function);
    return row && cJSON_IsNumber(json_member(row, "calls"));
}

static void check_shapes(const char *how, const char *options, int rounds)
{
    const char *output = must("callsight run --out /dev/null %s -- ./app %d", options, rounds);
    cr_assert_str_eq(output, must("./app %d", rounds), "%s", how);
    const cJSON *report = analyze_json("");
    cr_assert_str_eq(string_in(report, "hooks"), "patched");
    static const char *const once_a_round[] = {"calls_at_once", "early_return", "falls_through",
                                               "computed_goto", "maybe_tail"};
    for (size_t i = 0; i < sizeof once_a_round / sizeof *once_a_round; i++)
        assert_calls(report, once_a_round[i], rounds, how);
    assert_calls(report, "identity", 2 * rounds, how);
    assert_calls(report, "thrower", 1000, how);
    assert_calls(report, "catches", 1000, how);
    cr_assert_eq(row_number(report, "catches", "unfinished"), 0, "%s", how);
    cr_assert_eq(row_number(report, "falls_through", "unfinished"), 0, "%s", how);
}

static void check_compiler(const char *compiler)
{
    static const char *const flags[] = {"-O0 -fno-pie -no-pie", "-O2 -fcf-protection", "-Os",
                                        "-Os -fno-pie -no-pie"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        const char *how = formatted("%s %s", compiler, flags[i]);
        build(how, "shapes.cpp", "");
        const char *before = must("cksum app");
        check_shapes(how, "--overhead off --no-samples", 1000);
        const char *paths = must("callsight analyze --format folded");
        assert_contains(paths, "main;catches;cleans_up;thrower ");
        assert_contains(paths, "main;maybe_tail;identity ");
        assert_contains(paths, "main;calls_at_once;identity ");
        check_shapes(how, "", 400000);
        cr_assert_str_eq(string_in(find_row(analyze_json(""), "identity"), "timing"), "counted");
        cr_assert_str_eq(must("cksum app"), before);
    }
}

Test(patch, counts_hard_shapes_from_gcc)
{
    check_compiler("g++");
}

Test(patch, counts_hard_shapes_from_clang)
{
    check_compiler("clang++");
}

Test(patch, patchable_entries_are_no_sign_of_hand_written_code)
{
    build("g++ -O2 -fcf-protection -fpatchable-function-entry=5", "shapes.cpp", "");
    check_shapes("patchable entries", "--overhead off", 1000);
}

Test(patch, counting_changes_no_register_that_is_still_needed)
{
    build("gcc -O2", "registers.c", "");
    cr_assert_str_eq(must("callsight run --out /dev/null -- ./app"), must("./app"));
    const cJSON *report = analyze_json("");
    static const char *const callees[] = {
        "writes_none",  "writes_one",          "reads_as_index",  "reads_unseen", "writes_a_byte",
        "writes_maybe", "writes_unless_taken", "writes_if_taken", "callee_reads"};
    for (size_t i = 0; i < sizeof callees / sizeof *callees; i++) {
        assert_calls(report, callees[i], 300000, "registers");
        cr_assert_str_eq(string_in(find_row(report, callees[i]), "timing"), "counted");
    }
}

Test(patch, every_mode_and_option_works)
{
    build("g++ -O2", "shapes.cpp", "");
    check_shapes("summary", "--mode summary", 1000);
    check_shapes("tree", "--mode tree", 400000);
    const cJSON *report = record("--only calls_at_once -- ./app");
    assert_calls(report, "identity", 1000, "--only");
    cr_assert_not(has_calls(report, "early_return"));
    assert_calls(record("--skip calls_at_once -- ./app"), "identity", 1000, "--skip");
    assert_contains(shell("callsight run --only identty -- ./app").err, "did you mean identity?");
    assert_contains(must("callsight run --ring 1 --trigger thrower -- ./app"),
                    "thrower was called");

    write_file("trace.config", "exclude-func identity\n");
    report = record("-- ./app");
    cr_assert_not(has_calls(report, "identity"));
    assert_calls(report, "maybe_tail", 1000, "config");
}

Test(patch, magic_traces_indicator_stops_the_ring)
{
    need_x86();
    write_file("a.c", "#define KEPT __attribute__((noipa))\n"
                      "KEPT void magic_trace_stop_indicator(void) {}\n"
                      "KEPT void before(void) {} KEPT void after(void) {}\n"
                      "int main(void) { before(); magic_trace_stop_indicator(); after(); }\n");
    must("gcc -O2 a.c -o app");
    const cJSON *report = record("--ring 1 -- ./app");
    assert_calls(report, "before", 1, "ring");
    cr_assert_not(find_row(report, "after"));
}

Test(patch, tail_calls_keep_their_time_and_no_more)
{
    static const char *const compilers[] = {"gcc -O2", "clang -Os"};
    for (size_t i = 0; i < 2; i++) {
        build(compilers[i], "tail_sleeps.c", "");
        const cJSON *report = record("-- ./app");
        double before_last_sleep = row_number(report, "main", "max_ns") - 300e6;
        static const char *const wrappers[] = {"to_function", "through_pointer", "chained",
                                               "to_library"};
        for (size_t k = 0; k < 4; k++) {
            double least = row_number(report, wrappers[k], "min_ns");
            double most = row_number(report, wrappers[k], "max_ns");
            cr_assert(least >= 29e6 && most < before_last_sleep, "%s: %s took %g to %g ns",
                      compilers[i], wrappers[k], least, most);
        }
        const char *paths = must("callsight analyze --format folded");
        assert_contains(paths, "main;through_pointer;work");
        assert_contains(paths, "main;chained;to_library");
    }
}

Test(patch, says_which_functions_were_merged)
{
    need_x86();
    write_file("a.c", "volatile int sum;\n#define KEPT SCOPE __attribute__((noinline))\n"
                      "KEPT void apples(void) { sum += 3; } KEPT void pears(void) { sum += 3; }\n"
                      "int main(void) { apples(); pears(); pears(); return 0; }\n");
    static const char *const merging[] = {
        "gcc -O2 -DSCOPE=static",
        "gcc -O1 -DSCOPE= -ffunction-sections -fuse-ld=gold -Wl,--icf=all",
        "clang -O2 -DSCOPE=static -ffunction-sections -fuse-ld=lld -Wl,--icf=all"};
    for (size_t i = 0; i < sizeof merging / sizeof *merging; i++) {
        must("%s -g a.c -o app", merging[i]);
        assert_calls(record("--only pears -- ./app"), "apples", 3, merging[i]);
        must("rm app");
        cr_assert(has_notice(analyze_json(""), "apples has the calls of pears too"), "%s",
                  merging[i]);
    }
    write_file("b.cpp",
               "volatile int sum; struct A { A(); }; A::A() { sum++; } int main() { A a; }");
    must("g++ -O0 b.cpp -o app");
    cr_assert_not(has_notice(record("-- ./app"), "merged"));
}

Test(patch, a_backtrace_passes_through_stubs_and_hooks)
{
    build("gcc -O2", "unwinds.c", "");
    cr_assert_str_eq(must("callsight run --out /dev/null -- ./app"), "0 broken\n");
    cr_assert_str_eq(must("callsight run --out /dev/null --overhead off -- ./app"), "0 broken\n");
}

static void build_host(void)
{
    need_x86();
    write_file("step.c", "volatile int sum; int step(int x) { return sum += x; }\n"
                         "__attribute__((constructor)) void first(void) { step(0); }\n");
    write_file("plugin.c", "volatile int sum; void plug(void) { sum++; }\n"
                           "__attribute__((constructor)) void on_load(void) { plug(); sum++; }\n");
    must("gcc -O2 -shared -fPIC step.c -o libstep.so && gcc -O2 -shared -fPIC plugin.c -o "
         "plugin.so");
    build("gcc -O2", "host.c", "-L. -lstep '-Wl,-rpath,$ORIGIN' -ldl");
}

Test(patch, libraries_are_patched_before_their_constructors)
{
    build_host();
    const cJSON *report = record("-- ./app");
    assert_calls(report, "step", 11, "linked");
    assert_calls(report, "plug", 4, "loaded twice");
    assert_calls(report, "on_load", 2, "loaded twice");
    assert_contains(shell("callsight run --only plug -- ./app").err, "give --lib that file");
    assert_calls(record("--lib plugin.so --only plug -- ./app"), "plug", 4, "named");
}

Test(patch, a_rebuilt_program_gets_only_the_libraries_that_are_named)
{
    build_host();
    build("callsight cc gcc -O2", "host.c", "-L. -lstep '-Wl,-rpath,$ORIGIN' -ldl");
    const cJSON *report = record("-- ./app");
    cr_assert_str_eq(string_in(report, "hooks"), "binary");
    cr_assert_not(has_calls(report, "step"));
    report = record("--no-samples --lib 'plug*' -- ./app");
    cr_assert_str_eq(string_in(report, "hooks"), "binary+patched");
    cr_assert_not(has_calls(report, "step"));
    assert_contains(must("callsight analyze --format folded"), "main;on_load;plug ");
    assert_contains(shell("callsight run --lib libnone.so -- ./app").err,
                    "--lib 'libnone.so' matches no library");
}

Test(patch, only_the_program_itself_inherits_the_preload)
{
    build_host();
    cr_assert_str_eq(must("callsight run --out /dev/null -- ./app children"),
                     "self: (null)\nshell: \n");
    assert_calls(analyze_json(""), "step", 22, "run twice");
    cr_assert_str_eq(must("LD_PRELOAD=libm.so.6 callsight run --out /dev/null -- ./app children"),
                     "self: libm.so.6\nshell: libm.so.6\n");
}

Test(patch, finds_the_program_that_the_loader_is_given)
{
    build_host();
    const char *loader = "/lib64/ld-linux-x86-64.so.2";
    Outcome outcome = shell("callsight run --out /dev/null -- %s ./app children", loader);
    cr_assert_str_eq(outcome.out, "self: (null)\nshell: \n");
    cr_assert_str_eq(outcome.err, "");
    assert_calls(analyze_json(""), "step", 22, "run twice");
    must("chmod -x app && cp %s ld-own.so", loader);
    assert_calls(record(formatted("-- %s --library-path . ./app", loader)), "plug", 4, "loaded");
    assert_contains(shell("callsight run -- ./ld-own.so ./app").err,
                    "ld-own.so is not the system's loader, so what it runs is only sampled");
}

Test(patch, hooks_without_the_runtime_are_no_obstacle)
{
    build_host();
    must("gcc -O2 -finstrument-functions -shared -fPIC plugin.c -o plugin.so");
    const char *libraries = "-L. -lstep '-Wl,-rpath,$ORIGIN' -ldl";
    build("gcc -O2 -finstrument-functions", "host.c", libraries);
    const cJSON *report = record("-- ./app");
    cr_assert_str_eq(string_in(report, "hooks"), "patched");
    assert_calls(report, "main", 1, "program");
    assert_calls(report, "plug", 4, "library");
    assert_contains(shell("callsight doctor --exe app").out,
                    "no hooks that record, and `run` patches");
    const char *runtime = "\"$(dirname \"$(command -v callsight)\")/libcallsight.so\"";
    report = record(formatted("-- env LD_PRELOAD=%s ./app", runtime));
    cr_assert_str_eq(string_in(report, "hooks"), "source");
    assert_calls(report, "main", 1, "preloaded runtime");
}

Test(patch, finds_the_program_behind_a_wrapper)
{
    build("g++ -O2", "shapes.cpp", "");
    write_file("start.sh", "#!/bin/sh\n./app 8\n./app 8\n");
    must("chmod +x start.sh");
    const cJSON *report = record("--exe app -- ./start.sh");
    assert_calls(report, "maybe_tail", 16, "script");
    cr_assert_not(has_notice(report, "2 runs"));
    cr_assert(has_notice(record("--keep -- ./app 8"), "2 runs"));
    assert_calls(record("-- env A=1 ./app 8"), "maybe_tail", 8, "env");
    assert_calls(record("-- sh -c './app 8 </dev/null | cat'"), "maybe_tail", 8, "shell");
}

static void need_sampling(void)
{
    if (shell("callsight run --backend sample -- ./app 2000000").status != 0)
        cr_skip_test("this machine allows no sampling");
}

static void assert_sampled(const char *command, const char *reason)
{
    stay_on_one_cpu();
    Outcome outcome =
        shell("callsight run --format json --out report.json -- %s 20000000", command);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_contains(outcome.err, reason);
    cr_assert_eq(strchr(outcome.err, '\n')[1], 0, "more than one line: %s", outcome.err);
    cr_assert_str_eq(string_in(parse_json(read_file("report.json")), "mode"), "sampled");
}

Test(patch, what_cannot_be_patched_is_sampled)
{
    build("g++ -O2", "shapes.cpp", "");
    must("objcopy --only-keep-debug app app.debug && strip app -o stripped && "
         "objcopy --add-gnu-debuglink=app.debug stripped linked");
    assert_calls(record("-- ./linked"), "maybe_tail", 1000, "debug file");
    assert_calls(record("--exe app -- ./stripped"), "maybe_tail", 1000, "unstripped copy");
    record("--exe app.debug --only maybe_tail -- ./stripped");
    assert_calls(analyze_json(""), "maybe_tail", 1000, "named debug file");
    need_sampling();
    assert_sampled("./stripped",
                   "stripped is stripped, so it is only sampled; an unstripped build");
    build("g++ -O2 -finstrument-functions", "shapes.cpp", "-static");
    assert_sampled("./app", "app is statically linked, so it is only sampled");
    Outcome brief = shell("callsight run -- sh -c 'exit 7'");
    cr_assert_eq(brief.status, 7, "%s", brief.err);
}

Test(patch, names_the_program_that_a_script_or_make_started)
{
    build("g++ -O2", "shapes.cpp", "");
    need_sampling();
    write_file("start.sh", "#!/bin/sh\n./app $1\n");
    write_file("Makefile", "20000000:\n\t@./app $@\n");
    must("chmod +x start.sh");
    assert_sampled("./start.sh", "./start.sh started app, which was only sampled; `--exe app`");
    assert_sampled("make -rs", "make started app, which was only sampled; `--exe app`");
}

Test(patch, a_stripped_program_is_sampled_without_perf_events)
{
    need_x86();
    write_file("a.c", "#include <burn.h>\n#include <pthread.h>\n"
                      "static void *spin(void *result) {\n"
                      "    BURN(200, for (volatile int i = 0; i < 100000; i++)); return result; }\n"
                      "int main(void) { pthread_t thread; void *result;\n"
                      "    pthread_create(&thread, 0, spin, &thread);\n"
                      "    pthread_join(thread, &result); return result != &thread; }\n");
    must("gcc -O2 -s -pthread -I%s a.c -o app && gcc %s -o without_perf",
         repository_path("tests/cli/sampling_programs"),
         repository_path("tests/cli/run_programs/without_perf.c"));
    Outcome outcome = shell("./without_perf callsight run --out /dev/null -- ./app");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_lacks(outcome.err, "too little");
    const cJSON *report = analyze_json("--sort cpu");
    cr_assert_gt(number_in(json_member(report, "rows")->child, "cpu_ms"), 100);
}

Test(patch, leaves_alone_what_it_cannot_prove_and_says_why)
{
    need_x86();
    write_file("hand.s", ".text\n.globl carry, looping, hidden_table\n"
                         ".type carry, @function\ncarry: .cfi_startproc\n"
                         "adc $0, %edi; mov %edi, %eax; ret\n.cfi_endproc\n.size carry, .-carry\n"
                         ".type looping, @function\nlooping: .cfi_startproc\n"
                         "sub $1, %edi; jg looping; mov $5, %eax; ret\n"
                         ".cfi_endproc\n.size looping, .-looping\n"
                         ".type hidden_table, @function\nhidden_table: .cfi_startproc\n"
                         "lea 1f(%rip), %rax; add %rdi, %rax; jmp *%rax\n"
                         "1: nop; nop; mov $7, %eax; ret\n"
                         ".cfi_endproc\n.size hidden_table, .-hidden_table\n"
                         ".section .note.GNU-stack\n");
    write_file("a.c", "int looping(int), hidden_table(long);\n"
                      "int main(void) { return looping(9) + hidden_table(2) - 12; }\n");
    must("gcc -O2 a.c hand.s -o app");
    const cJSON *report = record("-- ./app");
    cr_assert(has_notice(report, "3 functions of app could not be patched safely"));
    cr_assert_not(has_calls(report, "looping"));
    const char *doctor = must("callsight doctor --exe app");
    assert_contains(doctor, "patches them into 1 of its 4 functions");
    assert_contains(doctor, "carry is hand-written");
    assert_contains(doctor, "looping branches to its own first instruction");
    assert_contains(doctor, "hidden_table jumps to places that cannot be found");
}

Test(patch, plans_are_kept_by_build_id)
{
    build("g++ -O2", "shapes.cpp", "-Wl,--build-id");
    const char *run = "CALLSIGHT_HOME=$PWD/home callsight run --out /dev/null --";
    const char *first = must("%s ./app >/dev/null && ls -i home/cache/*.plan", run);
    cr_assert_str_eq(must("cp app copy && %s ./copy >/dev/null && ls -i home/cache/*.plan", run),
                     first);
    assert_calls(analyze_json(""), "maybe_tail", 1000, "copy");
    must("truncate -s 5000 home/cache/*.plan && %s ./app", run);
    assert_calls(analyze_json(""), "maybe_tail", 1000, "damaged plan");
}
