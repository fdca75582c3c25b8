/* The rows of the JSON report. */
#ifndef ENGINE_EXPORT_JSON_ROWS_H
#define ENGINE_EXPORT_JSON_ROWS_H

#include "engine/base/json_writer.h"
#include "engine/query/functions.h"

/* Writes the member "rows", and returns their number. */
size_t json_write_rows(JsonWriter *json, const Profile *profile, const FunctionQuery *query);

#endif
