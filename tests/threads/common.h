/* What the programs of `make test-threads` share. Each works in the current folder. */
#ifndef TESTS_THREADS_COMMON_H
#define TESTS_THREADS_COMMON_H

#include "engine/timeline/index.h"

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
_Noreturn void check_failed(const char *condition, const char *file, int line);

/* Asks what the Timeline pane asks, and returns the number of calls that it saw. */
uint64_t explore_timeline(Timeline *timeline, const Catalog *catalog);

void pause_briefly(void);

#endif
