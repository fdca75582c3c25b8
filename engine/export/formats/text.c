#include "engine/export/heap_report.h"
#include "engine/export/marks_summary.h"
#include "engine/export/text_tables.h"
#include "engine/export/waits_summary.h"

static bool write_text(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    write_text_heading(request->profile, out);
    write_text_findings(request, out);
    write_function_tables(request, out);
    waits_write_text(out, request->profile, request->top);
    heaps_write_text(request, out);
    marks_write_text(out, &request->profile->marks, &request->profile->info, request->top);
    write_thread_tables(request, out);
    return true;
}

const Exporter exporter_text = {
    .name = "text",
    .summary = "Tables of functions and threads",
    .shows_notices = true,
    .measure_use = MEASURE_RANKS_ROWS,
    .write = write_text,
};
