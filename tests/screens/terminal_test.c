/* The browser in a real terminal: tmux. */
#include "tests/screens/screens_support.h"

#include <signal.h>
#include <unistd.h>

static void enter_in_tmux(void)
{
    screens_enter();
    write_fixed_trace("traces", false);
    tmux_start(80, 24);
}

TestSuite(terminal, .init = enter_in_tmux, .fini = screens_leave, .timeout = 300);

static void start_browser(const char *environment)
{
    write_file("start", "stty -g >modes-before; echo $$ >pid; ulimit -c 0; exec callsight\n");
    tmux_type(
        formatted("clear; env %s sh start; echo status $?.; stty -g >modes-after", environment));
    tmux_wait_for("Hot path");
}

static pid_t browser_pid(void)
{
    return (pid_t)strtol(read_file("pid"), NULL, 10);
}

static void assert_restored(int status)
{
    tmux_wait_for(formatted("status %d.", status));
    wait_until("test -s modes-after");
    must("cmp modes-before modes-after && rm modes-after");
    cr_assert_str_eq(
        tmux("display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}'"),
        "0 1 0 0\n");
}

Test(terminal, is_restored_however_the_browser_ends)
{
    start_browser("");
    tmux_keys("q");
    assert_restored(0);
    start_browser("");
    tmux_keys("/ C-c");
    assert_restored(128 + SIGINT);
    static const int signals[] = {SIGTERM, SIGHUP, SIGSEGV, SIGABRT};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        start_browser("");
        kill(browser_pid(), signals[i]);
        assert_restored(128 + signals[i]);
    }
}

Test(terminal, leaves_project_for_a_trace_that_arrives_before_any_key)
{
    tmux_type("callsight browse later");
    tmux_wait_for("Doctor");
    must("mv traces later");
    tmux_wait_for("Hot path");
}

Test(terminal, closing_ends_the_browser)
{
    start_browser("");
    tmux("kill-server");
    wait_until("! ps -o stat= -p %d | grep -v Z", browser_pid());
}

Test(terminal, losing_the_browser_leaves_no_child)
{
    write_file("Makefile", "app: app.c\n\t$(CC) -o $@ $^\n");
    write_file("app.c", "#include <stdlib.h>\n"
                        "int main(void) { return system(\"test ! -e waits || \"\n"
                        "    \"{ echo $$ >child; exec sleep 600; }\"); }\n");
    must("callsight build && callsight run -- .callsight/build/app && touch waits");
    static const int signals[] = {SIGHUP, SIGSEGV};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        start_browser("");
        tmux_keys("r");
        wait_until("test -s child");
        kill(browser_pid(), signals[i]);
        assert_restored(128 + signals[i]);
        wait_until("! ps -o stat= -p $(cat child) | grep -v Z");
        must("flock traces true"); /* which a janitor may still hold */
        must("rm child waits && callsight run -- .callsight/build/app && touch waits");
    }
}

Test(terminal, is_given_back_on_ctrl_z)
{
    start_browser("");
    tmux_keys("2 j C-z");
    tmux_wait_for("ready$");
    tmux_type("fg");
    tmux_wait_for_cursor_on("<Get>");
    tmux_keys("Down");
    tmux_wait_for("─ http::Router::match<Post>");
}

Test(terminal, shows_what_a_screenshot_shows_through_resizes)
{
    start_browser("");
    tmux_keys("2 Down Down");
    tmux("resize-window -x 40 -y 10");
    tmux_wait_for("needs 60x16");
    tmux("resize-window -x 160 -y 48");
    tmux_wait_for(screen_after("2 jj", "--size 160x48 | tail -n +3"));
}

Test(terminal, reports_the_mouse)
{
    start_browser("");
    tmux("send-keys -l \"$(printf '\\033[M -\"\\033[M#-\"')\"");
    tmux_wait_for("function");
    tmux("send-keys -l \"$(printf '\\033[MaA(')\"");
    tmux_wait_for("─ walk_template");
}

