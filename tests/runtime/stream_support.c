/* See stream_support.h. */
#include "tests/runtime/stream_support.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static ARRAY(pid_t) running;

void stream_enter(void)
{
    sandbox_enter();
    unsetenv("PORT");
    setenv("SHM", formatted("/callsight-test-%d-%lx", (int)getpid(), (long)time(NULL)), 1);
}

void stream_leave(void)
{
    ARRAY_EACH(pid, &running)
        if (*pid)
            finish(*pid, SIGKILL);
    ARRAY_FREE(&running);
    shell("rm -f /dev/shm$SHM /dev/shm$SHM.process-*");
    sandbox_leave();
}

pid_t start(const char *format, ...)
{
    Text command = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add(&command, "exec ");
    text_vaddf(&command, format, arguments);
    va_end(arguments);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command.data, NULL);
        _exit(127);
    }
    cr_assert_gt(pid, 0);
    text_free(&command);
    ARRAY_PUSH(&running, pid);
    return pid;
}

int finish(pid_t pid, int signal)
{
    int status = 0;
    if (signal)
        kill(pid, signal);
    waitpid(pid, &status, 0);
    ARRAY_EACH(each, &running)
        if (*each == pid)
            *each = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void reserve_port(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    cr_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    setenv("PORT", formatted("%d", ntohs(address.sin_port)), 1);
}

pid_t start_server(const char *options)
{
    unlink("port");
    pid_t pid =
        start("callsight serve --host 127.0.0.1 --port ${PORT:-0} %s >port 2>>server.log", options);
    while (access("port", F_OK) != 0 || !strchr(read_file("port"), '\n')) {
        cr_assert_eq(waitpid(pid, NULL, WNOHANG), 0, "%s", read_file("server.log"));
        usleep(2000);
    }
    setenv("PORT", formatted("%ld", strtol(strrchr(read_file("port"), ' '), NULL, 10)), 1);
    return pid;
}

pid_t start_client(const char *options)
{
    return start("trace_stream %s $SHM 127.0.0.1 $PORT 2>>client.log", options);
}

pid_t start_streaming(const char *command)
{
    return start("env TRACE_ENABLE=1 TRACE_SHM=$SHM %s >program.log 2>&1", command);
}

void build_streamed(void)
{
    build_traced(&gcc_source, formatted("%s -o streamed", program_path("streamed.c")));
}
