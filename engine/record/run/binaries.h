/* The binaries that a command is seen to involve: the programs among its words, and the libraries
 * of theirs that are not the system's. A script or dlopen can bring in others. */
#ifndef ENGINE_RECORD_RUN_BINARIES_H
#define ENGINE_RECORD_RUN_BINARIES_H

#include "engine/symbols/binary.h"

typedef struct {
    ARRAY(Binary *) all;
    Binary *program; /* the command's first word, unless that is a script or missing */
    Binary *exe;     /* the one that the user named, or NULL */
    const char
        *debug_file;     /* what the user named, if that only stands in for the symbols of `exe` */
    bool brings_runtime; /* of any version, linked or loaded: else compiled hooks record nothing */
} RunBinaries;

/* `exe` may be NULL. */
void run_binaries_find(RunBinaries *binaries, const StringList *command, const char *exe);
/* Adds the libraries that globs name, where the files or the binaries' own lists show them. */
void run_binaries_add_libraries(RunBinaries *binaries, const StringList *globs);
void run_binaries_free(RunBinaries *binaries);

/* Fills in the likeliest reason why the run left no trace, and returns false. */
bool run_binaries_explain(const RunBinaries *binaries, const char *name, Error *error);
/* Whether any has hooks that will record: planned ones, or compiled ones with a runtime. */
bool run_binaries_have_hooks(const RunBinaries *binaries);

/* The name by which the runtime knows it: its build id, or else the base name of its file. */
const char *run_binary_name(const Binary *binary);

typedef struct {
    Binary *binary;
    BinaryFunction function;
} RunFunction;

typedef ARRAY(RunFunction) RunFunctions;

/* Adds the functions with hooks that a user means by `name`: a symbol, a full C++ name, the end of
 * one ("Queue::pop"), or a glob. Fails, with the nearest name, if there is none. */
bool run_binaries_find_function(const RunBinaries *binaries, const char *name, RunFunctions *found,
                                Error *error);

#endif
