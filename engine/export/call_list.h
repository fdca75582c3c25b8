/* Writes the single calls of a function, as text or JSON, while it reads them. */
#ifndef ENGINE_EXPORT_CALL_LIST_H
#define ENGINE_EXPORT_CALL_LIST_H

#include "engine/export/export.h"
#include "engine/query/where.h"

typedef struct {
    const char *function; /* as query_functions_named takes it; NULL is all that have the values */
    size_t slowest;       /* 0 is every call */
    bool as_json;
    Wheres wheres;
    const char *by; /* the value by which calls are grouped, or NULL */
} CallListOptions;

/* Uses the request's profile, measure, replay, catalog and progress. Writes nothing if the function
 * or a value is unknown, or the capture keeps no single calls. */
bool call_list_write(const ExportRequest *request, const CallListOptions *options, FILE *out,
                     Error *error);

#endif
