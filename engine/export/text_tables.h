/* The parts of the text report, some of which the other text formats share. */
#ifndef ENGINE_EXPORT_TEXT_TABLES_H
#define ENGINE_EXPORT_TEXT_TABLES_H

#include "engine/export/export.h"

/* The line of totals, a line a notice, and what was run. */
void write_text_heading(const Profile *profile, FILE *out);
/* Each table opens with an empty line, and is left out if it has no rows. */
void write_function_tables(const ExportRequest *request, FILE *out);
void write_thread_tables(const ExportRequest *request, FILE *out);

#endif
