/* `run` under an interactive shell in a real terminal. */
#include "tests/support/support.h"

#define TMUX "tmux -S socket -f /dev/null "

static void open_terminal(void)
{
    sandbox_enter();
    must("callsight cc --hooks source gcc %s -o app",
         repository_path("tests/cli/run_programs/subject.c"));
    must(TMUX "new-session -d -x 120 -y 100 'PS1=prompt: exec bash --norc'");
}

static void close_terminal(void)
{
    shell(TMUX "kill-server");
    sandbox_leave();
}

TestSuite(run_terminal, .init = open_terminal, .fini = close_terminal, .timeout = 300);

static void expect(const char *pattern)
{
    wait_until(TMUX "capture-pane -p | grep '%s'", pattern);
}

static void type(const char *line)
{
    must(TMUX "send-keys '%s' Enter", line);
}

static void press(const char *key)
{
    must(TMUX "send-keys %s", key);
}

static void converse(const char *word)
{
    type(word);
    expect(formatted("got %s", word));
}

Test(run_terminal, the_program_reads_keys_and_can_be_suspended_and_interrupted)
{
    type("callsight run ./app echo");
    expect("^ready");
    converse("one");
    press("C-z");
    expect("Stopped");
    type("fg; echo status $?");
    wait_until("! ps -o stat= -p $(" TMUX "capture-pane -p | sed -n 's/^ready //p') | grep T");
    converse("two");
    press("C-c");
    expect("^status 0");
    expect("echo_lines");
}

Test(run_terminal, ctrl_c_counts_even_if_the_program_catches_it)
{
    type("callsight run ./app catch; echo status $?");
    expect("^ready");
    press("C-c");
    expect("^status 0");
    expect("stopped on request");
}

Test(run_terminal, keys_reach_a_program_in_a_new_session_or_group)
{
    type("callsight run ./app catch setsid; echo first $?");
    expect("^ready");
    converse("one");
    press("C-c");
    expect("^first 0");
    expect("stopped on request");
    type("clear; callsight run ./app catch setpgid");
    wait_until("! " TMUX "capture-pane -p | grep '^first'");
    expect("^ready");
    converse("two");
    press("C-z");
    expect("Stopped");
    type("fg; echo second $?");
    wait_until("! ps -o stat= -p $(" TMUX "capture-pane -p | sed -n 's/^ready //p') | grep T");
    converse("three");
    press("C-c");
    expect("^second 0");
    expect("stopped on request");
}

Test(run_terminal, a_shell_with_job_control_runs_as_the_program)
{
    type("callsight run env PS1=inner: bash --norc; echo status $?");
    expect("^inner:");
    type("./app echo");
    expect("^ready");
    press("C-z");
    expect("Stopped");
    type("fg; exit");
    wait_until("! ps -o stat= -p $(" TMUX "capture-pane -p | sed -n 's/^ready //p') | grep T");
    converse("one");
    press("C-d");
    expect("^status 0");
    expect("echo_lines");
}

Test(run_terminal, in_a_pipeline_the_program_gets_the_terminal_when_it_asks)
{
    type("callsight run ./app echo | cat; echo status ${PIPESTATUS[0]}");
    expect("^ready");
    converse("one");
    press("C-d");
    expect("^status 0");
    expect("^subject done");
}

Test(run_terminal, modes_are_restored_after_a_program_is_killed)
{
    write_file("script", "stty -g >before\n"
                         "callsight run sh -c './app; stty raw -echo; kill -9 $$'\n"
                         "echo $? >status; stty -g >after\n");
    type("sh script");
    wait_until("test -s after");
    must("cmp before after && grep 137 status");
}
