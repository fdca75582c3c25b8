/* A config applied to a project's sources: what `scan`, `flags`, `doctor` and the browser's
 * checklist show. */
#ifndef ENGINE_CONFIG_SURVEY_H
#define ENGINE_CONFIG_SURVEY_H

#include "engine/config/selection.h"
#include "engine/scan/source_index.h"

typedef struct {
    bool is_instrumented; /* as a whole, or in some function */
    bool is_excluded;     /* by an `exclude` */
    uint32_t selected_functions;
} FileChoice;

typedef struct {
    SourceIndex *index;
    Selection *selection;
    ARRAY(FileChoice) files; /* parallel to the index's */
    ARRAY(bool) functions;   /* the same: whether each is selected */
    size_t sources, instrumented_sources, selected_functions;
    StringList warnings; /* the index's, and rules that match nothing */
} Survey;

/* A NULL config is ROOT/trace.config, which may be missing. Under `options.files_only`,
 * functions are still read if a rule names some. Free the survey either way. */
bool survey_read(Survey *survey, const char *root, const char *config_path, ScanOptions options,
                 Error *error);
/* Reads the config again, but not the sources. On failure the survey stays as it was. */
bool survey_refresh(Survey *survey, Error *error);
void survey_free(Survey *survey);

#endif
