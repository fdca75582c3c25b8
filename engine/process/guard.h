/* A small process beside each job, which stops the job's group if we die. Placed in that group, it
 * also tells us of a Ctrl-C, which the terminal sends to nobody else. Private to jobs. */
#ifndef ENGINE_PROCESS_GUARD_H
#define ENGINE_PROCESS_GUARD_H

#include "engine/process/job.h"

typedef struct {
    pid_t pid, group;
    int socket; /* readable after a Ctrl-C */
} Guard;

bool guard_start(Guard *guard, pid_t group, bool joins_group, uint64_t grace_ns, Error *error);
/* The number of Ctrl-Cs since the last call; -1 if there was none and the guard is gone. */
int guard_take_interrupts(Guard *guard);
/* Ends the guard and leaves the group alone. Returns whether a Ctrl-C was not yet taken. */
bool guard_dismiss(Guard *guard);
/* Whether anything but the guard and zombies is left in the group. */
bool guard_group_is_running(const Guard *guard);

#endif
