/* The Project pane, and the loop of building, running and excluding. */
#include "tests/screens/screens_support.h"

#include <unistd.h>

#define IN_CHECKLIST "j enter "
#define TICK "space "

static const char program[] =
    "#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n"
    "void noisy(void), quiet(void);\n"
    "int main(int argc, char **argv)\n{\n"
    "    char name[32];\n"
    "    for (int i = 0; i < 500; i++)\n        noisy();\n"
    "    quiet();\n"
    "    printf(\"\\033[31mworking\\r\\033[Kresult\\t%d\\033]0;title\\a\\n\", 6 * 7);\n"
    "    if (argc > 1 && !strcmp(argv[1], \"ask\") && scanf(\"%31s\", name) == 1)\n"
    "        printf(\"hello %s on terminal %d\\n\", name, isatty(0));\n"
    "    if (argc > 1 && !strcmp(argv[1], \"wait\")) {\n"
    "        printf(\"pid %d.\\n\", getpid());\n        pause();\n    }\n"
    "    return 0;\n}\n";

static void enter_fresh_project(void)
{
    screens_enter();
    write_file("shop/Makefile", "app: main.o lib/work.o\n\t$(CC) -o $@ $^\n");
    write_file("shop/main.c", program);
    write_file("shop/lib/work.c", "void noisy(void) {}\nvoid quiet(void) {}\n");
    cr_assert_eq(chdir("shop"), 0);
}

TestSuite(project, .init = enter_fresh_project, .fini = screens_leave, .timeout = 300);

static const char *screen(const char *keys)
{
    return screen_after(keys, "");
}

Test(project, matches_its_saved_screens)
{
    assert_saved_screens("project", "");
    write_file("trace.config", "exclude-symbol noisy\nexclude gone.c\n");
    assert_saved_screens("project-selection", IN_CHECKLIST "enter j");
    assert_saved_screens("project-run", "jjj enter j");
}

Test(project, ticks_edit_the_config_and_keep_its_comments)
{
    write_file("trace.config", "# mine\n");
    assert_contains(screen(IN_CHECKLIST "enter j " TICK), "2 of 3 functions, 2 of 2 sources");
    assert_contains(screen(IN_CHECKLIST "j " TICK), "1 of 3 functions, 1 of 2 sources");
    cr_assert_str_eq(read_file("trace.config"), "# mine\nexclude-symbol noisy\nexclude main.c\n");
    assert_contains(screen(IN_CHECKLIST "enter j " TICK "jj " TICK), "3 of 3 functions");
    cr_assert_str_eq(read_file("trace.config"), "# mine\n");

    write_file("trace.config", "include main.c\n");
    assert_contains(screen(IN_CHECKLIST "/ q u i enter j " TICK), "2 of 3 functions");
    cr_assert_str_eq(read_file("trace.config"), "include main.c\ninclude-func quiet 0\n");
}

Test(project, a_tick_never_undoes_a_wider_line)
{
    write_file("trace.config", "exclude *.c # all\n");
    assert_contains(screen(IN_CHECKLIST TICK), "is excluded by 'exclude *.c' (trace.config:1)");
    cr_assert_str_eq(read_file("trace.config"), "exclude *.c # all\n");
    assert_contains(screen(IN_CHECKLIST "G " TICK), "3 of 3 functions");
    cr_assert_str_eq(read_file("trace.config"), "# all\n");
}

Test(project, says_what_is_wrong_with_the_config_or_the_folder)
{
    write_file("trace.config", "\nexlude a.c\n");
    assert_contains(screen("j"), "trace.config:2: unknown directive 'exlude'");
    assert_contains(screen("G"), "FAIL  config");
    must("rm Makefile trace.config");
    assert_contains(screen(""), "found no Make, CMake, Meson or autotools project");
}

