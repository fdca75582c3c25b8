/* The part of the JSON and text reports that sums up frames, plots and messages. Both write nothing
 * for a trace that has none. The marks must be settled; `top` 0 lists every message that was kept.
 */
#ifndef ENGINE_EXPORT_MARKS_SUMMARY_H
#define ENGINE_EXPORT_MARKS_SUMMARY_H

#include "engine/base/json_writer.h"
#include "engine/profile/marks.h"
#include "engine/trace/info.h"

/* Members of the open object: "frames", "plots", "message_count" and "messages". */
void marks_write_json(JsonWriter *json, const Marks *marks, const TraceInfo *info, size_t top);
/* Each table starts with an empty line. */
void marks_write_text(FILE *out, const Marks *marks, const TraceInfo *info, size_t top);

#endif
