/* The web page as one file that needs nothing else. */
#include "engine/export/export.h"
#include "engine/export/page.h"

static bool write_html(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    page_write(request, out);
    return true;
}

const Exporter exporter_html = {
    .name = "html",
    .summary = "One web page with a sortable table, a zoomable flame graph and callers",
    .needs_call_lines = true,
    .measure_use = MEASURE_WEIGHS_PATHS,
    .write = write_html,
};
