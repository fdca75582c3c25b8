/* The values that calls carry, in the output of `callsight calls`. */
#ifndef ENGINE_EXPORT_CALL_VALUES_H
#define ENGINE_EXPORT_CALL_VALUES_H

#include "engine/base/json_writer.h"
#include "engine/query/values.h"

/* Each writes nothing for a call without arguments. */
void write_text_arguments(const CallNotes *notes, FILE *out);
void write_json_arguments(const CallNotes *notes, JsonWriter *json);

void write_text_groups(const ValueGroups *groups, const char *word, Measure measure, FILE *out);
/* Into an array that is open. */
void write_json_groups(const ValueGroups *groups, Measure measure, JsonWriter *json);

#endif
