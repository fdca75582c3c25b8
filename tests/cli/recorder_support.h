/* The program that the tests of the ring and of attach record. */
#ifndef TESTS_CLI_RECORDER_SUPPORT_H
#define TESTS_CLI_RECORDER_SUPPORT_H

#include "tests/support/support.h"

/* As ./app. `hooks` is "source" or "binary". */
void recorder_build(const char *hooks);
/* Runs a command in the background until the program has written ./pid, and returns that. The
 * command's own pid is in ./job, its output in ./out and ./err, and its status comes to ./status.
 */
int recorder_start(const char *command);
/* Waits for the command's end, and returns its status. */
int recorder_await_end(void);
/* Lets the program finish, which it must do as if untraced. */
void recorder_finish(void);
/* Every path of `callsight analyze ARGUMENTS` must be one that the program has. */
void assert_true_paths(const char *arguments);
/* Every path that does not end in a library matches the extended regular expression. */
void assert_paths_match(const char *arguments, const char *pattern);

#endif
