/* A running process that the user names. */
#ifndef ENGINE_PROCESS_LIVE_PROCESS_H
#define ENGINE_PROCESS_LIVE_PROCESS_H

#include "engine/base/text.h"

#include <sys/types.h>

bool live_process_parse(const char *text, pid_t *pid, Error *error);
/* Fails unless it exists and runs as this user. */
bool live_process_check(pid_t pid, Error *error);
/* Its command as a shell would need it typed. The caller frees it. */
char *live_process_command(pid_t pid);

#endif
