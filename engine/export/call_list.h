/* Writes the single calls of a function, as text or JSON, while it reads them. */
#ifndef ENGINE_EXPORT_CALL_LIST_H
#define ENGINE_EXPORT_CALL_LIST_H

#include "engine/export/export.h"

typedef struct {
    const char *function; /* as query_functions_named takes it */
    size_t slowest;       /* 0 is every call */
    bool as_json;
} CallListOptions;

/* Uses the request's profile, measure, replay, catalog and progress. Writes nothing if the function
 * is unknown or the capture keeps no single calls. */
bool call_list_write(const ExportRequest *request, const CallListOptions *options, FILE *out,
                     Error *error);

#endif
