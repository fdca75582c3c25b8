/* Costs by source line, and callers by function, on programs that were built and run. */
#include "tests/screens/screens_support.h"

#include <sched.h>

SCREENS_SUITE(source);

/* `work` spends nine tenths of its time in the helper that is inlined on line 17. */
static void run_program_with_inlined_helpers(void)
{
    write_file("app.c",
               "#include <unistd.h>\n"
               "#define INLINED static inline __attribute__((always_inline))\n"
               "volatile unsigned sum;\n"
               "__attribute__((noinline)) void leaf(int us) { if (us) usleep(us); sum++; }\n"
               "INLINED void wrap(int us) { leaf(us); }\n"
               "INLINED void spin(unsigned turns)\n"
               "{\n"
               "    while (turns--)\n"
               "        sum += turns;\n"
               "}\n"
               "__attribute__((noinline)) void work(void)\n"
               "{\n"
               "    wrap(0);\n"
               "    wrap(30000); /* the sleep */\n"
               "    wrap(0); wrap(0); wrap(0);\n"
               "    spin(10000000); /* the cheap loop */\n"
               "    spin(90000000); /* the costly loop */\n"
               "}\n"
               "int main(void) { work(); return 0; }\n");
    /* On one CPU, the program cannot run ahead of a stalled callsight and lose samples. */
    must("callsight cc gcc -O2 -g -o app app.c && taskset -c %d callsight run -- ./app",
         sched_getcpu());
}

Test(source, opens_on_the_costliest_line_in_three_keys)
{
    run_program_with_inlined_helpers();
    tmux_start(80, 24);
    tmux_type("callsight");
    tmux_wait_for("Hot path");
    tmux_keys("f work Enter c");
    tmux_wait_for("spin, inlined");
    tmux_wait_for_cursor_on("17 │    spin(90000000); /* the costly loop */");
}

Test(source, ranks_the_lines_by_the_measure)
{
    run_program_with_inlined_helpers();
    assert_contains(cursor_row(screen_after("f work enter c n", "")), "the cheap loop");
    assert_contains(cursor_row(screen_after("f work enter c n N", "")), "the costly loop");
    assert_contains(cursor_row(screen_after("V blocked enter f work enter c", "")), "the sleep");
    assert_contains(cursor_row(screen_after("V blocked enter f work enter c enter", "")),
                    "void leaf(int us)");
    cr_assert_str_eq(screen_after("f work enter c kkk enter esc", ""),
                     screen_after("f work enter c kkk", ""));
}

Test(source, groups_callers_and_names_lines_of_their_own_body)
{
    run_program_with_inlined_helpers();
    must("rm app");
    const char *grouped = screen_after("V wall enter f leaf enter 4 k", "");
    assert_contains(cursor_row(grouped), " 5    work");
    assert_contains(cursor_row(grouped), "app.c:14 +2");
    const char *by_line = screen_after("V wall enter f leaf enter 4 space", "");
    assert_contains(by_line, " 1      app.c:13");
    assert_contains(by_line, " 3      app.c:15");
    assert_lacks(by_line, "app.c:5");
}

Test(source, says_when_the_file_was_edited_or_is_gone)
{
    run_program_with_inlined_helpers();
    assert_lacks(screen_after("f work enter c", ""), "edited since");
    must("touch -d '1 minute' app.c");
    assert_contains(screen_after("f work enter c", ""), "edited since");
    must("rm app.c");
    const char *without_file = screen_after("f work enter c", "");
    assert_contains(without_file, "app.c is not on this machine");
    assert_contains(cursor_row(without_file), "17 │");
}

Test(source, finds_a_file_inside_an_amalgamation)
{
    write_file("all.c", "#line 1 \"first.c\"\n"
                        "volatile int sum; /* of another file */\n"
                        "__attribute__((noinline)) void leaf(void) { sum++; }\n"
                        "#line 40 \"second.c\"\n"
                        "int main(void) {\n"
                        "    leaf(); /* the call */\n"
                        "    return 0; }\n");
    must("callsight cc gcc -O2 -g -o app all.c && callsight run --no-samples -- ./app && rm app");
    const char *shown = screen_after("V wall enter f main enter c", "");
    assert_contains(cursor_row(shown), "41 │    leaf(); /* the call */");
    assert_lacks(shown, "of another file");
}