Test(terminal, gets_colours_that_it_has)
{
    static const struct {
        const char *environment, *has, *lacks;
    } cases[] = {
        {"", "[48;5;", "[46m"},
        {"TERM=screen", "[46m", "8;5;"},
        {"NO_COLOR=1", "7m", "8;5;"},
        {"LC_ALL=C", "- Findings --", "─"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_browser(cases[i].environment);
        tmux_wait_for("? help");
        assert_contains(tmux("capture-pane -p %s", i < 3 ? "-e" : ""), cases[i].has);
        assert_lacks(tmux("capture-pane -p -e"), cases[i].lacks);
        tmux_keys("q");
        assert_restored(0);
    }
}

Test(terminal, without_a_full_screen_is_refused)
{
    tmux_type("TERM=dumb callsight; echo status $?.");
    assert_contains(tmux_wait_for("status 1."), "'dumb' has no full screen");
    assert_contains(shell("callsight browse").err, "needs a terminal");
}

/* What the browser sent up to now: the copy that ends it is not counted. */
static size_t bytes_sent(int copies)
{
    tmux_keys("y");
    wait_until("test $(grep -a -o ']52;c;' sent | wc -l) = %d", copies);
    const char *sent = read_file("sent"), *copy = sent;
    while (copies--)
        copy = strstr(copy + 1, "\033]52;c;");
    return copy - sent;
}

static const char *wake_ups(void)
{
    return must("cat /proc/%d/task/*/status | grep ctxt_switches", browser_pid());
}

Test(terminal, gets_little_for_a_move_and_nothing_when_idle)
{
    start_browser("");
    tmux_keys("2");
    tmux_wait_for("─ parse_headers");
    tmux_wait_for("/ filter"); /* the end of that picture, which is no part of the move */
    tmux("pipe-pane 'cat >>sent'");
    tmux_keys("j");
    tmux_wait_for("─ http::Router::match<Get>");
    cr_assert_lt(bytes_sent(1), 1000);
    tmux_wait_for("copied");

    /* Even a timer of a second would wake it in every one of these spells. */
    bool has_slept = false;
    for (int spell = 0; spell < 20 && !has_slept; spell++) {
        const char *before = wake_ups(), *sent = read_file("sent");
        usleep(1100 * 1000);
        has_slept = strcmp(before, wake_ups()) == 0 && strcmp(sent, read_file("sent")) == 0;
    }
    cr_assert(has_slept);
}

Test(terminal, gets_the_copied_name)
{
    tmux("set -s set-clipboard on");
    start_browser("");
    tmux_keys("2 y");
    tmux_wait_for("copied parse_headers");
    cr_assert_str_eq(tmux("show-buffer"), "parse_headers");
}

Test(terminal, is_lent_to_the_editor)
{
    write_file("editor",
               "echo \"editing $1 $(basename \"$2\")\"; read -r line; echo \"$line\" >typed\n");
    start_browser("EDITOR=\"sh editor\"");
    tmux_keys("2 e");
    tmux_wait_for("editing +20 server.c");
    tmux_type("hello");
    tmux_wait_for("─ parse_headers");
    cr_assert_str_eq(read_file("typed"), "hello\n");
    tmux_keys("q");
    assert_restored(0);
}

Test(terminal, follows_a_program_that_is_running)
{
    write_file("ticks.c", "#include <stdio.h>\n"
                          "__attribute__((noinline)) void tick(void) { puts(\"\"); }\n"
                          "int main(void) { while (getchar() == 't') tick(); }\n");
    must("rm -r traces && callsight cc gcc -O1 -o ticks ticks.c && mkfifo input");
    tmux_type("callsight browse --pane functions");
    tmux_wait_for("traces");
    tmux("new-window -d 'callsight run -- ./ticks <>input'");
    must("printf ttt >input");
    tmux_wait_for(" 3  tick");
    tmux_wait_for("live");
    must("printf tttt >input");
    tmux_wait_for(" 7  tick");
    must("printf q >input");
    tmux_wait_until_gone("live");
    tmux_wait_for(" 7  tick");
}

Test(terminal, an_unknown_type_is_taken_for_a_common_one)
{
    start_browser("TERM=xterm-unheard-of");
    tmux_keys("3 q");
    assert_restored(0);
}

static void paste(const char *text)
{
    write_file("pasted", text);
    tmux("load-buffer pasted \\; paste-buffer -p");
}

Test(terminal, a_paste_is_text_and_never_keys)
{
    start_browser("");
    paste("xbq\nq\n");
    tmux_wait_for("no prompt is open");
    tmux_keys("/");
    paste("päth \\\nxq\nq\033[A\n");
    tmux_wait_for("Filter: päth xq q [A\n");
    tmux_keys("Escape");
    tmux_wait_until_gone("Filter:");
    tmux_keys("q");
    assert_restored(0);
    must("test ! -e trace.config");
}

Test(terminal, prompts_move_by_words_and_bring_back_earlier_answers)
{
    start_browser("");
    tmux_keys("/ one::two Space three C-Left M-b X C-Right M-f Y");
    tmux_wait_for("Filter: one::Xtwo threeY");
    tmux_keys("Enter / C-u new Enter / C-u draft Up");
    tmux_wait_for("Filter: one::Xtwo threeY");
    tmux_keys("Down");
    tmux_wait_for("Filter: draft");
}

/* It alone has that colour behind the top line. */
static void wait_for_light_theme(void)
{
    wait_until("tmux -S tmux.socket capture-pane -pe | head -n 1 | grep -q '48;5;253'");
}

Test(terminal, the_theme_suits_the_background_until_one_is_chosen)
{
    tmux("set -p window-style bg=#fdf6e3");
    start_browser("");
    wait_for_light_theme();
    tmux_keys(": t h e m e Enter d a r k Enter q");
    assert_restored(0);
    start_browser("");
    tmux_keys("2");
    tmux_wait_until_gone("Hot path");
    assert_lacks(tmux("capture-pane -pe"), "48;5;253");
    tmux_keys(": t h e m e Enter a u t o Enter");
    wait_for_light_theme();
}
