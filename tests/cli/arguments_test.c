/* `run --args`, and what `calls`, the findings and the exports make of it. */
#include "engine/base/memory.h"
#include "tests/support/support.h"

SANDBOX_SUITE(arguments);

static void build(const char *compiler, const char *source)
{
    must("%s -w %s -o app", compiler,
         repository_path(formatted("tests/cli/arguments_programs/%s", source)));
}

static void record_requests(int slow_ms)
{
    build(formatted("callsight cc gcc -O2 -DSLOW_MS=%d", slow_ms), "server.c");
    must("callsight run --args handle --args 'handle:request->path,request->method' -- ./app");
}

static const cJSON *listed(const char *options, const char *member)
{
    return json_member(parse_json(must("callsight calls --format json %s", options)), member);
}

static void assert_refused(const char *command, const char *cause, const char *hint)
{
    Outcome outcome = shell("callsight %s", command);
    cr_assert_eq(outcome.status, 2, "%s: %s", command, outcome.err);
    assert_contains(outcome.err, cause);
    assert_contains(outcome.err, hint);
    assert_lacks(outcome.out, "done");
}

Test(arguments, are_off_by_default)
{
    build("callsight cc gcc -O2", "server.c");
    must("callsight run -- ./app && ! grep -r /report traces");
    cr_assert_null(cJSON_GetObjectItem(listed("-f handle", "calls")->child, "args"));
    assert_refused("calls -f handle --by path", "no such call has a value 'path'",
                   "run --args FUNC");
}

Test(arguments, have_their_names_and_types_in_json)
{
    record_requests(30);
    const cJSON *call = cJSON_GetArrayItem(listed("-f handle", "calls"), 40),
                *args = json_member(call, "args");
    cr_assert_eq(number_in(args, "size"), 40);
    cr_assert_str_eq(string_in(args, "request->path"), "/report");
    cr_assert_str_eq(string_in(args, "request->method"), "POST");
    assert_contains(string_in(args, "request"), "0x");
    cr_assert_eq(number_in(call, "returned"), 201);
    const char *chrome = must("callsight analyze --format chrome");
    parse_json(chrome);
    assert_contains(chrome, "\"size\":40,\"request->path\":\"/report\"");
    must("callsight analyze --format perfetto | grep -aq /report");
}

Test(arguments, select_and_group_calls)
{
    static const struct {
        const char *options;
        int count;
    } cases[] = {{"--where 'size>89'", 10},
                 {"--where 'size >= 89'", 11},
                 {"--where 'size<0x10'", 16},
                 {"--where path=/report", 2},
                 {"--where 'request->path!=\"/a\"'", 51},
                 {"--where 'path~^/[ab]$'", 98},
                 {"--where method=POST --where 'size<=40'", 5},
                 {"--where returned=201", 10},
                 {"--where size=1000", 0}};
    record_requests(30);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_eq(cJSON_GetArraySize(listed(cases[i].options, "calls")), cases[i].count, "%s",
                     cases[i].options);
    const cJSON *groups = listed("-f handle --by path", "groups");
    cr_assert_eq(cJSON_GetArraySize(groups), 3);
    cr_assert_str_eq(string_in(groups->child, "value"), "/report");
    cr_assert_eq(number_in(groups->child, "count"), 2);
    cr_assert_geq(number_in(groups->child, "p50_ns"), 29e6);
    cr_assert_geq(number_in(groups->child, "total_ns"), 60e6);
    assert_contains(must("callsight calls --by method --where 'size<50' | tr -s ' ' | grep GET"),
                    " 45 ");
    assert_refused("calls --where 'siez>1'", "no such call has a value 'siez'",
                   "did you mean size?");
    assert_refused("calls --where size", "is not a condition", "in quotes");
    assert_refused("calls --where 'size>big'", "is not a number", "compare texts");
}

Test(arguments, zones_are_selected_and_grouped_too)
{
    write_file(
        "zones.cpp",
        "#include <tracy/Tracy.hpp>\n"
        "int main() { for (int i = 0; i < 9; i++) {\n"
        "  ZoneScopedN(\"load\"); ZoneText(i % 3 ? \"png\" : \"svg\", 3); ZoneValue(i); } }\n");
    must("callsight cc g++ zones.cpp -o app && callsight run -- ./app");
    cr_assert_eq(cJSON_GetArraySize(listed("-f load --where 'value>5'", "calls")), 3);
    const cJSON *groups = listed("-f load --by text --where text!=png", "groups");
    cr_assert_eq(cJSON_GetArraySize(groups), 1);
    cr_assert_eq(number_in(groups->child, "count"), 3);
}

