/* What narrows a report, in words. */
#ifndef ENGINE_EXPORT_FILTERS_H
#define ENGINE_EXPORT_FILTERS_H

#include "engine/export/export.h"

/* Adds such as "from 1.50 s" and "threads worker-*". */
void filters_name(const ExportRequest *request, StringList *names);
/* NULL unless they leave no function. The caller frees it. */
char *filters_why_empty(const ExportRequest *request);

#endif
