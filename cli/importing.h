/* Importing as a command does it: with progress, Ctrl-C, and one line if it fails. */
#ifndef CLI_IMPORTING_H
#define CLI_IMPORTING_H

#include "cli/command.h"
#include "engine/import/import.h"

/* Returns the exit status. Free the result either way. */
int import_with_progress(const char *path, const ImportOptions *options, ImportResult *result);

/* Whether the first operand is there, and is a file where a trace folder is expected. */
bool operand_needs_import(const Arguments *arguments);
/* Imports that file into a temporary folder, and calls `run` with the folder in its place. */
int run_on_import(const Arguments *arguments, int (*run)(const Arguments *arguments));

#endif
