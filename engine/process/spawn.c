#include "engine/process/spawn.h"

#include "engine/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

static bool same_variable(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    return strcspn(b, "=") == length && strncmp(a, b, length) == 0;
}

/* The last word on each variable counts. */
static void make_environment(const JobOptions *options, StringList *result)
{
    StringList all = {0};
    for (char **entry = environ; entry && *entry; entry++)
        string_list_add(&all, *entry);
    size_t inherited = all.count;
    if (options->streams == JOB_CAPTURED)
        string_list_add(&all, "TERM=dumb");
    for (size_t i = 0; options->environment && i < options->environment->count; i++)
        string_list_add(&all, options->environment->items[i]);
    for (size_t i = 0; i < all.count; i++) {
        bool is_kept = strchr(all.items[i], '=') != NULL;
        for (size_t later = MAX(i + 1, inherited); is_kept && later < all.count; later++)
            is_kept = !same_variable(all.items[i], all.items[later]);
        if (is_kept)
            string_list_add(result, all.items[i]);
    }
    string_list_free(&all);
}

/* Into a pipe, the C library would hold a program's lines back until 4 KB had gathered. */
static bool open_output(int ends[2])
{
    char name[64];
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] >= 0 && unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof name) == 0)
        ends[1] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[1] >= 0 && tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
        ioctl(ends[1], TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80});
    } else {
        if (ends[0] >= 0)
            close(ends[0]);
        ends[0] = -1;
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
    }
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

/* What the user's shell ignores stays ignored for a job that takes our place, as under nohup. */
static void reset_signals(JobStreams streams)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 &&
            (action.sa_handler != SIG_IGN || streams == JOB_CAPTURED || number == SIGPIPE))
            signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool set_streams(const JobOptions *options, int output)
{
    if (options->streams == JOB_TERMINAL)
        return !options->output_to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
           dup2(output, STDERR_FILENO) >= 0;
}

/* Other threads may have held locks at the fork, so nothing here allocates. */
_Noreturn static void become_program(const JobOptions *options, char **environment, int output,
                                     int gate)
{
    char go;
    if (read(gate, &go, 1) != 1)
        _exit(127);
    if (set_streams(options, output) && (!options->folder || chdir(options->folder) == 0) &&
        (!options->before_exec || options->before_exec(options->context))) {
        reset_signals(options->streams);
        environ = environment;
        execvp(options->argv[0], options->argv);
    }
    int problem = errno;
    send(gate, &problem, sizeof problem, MSG_NOSIGNAL);
    _exit(127);
}

static pid_t fork_held(Keeper *keeper, const JobOptions *options, int output, const int gate[2])
{
    char *nothing[] = {NULL};
    StringList environment = {0};
    make_environment(options, &environment);
    pid_t pid = keeper_fork(keeper, options);
    if (pid == 0) {
        close(gate[0]);
        become_program(options, environment.count ? environment.items : nothing, output, gate[1]);
    }
    string_list_free(&environment);
    return pid;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

bool spawn_held(const JobOptions *options, Spawned *child, Error *error)
{
    *child = (Spawned){.output = -1, .gate = -1};
    if (!options->argv || !options->argv[0])
        return error_set(error, ERROR_USAGE, "there is no command to run");
    if (options->folder && !path_is_folder(options->folder))
        return error_set(error, ERROR_NOT_FOUND, "there is no folder %s", options->folder);
    int output[2] = {-1, -1}, gate[2] = {-1, -1};
    pid_t pid = -1;
    if ((options->streams != JOB_CAPTURED || open_output(output)) &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0)
        pid = fork_held(&child->keeper, options, output[1], gate);
    if (pid < 0) {
        error_from_errno(error, "cannot start %s", options->argv[0]);
        close_if_open(output[0]);
        close_if_open(gate[0]);
    } else {
        child->output = output[0];
        child->gate = gate[0];
    }
    close_if_open(output[1]);
    close_if_open(gate[1]);
    return pid > 0;
}

static bool explain_failure(const JobOptions *options, int problem, Error *error)
{
    const char *program = options->argv[0];
    errno = problem;
    error_from_errno(error, "cannot run %s", program);
    char *path = path_join(options->folder ? options->folder : ".", program);
    bool is_there = path_exists(path), is_folder = path_is_folder(path);
    free(path);
    if (problem == ENOENT && is_there && !strchr(program, '/'))
        return error_hint(error, "it is not on PATH; write ./%s", program);
    if (problem == ENOENT && is_there)
        return error_hint(error, "its interpreter or loader is missing");
    if (problem == ENOENT)
        return error_hint(error, "check the name, or build it first");
    if (problem == EACCES && is_there)
        return error_hint(error, is_folder ? "it is a folder" : "make it executable with chmod +x");
    return false;
}

bool spawn_release(Spawned *child, const JobOptions *options, Error *error)
{
    int problem = 0;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    ssize_t size = TEMP_FAILURE_RETRY(recv(child->gate, &problem, sizeof problem, MSG_WAITALL));
    close(child->gate);
    child->gate = -1;
    return size != sizeof problem || explain_failure(options, problem, error);
}
