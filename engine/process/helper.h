/* A copy of this process that works on beside it, and notices when it dies. */
#ifndef ENGINE_PROCESS_HELPER_H
#define ENGINE_PROCESS_HELPER_H

#include <stddef.h>
#include <sys/types.h>

/* As fork, but the copy has every signal blocked, shows as `name`, and is joined to us by a socket
 * of messages. Each gets its own end in `socket`, which is at its end once the other is gone. */
pid_t helper_fork(const char *name, int *socket);
/* In the copy: closes every descriptor but these, so that it holds no pipe or lock by accident. */
void helper_close_others(const int *kept, size_t count);
/* Starts a copy that keeps only the descriptor `kept`, and calls `tidy` once every copy of
 * `lifeline` is closed, as when we are killed. In a group of its own, it is spared when all of ours
 * is. */
pid_t helper_start_janitor(int kept, int *lifeline, void (*tidy)(void *context), void *context);
/* Kills it, and waits for it. */
void helper_dismiss(pid_t pid, int socket);

#endif
