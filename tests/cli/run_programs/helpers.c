/* Kills one helper. Another is killed too, or crashes if there is a file `crash`. The argument says
 * how they are reaped. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static void help(int ready, int may_crash)
{
    if (may_crash && access("crash", F_OK) == 0)
        abort();
    close(ready);
    pause();
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int i = 0; i < 2 && argc > 1; i++) {
        int ready[2], status;
        siginfo_t information;
        pid_t pid = pipe(ready) == 0 ? fork() : -1;
        if (pid == 0)
            help(ready[1], i);
        close(ready[1]);
        if (pid < 0 || read(ready[0], &status, 1) != 0 || kill(pid, SIGKILL) != 0)
            return 1;
        if (argv[1][0] == 'i'   ? waitid(P_PID, (id_t)pid, &information, WEXITED) != 0
            : argv[1][0] == 'p' ? waitpid(pid, &status, 0) != pid || !WIFSIGNALED(status)
                                : wait(NULL) != pid)
            return 1;
    }
    return 0;
}
