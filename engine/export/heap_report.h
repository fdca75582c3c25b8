/* The part of the text and JSON reports that is about memory. Neither writes anything without it.
 */
#ifndef ENGINE_EXPORT_HEAP_REPORT_H
#define ENGINE_EXPORT_HEAP_REPORT_H

#include "engine/base/json_writer.h"
#include "engine/export/export.h"

void heaps_write_text(const ExportRequest *request, FILE *out);
void heaps_write_json(const ExportRequest *request, JsonWriter *json);

#endif
