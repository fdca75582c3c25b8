/* A small C project for the tests of the set-up commands. */
#ifndef TESTS_CLI_PROJECT_SUPPORT_H
#define TESTS_CLI_PROJECT_SUPPORT_H

#include "tests/support/support.h"

#define SAMPLE_SOURCES "src/main.c src/prng.c src/rng.c"

/* main calls step 3 times; step calls rng, prng, step_done, and through a pointer, callback;
 * prng calls clamp, of inc/util.h. It prints "done". */
void write_sample_project(void);

/* Runs a program that prints "done", and gives "name=calls " for each function, by name. */
const char *calls_made_by(const char *program);

#define ASSERT_CALLS(program, expected)                                                            \
    do {                                                                                           \
        const char *actual = calls_made_by(program);                                               \
        cr_assert_str_eq(actual, expected, "got '%s'", actual);                                    \
    } while (0)

#define ALL_SAMPLE_CALLS "callback=3 clamp=3 main=1 prng=3 rng=3 step=3 step_done=3 "

#endif
