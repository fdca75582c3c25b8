/* Projects that callsight 0.5 set up, and that still hold its runtime. */
#include "tests/support/support.h"

SANDBOX_SUITE(earlier_runtime);

static void build(const char *program, const char *function)
{
    write_file("main.c",
               formatted("volatile long sink;\n"
                         "void %s(void) { for (long i = 0; i < 2000000; i++) sink = i; }\n"
                         "int main(void) { for (int i = 0; i < 7; i++) %s(); }\n",
                         function, function));
    must("mkdir -p callsight && cp %s callsight/trace.c && gcc -c callsight/trace.c && "
         "gcc -g -finstrument-functions -fPIE -pie main.c trace.o -o %s",
         repository_path("tests/cli/run_programs/earlier_runtime.c"), program);
}

static double calls_in_run(const char *command, const char *function)
{
    return row_number(parse_json(must("callsight run --format json -- %s", command)), function,
                      "calls");
}

Test(earlier_runtime, a_run_names_functions_from_its_own_command)
{
    build("app", "work");
    cr_assert_eq(calls_in_run("./app", "work"), 7);
    build("other.instr", "unrelated");
    cr_assert_eq(calls_in_run("./app", "work"), 7);
    cr_assert_eq(calls_in_run("sh -c './app; true'", "work"), 7);
    assert_contains(must("callsight run --keep -- ./other.instr 2>&1"), "callsight init");
    const cJSON *both = analyze_json("traces");
    cr_assert_eq(row_number(both, "work", "calls"), 7);
    cr_assert_eq(row_number(both, "unrelated", "calls"), 7);
}

Test(earlier_runtime, the_programs_of_a_script_have_their_own_names)
{
    build("app", "work");
    build("tool", "help");
    build("other.instr", "unrelated");
    write_file("go.sh", "#!/bin/sh\n./tool\nexec ./app\n");
    must("chmod +x go.sh && callsight run -- ./go.sh && rm app tool");
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(row_number(report, "work", "calls"), 7);
    cr_assert_eq(row_number(report, "help", "calls"), 7);
    cr_assert_null(find_row(report, "unrelated"));
}

Test(earlier_runtime, the_trace_keeps_its_names_over_a_rebuild)
{
    build("app", "work");
    must("callsight run --no-samples -- ./app");
    build("app", "renamed");
    const cJSON *report = analyze_json("traces");
    cr_assert_eq(row_number(report, "work", "calls"), 7);
    cr_assert_str_eq(string_in(find_row(report, "main"), "location"), "main.c:3");
}

Test(earlier_runtime, doctor_passes_and_suggests_init)
{
    build("app.instr", "work");
    const char *said = must("callsight doctor");
    assert_contains(said, "app.instr has the runtime of callsight 0.5");
    assert_contains(said, "callsight/ has the runtime of callsight 0.5");
    assert_contains(said, "`callsight init` and a rebuild");
    assert_lacks(must("callsight init . && rm app.instr && callsight doctor"), "callsight 0.5");
}

Test(earlier_runtime, a_stored_run_still_names_its_program)
{
    const char *samples = repository_path("tests/samples/1.1");
    const cJSON *report = analyze_json(formatted("%s/earlier --sysroot %s", samples, samples));
    cr_assert_eq(row_number(report, "work", "calls"), 7);
}
