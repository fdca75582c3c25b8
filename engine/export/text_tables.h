/* The parts of the text report, some of which the other text formats share. */
#ifndef ENGINE_EXPORT_TEXT_TABLES_H
#define ENGINE_EXPORT_TEXT_TABLES_H

#include "engine/export/export.h"

/* A column of milliseconds, after a space. A branch trace lasts microseconds, and gets more digits.
 */
void write_ms(const Profile *profile, int width, uint64_t ns, FILE *out);
/* The same for any measure. */
void write_amount(const Profile *profile, Measure measure, int width, uint64_t amount, FILE *out);
/* A percentage in seven columns, marked if the function's times are estimates. */
void write_share(bool is_estimated, double share, FILE *out);
/* The heading of a measure's column, as `diff --key` takes it. */
Figure measure_key(const Profile *profile, Measure measure, bool is_inclusive);
/* The line of totals, a line a notice, and what was run. */
void write_text_heading(const Profile *profile, FILE *out);
/* Each table opens with an empty line, and is left out if it has no rows. */
void write_text_findings(const ExportRequest *request, FILE *out);
void write_function_tables(const ExportRequest *request, FILE *out);
void write_thread_tables(const ExportRequest *request, FILE *out);

#endif
