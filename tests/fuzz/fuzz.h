/* The fuzz targets: each gives any bytes to one parser, and uses the result as the product does.
 * A target works in the current folder, which it may fill, and aborts where a promise is broken. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "engine/base/error.h"

#include <stddef.h>
#include <stdio.h>

/* Says whether the parser accepted the input. */
typedef bool FuzzFunction(const char *data, size_t size);

typedef struct {
    const char *name; /* also of its folder under corpus/ */
    FuzzFunction *run;
} FuzzTarget;

/* Ends with a NULL name. */
extern const FuzzTarget fuzz_targets[];

FuzzFunction fuzz_folder, fuzz_stream, fuzz_counter_map, fuzz_import, fuzz_config, fuzz_theme,
    fuzz_keymap, fuzz_report, fuzz_plan, fuzz_arguments, fuzz_condition;

#define PROMISE(condition) ((condition) ? (void)0 : fuzz_broken(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_broken(const char *condition, const char *file, int line);
/* Returns `accepted`. A refusal must give its reason. */
bool fuzz_verdict(bool accepted, const Error *error);

void fuzz_save(const char *path, const char *data, size_t size);
/* A stream that drops what it is given. */
FILE *fuzz_open_drain(void);

#define FUZZ_TRACES "traces"

/* Leaves FUZZ_TRACES empty. */
void fuzz_clear_traces(void);
/* Loads FUZZ_TRACES, queries it and writes a report; `variant` picks the options and the format.
 * `is_damaged` may be NULL. */
bool fuzz_analyze(size_t variant, bool *is_damaged);

#endif
