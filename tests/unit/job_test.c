#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/process/job.h"
#include "tests/support/support.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

SANDBOX_SUITE(job);

static void collect(void *context, const char *bytes, size_t length)
{
    text_add_bytes(context, bytes, length);
}

static Job *start_script(const char *script, JobOptions options, Text *output)
{
    char *argv[] = {"sh", "-c", (char *)script, NULL};
    options.argv = argv;
    options.context = output;
    options.on_output = collect;
    Error error;
    Job *job = job_start(&options, &error);
    cr_assert(job, "%s", error.message);
    return job;
}

/* Until the job ends, or has printed `awaited`. */
static void drive(Job *job, const Text *output, const char *awaited)
{
    while (!job_poll(job) && !(awaited && strstr(text_string(output), awaited)))
        poll(&(struct pollfd){job_descriptor(job), POLLIN}, 1, -1);
}

static JobResult finish(Job *job, Text *output)
{
    drive(job, output, NULL);
    JobResult result = *job_result(job);
    job_free(job);
    write_file("output", text_string(output));
    text_free(output);
    return result;
}

static JobResult run_script(const char *script, JobOptions options)
{
    Text output = {0};
    return finish(start_script(script, options, &output), &output);
}

static void wait_until_gone(const char *pid_file)
{
    wait_until("test -s %s && ! ps -o stat= -p $(cat %s) | grep -qv Z", pid_file, pid_file);
}

Test(job, gives_all_output_in_order_and_the_status)
{
    JobResult result = run_script("echo a; echo b >&2; cat; seq 30000; exit 7", (JobOptions){0});
    cr_assert(result.status == 7 && result.signal == 0 && result.stop == JOB_NOT_STOPPED);
    must("(echo a; echo b; seq 30000) | cmp - output");
}

Test(job, names_the_signal_that_killed_it)
{
    JobResult result = run_script("kill -USR1 $$", (JobOptions){0});
    cr_assert(result.status == 128 + SIGUSR1);
    char *ending = job_describe_ending(&result);
    cr_assert(string_equal(ending, "was killed by SIGUSR1"));
    free(ending);
}

Test(job, uses_its_own_folder_environment_and_path)
{
    write_file("sub/tools/greet", "#!/bin/sh\necho \"${PWD##*/} $KEPT $SET ${GONE-unset}\"\n");
    must("chmod +x sub/tools/greet");
    setenv("KEPT", "kept", 1);
    setenv("SET", "old", 1);
    setenv("GONE", "there", 1);
    StringList changes = {0};
    string_list_split(&changes, "SET=new GONE PATH=tools", " ");
    Text output = {0};
    JobOptions options = {(char *[]){"greet", NULL}, "sub", &changes, .context = &output,
                          .on_output = collect};
    JobResult result;
    cr_assert(job_run(&options, NULL, &result, NULL));
    cr_assert(string_equal(text_string(&output), "sub kept new unset\n"));
    text_free(&output);
    string_list_free(&changes);
}

Test(job, explains_a_program_that_cannot_start)
{
    write_file("here", "");
    Error error;
    cr_assert(!job_start(&(JobOptions){(char *[]){"here", NULL}}, &error));
    cr_assert(error.kind == ERROR_NOT_FOUND);
    assert_contains(error.hint, "./here");
    cr_assert(!job_start(&(JobOptions){(char *[]){"./here", NULL}}, &error));
    assert_contains(error.hint, "chmod");
    cr_assert(waitpid(-1, NULL, WNOHANG) < 0, "a child is left");
}

static bool move_to_folder(void *context)
{
    return chdir(context) == 0;
}

Test(job, a_step_before_the_program_changes_it_alone_or_fails_the_start)
{
    write_file("inner/mark", "");
    JobOptions options = {(char *[]){"test", "-f", "mark", NULL}, .context = "inner",
                          .before_exec = move_to_folder};
    JobResult result;
    cr_assert(job_run(&options, NULL, &result, NULL) && result.status == 0);
    cr_assert(path_exists("inner/mark"));
    options.context = "inner/mark";
    Error error;
    cr_assert(!job_run(&options, NULL, &result, &error));
    assert_contains(error.message, "Not a directory");
}

Test(job, a_timeout_sends_sigterm)
{
    JobResult result = run_script("exec sleep 100", (JobOptions){.timeout_ns = 50 * NS_PER_MS});
    cr_assert(result.stop == JOB_TIMED_OUT && result.signal == SIGTERM && !result.needed_kill);
    cr_assert(result.end_ns - result.start_ns >= 50 * NS_PER_MS);
}