Test(arguments, the_text_of_a_zone_explains_it_too)
{
    write_file("zones.c", "#include <tracy/TracyC.h>\n#include <unistd.h>\n"
                          "int main(void) { for (int i = 0; i < 50; i++) {\n"
                          "  TracyCZoneN(zone, \"load\", 1);\n"
                          "  TracyCZoneText(zone, i == 20 ? \"svg\" : \"png\", 3);\n"
                          "  if (i == 20) usleep(200000);\n  TracyCZoneEnd(zone); } }\n");
    assert_contains(must("callsight cc gcc zones.c -o app && callsight run -- ./app"),
                    "text=\"svg\" explains it");
}

Test(arguments, a_size_explains_before_a_name_does)
{
    write_file("sizes.c", "#include <unistd.h>\n"
                          "void load(const char *name, int size) { if (size > 99) usleep(size); }\n"
                          "int main(void) { for (int i = 0; i < 50; i++)\n"
                          "  load(i == 20 ? \"big\" : \"usual\", i == 20 ? 200000 : 12); }\n");
    assert_contains(must("callsight cc gcc sizes.c -o app && callsight run --args load -- ./app"),
                    "size=200000 explains it: a typical call has 12");
}

Test(arguments, explain_a_slow_call)
{
    record_requests(120); /* the two stay alike even if one wakes a third of a second late */
    assert_contains(must("callsight analyze"), "request->path=\"/report\" explains it");
    /* The sizes of the slow calls are like any others. */
    assert_lacks(must("callsight run --args handle -- ./app"), "explains it");
}

Test(arguments, are_replayed_in_order_under_the_filters)
{
    build("callsight cc gcc -O2", "server.c");
    must("callsight run --args 'handle:size,return' -- ./app");
    const char *calls = must("callsight analyze --format replay --filter '^(main|handle|pass)$' | "
                             "cut -c27- | sed 's/  \\[.*//'");
    assert_contains(calls, "\nmain {\n  handle(size=0) = 201\n  handle(size=1) = 200\n");
    assert_contains(calls, "\n  handle(size=99) = 200\n  pass\n  pass\n} main\n");
    const char *start =
        must("callsight analyze --format replay | awk '/size=41/ { printf \"%%s\", $1 }'");
    calls = must("callsight analyze --format replay --from %s", start);
    assert_contains(calls, "size=42");
    assert_lacks(calls, "size=39");
}

static void check_pointers(const char *forbidden)
{
    assert_contains(must("callsight run --args look --args 'pass:request->next->path' --args "
                         "'handle:request->user,request->level,request->urgent' -- ./app %s",
                         forbidden),
                    "done");
    const char *calls = must("callsight analyze --format replay");
    assert_contains(calls, "look(text=\"say \\\"hi\\\"\\n");
    assert_lacks(calls, "\033");
    assert_contains(calls, "look(text=NULL)");
    assert_contains(calls, "look(text=<unreadable at 0x8>)");
    assert_contains(calls, formatted("look(text=\"%.256s…\")", must("printf 'x%%.0s' $(seq 300)")));
    assert_contains(calls, "look(text=\"xxx…\")");
    assert_contains(calls, "000>)");
    assert_contains(calls, "path=<behind a null pointer>");
    assert_contains(calls, "path=<unreadable at 0x7fff00000000000>");
    assert_contains(calls, "user=\"12345678\", request->level=-7, request->urgent=-1");
}

Test(arguments, bad_pointers_do_no_harm_under_any_filter)
{
    build("callsight cc gcc -O2", "server.c");
    check_pointers("");
    check_pointers("1");
    check_pointers("2");
    assert_contains(must("callsight run --args look -- ./app 3"), "done");
    assert_contains(must("callsight calls -f look"), "text=<unreadable in this sandbox>");
}