Test(project, init_copies_the_runtime_and_shows_the_lines)
{
    assert_contains(screen("enter G enter y"), "include $(CALLSIGHT_DIR)/Makefile.callsight");
    must("test -f callsight/trace.c && test -f trace.config");
}

Test(project, remembers_a_build_command_and_a_plain_programs_copy_is_run)
{
    must("make");
    assert_contains(screen("r enter ctrl-u . / a p p enter"), "running the instrumented copy");
    cr_assert_eq(row_number(analyze_json("traces"), "noisy", "calls"), 500);

    must("rm -r Makefile .callsight traces app && echo 'cc main.c lib/work.c -o own' >mk.sh");
    assert_contains(screen("b s h space m k . s h enter"), "instrumented own");
    assert_contains(screen("r enter"), "result  42");
}

static void start_browser(void)
{
    tmux_start(100, 30);
    tmux_type("EDITOR=./fix callsight; echo ended $?");
    tmux_wait_for("3 of 3 functions");
}

static void run_first_time(const char *arguments)
{
    tmux_keys("r");
    tmux_wait_for("run: .callsight/build/app");
    tmux_type(arguments);
}

Test(project, does_the_whole_loop_by_keys_alone)
{
    write_file("fix", "#!/bin/sh\necho \"$@\" >edited\nsed -i /oops/d lib/work.c\n");
    must("chmod +x fix && echo oops >>lib/work.c");
    start_browser();
    tmux_keys("r");
    tmux_wait_for("failed at lib/work.c:3");
    tmux_keys("Enter");
    tmux_wait_for("▶ lib/work.c:3");
    tmux_keys("e");
    wait_until("! grep oops lib/work.c");
    assert_contains(read_file("edited"), "+3 ");
    tmux_wait_for("failed at");

    run_first_time("");
    tmux_wait_for("the program exited");
    tmux_wait_for("1 run kept");
    assert_lacks(tmux_wait_for("result  42"), "working");
    tmux_wait_for("502 calls");
    tmux_keys("2 f n o i s y Enter x");
    tmux_wait_for("noisy is excluded");
    tmux_keys("r");
    tmux_wait_for(" 2 calls");
    tmux_wait_for("run 2");
    tmux_wait_for("the program exited");
    const char *after = tmux_wait_for("quiet");
    assert_lacks(after, "noisy");
    assert_lacks(after, "Selection");
    cr_assert_str_eq(read_file("trace.config"), "exclude-symbol noisy\n");

    tmux_keys("8");
    tmux_wait_for("noisy");
    tmux_keys("q");
    tmux_wait_for("ended 0");
    must("test ! -e main.o && test ! -e app");
    assert_contains(screen("9"), "Run        .callsight/build/app");
}

static long shown_pid(void)
{
    return strtol(strstr(tmux_wait_for("pid "), "pid ") + strlen("pid "), NULL, 10);
}

Test(project, stops_a_program_by_key_by_timeout_and_on_quitting)
{
    start_browser();
    run_first_time("wait");
    const char *first = formatted("pid %ld.", shown_pid());
    tmux_keys("X");
    tmux_wait_for("the program was stopped on request");
    tmux_wait_for("1 run kept");

    tmux_keys("r");
    tmux_wait_for("running…");
    tmux_wait_until_gone(first);
    long pid = shown_pid();
    must("test -d /proc/%ld", pid);
    tmux_keys("q");
    tmux_wait_for("ended 0");
    must("test ! -d /proc/%ld", pid);

    assert_contains(screen("9 jjj enter j enter 1 enter r"), "was stopped by the timeout");
}

Test(project, hands_the_terminal_to_a_program)
{
    screen("jjj enter jjjj space");
    start_browser();
    run_first_time("ask");
    tmux_wait_until_gone("Selection");
    tmux_wait_for("result");
    tmux_type("ada");
    tmux_wait_for("hello ada on terminal 1");
    tmux_wait_for("Press");
    tmux_keys("Enter");
    tmux_wait_for("1 run kept");
}
