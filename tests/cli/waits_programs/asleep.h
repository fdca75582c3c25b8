/* The handshake of these programs: a thread lets the others go only once they really wait. */
#ifndef TESTS_CLI_WAITS_PROGRAMS_ASLEEP_H
#define TESTS_CLI_WAITS_PROGRAMS_ASLEEP_H

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

/* How often the thread has gone to sleep, or 0 if it is awake. */
UNTRACED static long sleeps_of(long tid)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char path[64], status[8192] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/status", tid);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    const char *sleeps = fread(status, 1, sizeof status - 1, file) ? strstr(status, label) : NULL;
    fclose(file);
    return sleeps && strstr(status, "\nState:\tS") ? strtol(sleeps + strlen(label), NULL, 10) : 0;
}

/* The sum for all other threads, or 0 if one is awake. */
UNTRACED static long sleeps_of_others(void)
{
    DIR *threads = opendir("/proc/self/task");
    long sum = 0, sleeps = 1;
    if (!threads)
        abort();
    for (struct dirent *entry; sleeps && (entry = readdir(threads));) {
        long tid = strtol(entry->d_name, NULL, 10);
        if (tid && tid != syscall(SYS_gettid))
            sum += sleeps = sleeps_of(tid);
    }
    closedir(threads);
    return sleeps ? sum : 0;
}

/* If two looks agree, no thread woke another between them. */
UNTRACED static void await_others_asleep(void)
{
    for (long before = 0, now; (now = sleeps_of_others()) == 0 || now != before; before = now)
        sched_yield();
}

#endif
