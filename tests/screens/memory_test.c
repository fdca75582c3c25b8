/* Memory in the browser: its pane, the heap in the Timeline, and allocations by line. */
#include "tests/screens/screens_support.h"

SCREENS_SUITE(memory_pane);

static const char *sample_after(const char *keys, const char *pane)
{
    return screen_after(
        keys, formatted("--pane %s %s", pane, repository_path("tests/samples/1.1/values")));
}

Test(memory_pane, lists_paths_and_the_timeline_plots_the_heap)
{
    assert_contains(cursor_row(sample_after("", "memory")), "0.98 KB      1  main (values.c:27)");
    assert_contains(cursor_row(sample_after("right", "memory")),
                    "300 B      1  serve (values.c:21) < main");
    assert_contains(sample_after("", "timeline"), "↑1.27 KB");
}

Test(memory_pane, rows_show_where_paths_part_and_open_their_line)
{
    write_file("app.c", "#include <stdlib.h>\nvoid *volatile kept;\n"
                        "void a_wrapper_with_a_long_name(int size) {\n"
                        "    kept = malloc(size);\n}\n"
                        "void another_that_everyone_calls(int size) {\n"
                        "    a_wrapper_with_a_long_name(size); }\n"
                        "void parse(void) { another_that_everyone_calls(900); }\n"
                        "void render(void) { another_that_everyone_calls(100); }\n"
                        "int main(void) { parse(); render(); }\n");
    must("callsight cc gcc app.c -o app && callsight run --memory -- ./app");
    assert_contains(screen_after("<size:80x24>", "--pane memory"), "… < render < main");
    const char *line = cursor_row(screen_after("enter", "--pane memory"));
    assert_contains(line, "0.98 KB");
    assert_contains(line, "kept = malloc(size);");
}
