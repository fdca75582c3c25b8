/* A server, a client and a streaming program, all on loopback and all ended with the test. */
#ifndef TESTS_RUNTIME_STREAM_SUPPORT_H
#define TESTS_RUNTIME_STREAM_SUPPORT_H

#include "tests/runtime/tracing_support.h"

#include <sys/types.h>

/* A sandbox in which $SHM names shared memory of the test's own. */
#define STREAM_SUITE(name)                                                                         \
    TestSuite(name, .init = stream_enter, .fini = stream_leave, .timeout = 300)
void stream_enter(void);
void stream_leave(void);

/* Runs one shell command, without waiting. */
pid_t start(const char *format, ...) PRINTF_LIKE(1);
/* Sends the signal unless it is 0, waits, and returns the status as a shell does. */
int finish(pid_t pid, int signal);

/* Sets $PORT to one that the kernel gives to nobody else, even while no server has it. */
void reserve_port(void);
/* Stores into ./traces, logs to ./server.log, and sets $PORT. A later server takes the same port.
 */
pid_t start_server(const char *options);
pid_t start_client(const char *options);
/* `command` may begin with more variables. Its output goes to ./program.log. */
pid_t start_streaming(const char *command);
/* Builds programs/streamed.c as ./streamed. */
void build_streamed(void);

#endif
