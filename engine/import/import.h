/* Turns the profiles of other tools into an ordinary trace folder. Input may be gzipped, and may
 * hold any bytes: what cannot be read is counted in a notice. Memory follows the number of names
 * and threads, not that of events, which wait in an unnamed file under $TMPDIR. */
#ifndef ENGINE_IMPORT_IMPORT_H
#define ENGINE_IMPORT_IMPORT_H

#include "engine/base/progress.h"
#include "engine/base/text.h"

#include <stdio.h>

enum {
    /* A line or stack past one of these cannot be read. */
    IMPORT_MAX_LINE = 8 << 20,
    IMPORT_MAX_DEPTH = 100000,
    /* Longer names are cut. */
    IMPORT_MAX_NAME = 8 << 10,
    /* Input past one of these is refused. */
    IMPORT_MAX_NAMES = 1 << 20,
    IMPORT_MAX_NAME_BYTES = 128 << 20,
    IMPORT_MAX_THREADS = 1 << 16,
    IMPORT_MAX_OPEN_CALLS = 4 << 20, /* over all threads */
};

typedef struct {
    const char *folder;        /* whose trace is replaced, if the import succeeds */
    const char *kind;          /* one of import_kind_at; NULL: detected */
    const char *unit;          /* of folded weights: samples, ns, us or ms; NULL: guessed */
    const char *name;          /* of the input, for messages; NULL: its path */
    const char *command;       /* that was profiled, or NULL */
    const StringList *notices; /* more for the trace to carry, or NULL */
} ImportOptions;

typedef struct {
    char *summary; /* "a branch trace: 717 calls, 52 tail calls, 141 gaps" */
    StringList notices;
    bool was_empty; /* the import failed because the input held no event */
} ImportResult;

/* NULL past the last. */
const char *import_kind_at(size_t index);

/* "-" is standard input. A perf.data file is read through `perf`. Free the result either way. */
bool import_file(const char *path, const ImportOptions *options, const Progress *progress,
                 ImportResult *result, Error *error);
void import_result_free(ImportResult *result);

#endif
