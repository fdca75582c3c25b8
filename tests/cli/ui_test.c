/* `callsight ui`, through a real socket on 127.0.0.1. */
#include "engine/base/text.h"
#include "tests/cli/export_fixture.h"
#include "tests/support/support.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

SANDBOX_SUITE(ui);

#define CURL "curl -s --noproxy '*' --path-as-is "

typedef struct {
    pid_t pid;
    const char *url; /* ends in a slash */
} Server;

static Server start_server_with(const char *arguments)
{
    const char *command = formatted("exec callsight ui --port 0 %s >url 2>messages", arguments);
    pid_t pid = fork();
    cr_assert_geq(pid, 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed assertion must not leave it running */
        execlp("sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    wait_until("grep -q '^http://127.0.0.1:[0-9]*/[0-9a-f]\\{32\\}/$' url");
    return (Server){pid, must("tr -d '\\n' <url")};
}

static Server start_server(void)
{
    return start_server_with("");
}

static void stop_server(Server server)
{
    int status;
    kill(server.pid, SIGTERM);
    cr_assert_eq(waitpid(server.pid, &status, 0), server.pid);
    cr_assert_eq(status, 0);
}

static long status_of(Server server, const char *path, const char *options)
{
    return strtol(must(CURL "-o body -w '%%{http_code}' %s '%s%s'", options, server.url, path),
                  NULL, 10);
}

Test(ui, waits_for_a_trace_and_sends_each_version_once)
{
    Server server = start_server();
    wait_until(CURL "%sdata | grep -q 'Waiting for a trace'", server.url);
    Error error = {0};
    cr_assert(export_fixture_write("traces", &error), "%s", error.message);
    wait_until(CURL "%sdata >update && grep -q '\"calls\":25,' update", server.url);
    wait_until(CURL "\"%sdata?since=$(" CURL "%sdata | cut -d, -f1 | cut -d: -f2)\" | "
                    "grep -v report | grep -q version",
               server.url, server.url);
    assert_contains(must(CURL "%s", server.url), "<!DOCTYPE html>");
    stop_server(server);
}

Test(ui, follows_a_folder_whose_parents_come_and_go)
{
    Server server = start_server_with("build/debug/traces");
    wait_until(CURL "%sdata | grep -q 'Waiting for a trace'", server.url);
    must("mkdir -p build/debug && echo 'first 100' | callsight import - --out build/debug/traces");
    wait_until(CURL "%sdata | grep -q '\"name\":\"first'", server.url);
    must("rm -r build");
    wait_until(CURL "%sdata | grep -q 'Waiting for a trace'", server.url);
    must("mkdir -p build/debug && echo 'again 100' | callsight import - --out build/debug/traces");
    wait_until(CURL "%sdata | grep -q '\"name\":\"again'", server.url);
    stop_server(server);
}

Test(ui, names_its_filters_and_says_why_they_leave_nothing)
{
    Error error = {0};
    cr_assert(export_fixture_write("traces", &error), "%s", error.message);
    Server server = start_server_with("--thread main --from 5ms");
    wait_until(CURL "%sdata >update && grep -q whyEmpty update", server.url);
    assert_contains(read_file("update"), "\"filters\":[\"from 5.00 ms\",\"threads main\"]");
    assert_contains(read_file("update"), "no calls lie in that time range and those threads");
    stop_server(server);

    must("rm url");
    server = start_server_with("--thread nobody");
    wait_until(CURL "%sdata >update && grep -q 'no thread matches' update", server.url);
    assert_lacks(must(CURL "%sdata", server.url), "report");
    stop_server(server);
}

Test(ui, follows_a_running_program)
{
    write_file("steps.c", "#include <unistd.h>\n"
                          "__attribute__((noinline)) void early_step(void) { usleep(100); }\n"
                          "__attribute__((noinline)) void late_step(void) { usleep(100); }\n"
                          "int main(void) {\n"
                          "    alarm(120);\n"
                          "    while (access(\"go\", F_OK)) early_step();\n"
                          "    while (access(\"stop\", F_OK)) late_step();\n"
                          "}\n");
    must("callsight cc gcc -g steps.c -o steps");
    Server server = start_server();
    must("TRACE_ENABLE=1 ./steps >/dev/null 2>&1 &");
    wait_until(CURL "%sdata >update && grep early_step update | grep -q '\"isLive\":true'",
               server.url);
    assert_lacks(read_file("update"), "late_step");
    write_file("go", "");
    wait_until(CURL "%sdata | grep -q late_step", server.url);
    write_file("stop", "");
    wait_until(CURL "%sdata | grep -q '\"isLive\":false'", server.url);
    stop_server(server);
}

Test(ui, only_reads_and_only_for_its_own_host)
{
    Server server = start_server();
    const char *own[] = {"localhost:9999", "LOCALHOST", "127.0.0.1", "[::1]:80"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        cr_assert_eq(status_of(server, "", formatted("-H 'Host: %s'", own[i])), 200, "%s", own[i]);
    const char *foreign[] = {"site.invalid", "localhost.invalid", "localhost:1@site.invalid",
                             "[::1",         "192.0.2.1",         ""};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        cr_assert_geq(status_of(server, "data", formatted("-H 'Host: %s'", foreign[i])), 400, "%s",
                      foreign[i]);
    cr_assert_eq(status_of(server, "data", "-d x=1"), 405);
    cr_assert_eq(status_of(server, "messages", ""), 404);
    cr_assert_eq(status_of(server, "traces/../messages", ""), 404);
    stop_server(server);
}

Test(ui, shows_nothing_without_its_token)
{
    Error error = {0};
    cr_assert(export_fixture_write("traces", &error), "%s", error.message);
    Server server = start_server();
    wait_until(CURL "%sdata | grep -q calls", server.url);
    const char *token = must("cut -d/ -f4 url | tr -d '\\n'");
    Server bare = {.url = must("cut -d/ -f1-3 url | tr '\\n' /")};
    const char *paths[] = {"",
                           "data",
                           "data?since=0",
                           "/data",
                           "favicon.ico",
                           formatted("%.31s/data", token),
                           formatted("%.31sx/data", token),
                           formatted("%s0/data", token)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        cr_assert_eq(status_of(bare, paths[i], "-D headers"), 403, "%s", paths[i]);
        assert_contains(read_file("body"), "whole address");
        assert_lacks(must("cat headers body"), token);
    }
    assert_contains(must(CURL "-I %s", server.url), "Referrer-Policy: no-referrer");
    assert_lacks(must("tr '\\0' ' ' </proc/%d/cmdline; cat messages", server.pid), token);
    stop_server(server);

    must("rm url");
    server = start_server();
    assert_lacks(server.url, token);
    stop_server(server);
}

Test(ui, explains_a_port_that_it_cannot_have)
{
    Server server = start_server();
    Outcome taken = shell("callsight ui --port $(cut -d: -f3 url | cut -d/ -f1)");
    cr_assert_eq(taken.status, 1);
    assert_contains(taken.err, "--port");
    cr_assert_eq(shell("callsight ui --port 70000").status, 2);
    stop_server(server);
}

Test(ui, its_library_is_not_loaded_by_other_commands)
{
    const char *libraries = must("ldd %s", build_path("callsight"));
    assert_contains(libraries, "libc.so");
    assert_lacks(libraries, "microhttpd");
}

/* What the server's object calls, in a build of the test's own that searches ./headers first. */
static const char *calls_of_the_server_object(void)
{
    must("make -C %s BUILD=\"$PWD/build\" CPPFLAGS=-I\"$PWD/headers\" "
         "\"$PWD/build/objects/cli/web/http.o\"",
         repository_path(""));
    return must("nm -u build/objects/cli/web/http.o");
}

Test(ui, is_built_once_its_library_has_been_installed)
{
    must("mkdir headers && echo '#error not installed' >headers/microhttpd.h");
    assert_lacks(calls_of_the_server_object(), "dlopen");
    must("rm headers/microhttpd.h");
    assert_contains(calls_of_the_server_object(), "dlopen");
}
