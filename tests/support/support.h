/* What every suite shares: a private folder a test, a shell, and JSON reports.
 * All that these return lives until the test ends.
 *
 *     SANDBOX_SUITE(analyze);
 *     Test(analyze, counts_calls) { must("callsight cc gcc %s", repository_path("a.c")); ... }
 */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "engine/base/error.h"

#include <cjson/cJSON.h>
#include <criterion/criterion.h>

#define LONG_ENOUGH "tests/cli/sampling_programs/long_enough.c"
#include <stdint.h>
#include <string.h>

/* Each test starts in an empty folder, with the built callsight first on PATH and with no
 * TRACE_* variable set. CALLSIGHT_TEST_KEEP=1 keeps the folders. */
#define SANDBOX_SUITE(name)                                                                        \
    TestSuite(name, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 300)
void sandbox_enter(void);
void sandbox_leave(void);

const char *formatted(const char *format, ...) PRINTF_LIKE(1);
const char *repository_path(const char *relative);
const char *build_path(const char *relative);
/* A path under ../shared. Where that is absent the test is skipped, or fails under CI=true. */
const char *shared_path(const char *relative);

/* Creates the folders on the way. */
void write_file(const char *path, const char *contents);
const char *read_file(const char *path);

typedef struct {
    int status;
    const char *out, *err;
} Outcome;

/* Runs a command in /bin/sh. */
Outcome shell(const char *format, ...) PRINTF_LIKE(1);
/* The same, and fails the test unless it exits 0. Returns its stdout. */
const char *must(const char *format, ...) PRINTF_LIKE(1);
/* Repeats a command until it exits 0; fails the test after a minute. */
void wait_until(const char *format, ...) PRINTF_LIKE(1);

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);

const cJSON *parse_json(const char *text);
/* `callsight analyze ARGUMENTS --format json --top 0`. */
const cJSON *analyze_json(const char *arguments);
/* These fail the test if the member is missing. */
const cJSON *json_member(const cJSON *object, const char *name);
double number_in(const cJSON *object, const char *name);
const char *string_in(const cJSON *object, const char *name);
/* The first row of that function, or NULL. */
const cJSON *find_row(const cJSON *report, const char *function);
/* A field of a row that must exist. */
double row_number(const cJSON *report, const char *function, const char *field);
bool has_notice(const cJSON *report, const char *part);

/* The next number of a seeded sequence, below `bound`. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif
