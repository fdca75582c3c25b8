/* Finds the running processes below one process. Nothing here allocates, so a forked child may use
 * it. Private to jobs. */
#ifndef ENGINE_PROCESS_DESCENDANTS_H
#define ENGINE_PROCESS_DESCENDANTS_H

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid, parent, group, session;
    uint64_t start_ticks;
} Descendant;

/* Finds none where /proc is missing, or is that of another PID namespace. */
void descendants_visit(pid_t root, void (*visit)(void *context, const Descendant *process),
                       void *context);

#endif