static void check_classes(const char *compiler)
{
    build(compiler, "classes.cpp");
    const char *calls =
        must("callsight run --args Store::find --args 'Store::find:this->name' --args by_value "
             "--args Store::Store --args fails --args by_reference "
             "--args 'by_reference:sole->name,shared->limit' --format replay -- ./app");
    const char *parts[] = {"(this=0x",
                           "first=5)",
                           "key=\"k␀y\", prefix=\"pre\", mode=Safe, this->name=\"a name that is",
                           "(text=\"short\", counted.count=3, arg3=",
                           "number=42, wide=1.5, huge=18446744073709551616)",
                           " = 0.1",
                           "(order.id=7, order.note=\"rush\", sole=0x",
                           "sole->name=\"one\", shared->limit=9)",
                           " Store::find(this=0x",
                           "(code=1)"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        cr_expect(strstr(calls, parts[i]), "%s: no %s in\n%s", compiler, parts[i],
                  must("callsight analyze --format replay --filter 'Store|by_|fails'"));
    assert_contains(calls, " = \"k␀y!\"");
    assert_contains(must("callsight calls -f Store::find"), " main > Store::find(this=0x");
    cr_assert_null(cJSON_GetObjectItem(listed("-f fails", "calls")->child, "returned"));
}

Test(arguments, of_cpp_under_gcc)
{
    check_classes("callsight cc g++ -std=c++17 -O0");
    check_classes("callsight cc g++ -std=c++17 -O2");
}

Test(arguments, of_cpp_under_clang)
{
    check_classes("callsight cc clang++ -std=c++17 -O0");
    check_classes("callsight cc clang++ -std=c++17 -O2");
}

Test(arguments, of_inlined_calls_are_found_by_source_hooks)
{
    write_file("inlined.c", "volatile int sink = 4;\n"
                            "static inline void store(int value) { sink = value; }\n"
                            "int main(void) { store(sink + 1); store(7); return 0; }\n");
    for (int is_clang = 0; is_clang < 2; is_clang++) {
        must("callsight cc --hooks source %s -O2 inlined.c -o app", is_clang ? "clang" : "gcc");
        const char *calls = must("callsight run --args store --format replay -- ./app");
        /* Clang's debug info begins only after the hook. */
        assert_contains(calls, is_clang ? "store(value=<not available>)" : "store(value=5)");
        assert_contains(calls, is_clang ? "store(value=<not available>)" : "store(value=7)");
    }
}

Test(arguments, keep_a_hot_function_timed)
{
    write_file("hot.c",
               "volatile int sink;\n__attribute__((noinline)) void tick(int i) { sink = i; }\n"
               "int main(void) { for (int i = 0; i < 1000000; i++) tick(i); return 0; }\n");
    write_file("trace.config", "args tick\n");
    must("callsight cc gcc -O2 hot.c -o app && callsight run -- ./app");
    cr_assert_eq(cJSON_GetArraySize(listed("--where 'i>=999998'", "calls")), 2);
}

Test(arguments, unknown_names_are_refused_before_the_run)
{
    build("callsight cc gcc -O2", "server.c");
    assert_refused("run --args handel -- ./app", "no function 'handel'", "did you mean handle?");
    assert_refused("run --args handle:requst -- ./app", "no parameter 'requst'",
                   "did you mean request?");
    assert_refused("run --args 'handle:request->pth' -- ./app", "request has no field 'pth'",
                   "did you mean path?");
    assert_refused("run --args 'handle:size->x' -- ./app", "size has no field 'x'", "no struct");
    assert_refused("run --args 'handle:request+1' -- ./app", "cannot follow", "->FIELD");
    write_file("trace.config", "\nargs handle:request->pth\n");
    assert_refused("run -- ./app", "trace.config:2: request has no field", "did you mean path?");
}

Test(arguments, the_report_says_what_is_missing)
{
    build("callsight cc gcc -O2", "server.c");
    must("callsight run --mode summary --args handle -- ./app");
    cr_assert(has_notice(analyze_json(""), "keeps no single calls"));
    must("strip -g app && callsight run --args handle -- ./app");
    const cJSON *report = analyze_json("");
    cr_assert(has_notice(report, "the arguments of handle are missing: it has no debug info"));
    cr_assert_eq(row_number(report, "handle", "calls"), 100);
    const char *const unpatched[] = {"gcc -g -O2 -static", "gcc -O2 -s"};
    for (size_t i = 0; i < COUNT_OF(unpatched); i++) {
        build(formatted("%s %s", unpatched[i], repository_path(LONG_ENOUGH)), "server.c");
        assert_contains(must("callsight run --memory --args handle -- ./app"), "done");
        cr_assert(has_notice(analyze_json(""), "the arguments of handle are missing"));
    }
}
