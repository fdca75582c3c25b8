/* Which functions a config selects.
 *
 * A function is selected if nothing excludes it, and either the config has no `include` and no
 * `include-func`, or one of them takes it in. A Selection serves one thread at a time. */
#ifndef ENGINE_CONFIG_SELECTION_H
#define ENGINE_CONFIG_SELECTION_H

#include "engine/config/config.h"

typedef struct Selection Selection;
typedef struct SourceIndex SourceIndex;

/* Reads the config; NULL selects everything, and a missing file is an error. `root` is the
 * project's folder; NULL is the config's. Only `include-func` makes it look at the sources, and
 * then it parses them only if one changed: the result is cached under $CALLSIGHT_HOME. */
Selection *selection_open(const char *config_path, const char *root, Error *error);
/* Takes over `config`, and resolves `include-func` in sources that were already read. */
Selection *selection_create(Config *config, const SourceIndex *index);
void selection_free(Selection *selection);

/* For a build: resolve once, save, and let each compile restore it without touching the sources.
 * Saving leaves an identical file, and so its time, alone. */
bool selection_save(const Selection *selection, const char *path, Error *error);
Selection *selection_restore(const char *path, Error *error);

const Config *selection_config(const Selection *selection);
const char *selection_root(const Selection *selection);
bool selection_is_everything(const Selection *selection);
/* Changes with the rules and the functions that `include-func` reaches, but not with comments,
 * the order of lines, `hooks` or the counter directives. */
uint64_t selection_digest(const Selection *selection);
/* The rules that decide on hooks, as a config spells them, sorted. */
StringList selection_lines(const Selection *selection);

/* Below, a relative path starts at the current folder. */

typedef enum {
    UNIT_NONE, /* compile it without hooks */
    UNIT_SOME, /* ask about each function */
    UNIT_ALL,
} UnitChoice;

UnitChoice selection_of_unit(const Selection *selection, const char *source);

typedef struct {
    const char *name; /* a symbol, mangled or not, or a demangled name */
    const char *file; /* where it is defined; NULL if unknown, which means `unit` */
    const char *unit; /* the source being compiled; NULL if unknown, which means `file` */
} FunctionPlace;

bool selection_has_function(const Selection *selection, FunctionPlace function);
/* The first rule that excludes it, or NULL. With a NULL name, only its file is considered. */
const Rule *selection_excluding_rule(const Selection *selection, FunctionPlace function);

/* Whether a `time` or an `args` line names it; the second, an `args` line. */
bool config_times_function(const Config *config, const char *symbol_or_name);
bool config_records_arguments(const Config *config, const char *symbol_or_name);
/* How much of what `args` takes, FUNC or FUNC:EXPRESSIONS, is the function. */
size_t args_function_length(const char *request);

/* Adds "PATH:LINE: ..." for each rule that matches nothing. It reads the project's sources, so it
 * is for once a build and not for once a compile. */
void selection_find_warnings(const Selection *selection, StringList *warnings);

#endif
