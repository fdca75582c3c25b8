/* A small server's trace that is the same on every machine, for the browser's tests.
 *
 * Threads main, worker-1 and worker-2 (ids 100 to 102) answer 200 requests. Request 137, on
 * worker-2, blocks 20 ms in read_from_disk. It has C++ names, a recursion, wide characters, a zone
 * with values, two counters, frames, a plot and messages. */
#ifndef TESTS_SUPPORT_FIXED_TRACE_H
#define TESTS_SUPPORT_FIXED_TRACE_H

#include <stdbool.h>

/* Also writes its source, server.c, in the current folder. With `is_earlier`, it is the run before:
 * parse_headers is twice as fast, escape is called half as often, and old_cache is there. */
void write_fixed_trace(const char *folder, bool is_earlier);

#endif