Test(job, what_ignores_sigterm_is_killed_after_the_grace_period)
{
    Text output = {0};
    Job *job = start_script("(trap '' TERM; echo ready; exec sleep 100) & echo $! >child; wait",
                            (JobOptions){.grace_ns = 100 * NS_PER_MS}, &output);
    drive(job, &output, "ready");
    wait_until("test -s child");
    uint64_t cancelled_at = clock_now_ns();
    job_cancel(job);
    JobResult result = finish(job, &output);
    cr_assert(result.stop == JOB_CANCELLED && result.signal == SIGTERM && result.needed_kill);
    cr_assert(clock_now_ns() - cancelled_at >= 100 * NS_PER_MS);
    wait_until_gone("child");
}

Test(job, what_is_left_behind_is_stopped_unless_it_may_linger)
{
    JobResult result = run_script("sleep 100 & echo $! >child", (JobOptions){0});
    cr_assert(result.status == 0 && result.stop == JOB_NOT_STOPPED && result.left_processes);
    wait_until_gone("child");
    result = run_script("(sleep 0.1; echo late) &", (JobOptions){.linger_ns = 100 * NS_PER_S});
    cr_assert(!result.left_processes);
    assert_contains(read_file("output"), "late");
}

/* util-linux's setsid forks only where the call would fail, so $$ shows that it did not. */
Test(job, the_program_may_start_a_session_and_is_still_stopped_whole)
{
    Text output = {0};
    Job *job = start_script("echo $$ >first; exec setsid sh -c 'echo $$ >leader; "
                            "(setsid sh -c \"echo \\$\\$ >daemon; echo ready; exec sleep 100\" &); "
                            "exec sleep 100'",
                            (JobOptions){0}, &output);
    drive(job, &output, "ready");
    job_cancel(job);
    JobResult result = finish(job, &output);
    cr_assert(result.signal == SIGTERM && !result.needed_kill);
    must("cmp first leader && ! kill -0 $(cat daemon)");
}

static bool always(void *context)
{
    return context;
}

#define START_DAEMON                                                                               \
    "rm -f daemon; setsid sh -c 'echo $$ >daemon; exec sleep 100' & "                              \
    "until test -s daemon; do sleep 0.01; done; "

Test(job, a_daemon_runs_on_unless_the_timeout_waits_for_it)
{
    JobResult result = run_script(START_DAEMON "sleep 100 & echo $! >child", (JobOptions){0});
    cr_assert(result.left_processes && result.left_daemon == strtol(read_file("daemon"), NULL, 10));
    wait_until_gone("child");
    must("ps -o stat= -p $(cat daemon) | grep -v Z && kill $(cat daemon)");
    result =
        run_script(START_DAEMON, (JobOptions){.timeout_ns = NS_PER_S, .wants_daemons = always});
    cr_assert(!result.left_daemon && clock_now_ns() - result.start_ns >= NS_PER_S);
    must("! kill -0 $(cat daemon)");
}

Test(job, a_program_may_signal_its_whole_group)
{
    cr_assert(run_script("trap '' TERM; kill 0; exit 3", (JobOptions){0}).status == 3);
    cr_assert(run_script("kill -9 0", (JobOptions){0}).signal == SIGKILL);
}

Test(job, lines_of_a_c_program_arrive_while_it_runs)
{
    write_file("a.c", "#include <stdio.h>\n#include <unistd.h>\n"
                      "int main(void) { puts(\"first\"); pause(); }\n");
    must("gcc a.c");
    Text output = {0};
    Job *job = start_script("echo $$ >child; exec ./a.out", (JobOptions){0}, &output);
    drive(job, &output, "first");
    cr_assert(!job_poll(job));
    job_free(job);
    text_free(&output);
    wait_until_gone("child");
}

Test(job, all_is_stopped_when_its_owner_is_killed)
{
    pid_t owner = fork();
    if (owner == 0) {
        run_script(START_DAEMON "sleep 100 & echo $! >child; wait", (JobOptions){0});
        _exit(0);
    }
    wait_until("test -s child");
    kill(owner, SIGKILL);
    waitpid(owner, NULL, 0);
    wait_until_gone("daemon");
    wait_until_gone("child");
}
