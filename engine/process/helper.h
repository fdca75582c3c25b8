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
/* Kills it, and waits for it. */
void helper_dismiss(pid_t pid, int socket);

#endif
