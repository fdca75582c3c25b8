/* The web page of a profile: the files of engine/export/page/, joined into one document. */
#ifndef ENGINE_EXPORT_PAGE_H
#define ENGINE_EXPORT_PAGE_H

#include "engine/base/json_writer.h"
#include "engine/export/export.h"

/* With the profile inside it. Given NULL, the page asks its server for updates instead. */
void page_write(const ExportRequest *request, FILE *out);
/* The ProfileReport of page/types.js. The measure weighs its paths, and ranks its rows at first. */
void page_write_report(const ExportRequest *request, JsonWriter *json, const char *key);

#endif
