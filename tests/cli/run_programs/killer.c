/* Preloaded, it kills the process just before its KILL_AT-th change to a folder. With KILL_COPIES,
 * its forked copies die before their first, as when the power fails. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/types.h>
#include <unistd.h>

static pid_t victim;
static long changes_left;
static int kills_copies;

__attribute__((constructor)) static void begin(void)
{
    const char *moment = getenv("KILL_AT");
    victim = getpid();
    changes_left = moment ? strtol(moment, NULL, 10) : -1;
    kills_copies = getenv("KILL_COPIES") != NULL;
    unsetenv("LD_PRELOAD");
}

static void *before(const char *name)
{
    if (getpid() == victim ? --changes_left == 0 : kills_copies)
        kill(getpid(), SIGKILL);
    return dlsym(RTLD_NEXT, name);
}

#define CHANGE(name, parameters, arguments)                                                        \
    int name parameters                                                                            \
    {                                                                                              \
        __typeof__(name) *real = (__typeof__(name) *)before(#name);                                \
        return real arguments;                                                                     \
    }

CHANGE(rename, (const char *from, const char *to), (from, to))
CHANGE(mkdir, (const char *path, mode_t mode), (path, mode))
CHANGE(rmdir, (const char *path), (path))
CHANGE(unlink, (const char *name), (name))
CHANGE(remove, (const char *path), (path))
