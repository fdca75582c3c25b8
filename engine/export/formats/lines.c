/* One row a source line, costliest first. */
#include "engine/query/lines.h"
#include "engine/export/text_tables.h"

#include <inttypes.h>

static void write_line(const Profile *profile, const LineStats *line, FILE *out)
{
    const Function *function = profile_function(profile, line->function)->identity;
    fprintf(out, "%6.1f%%", 100 * share_of(line->cpu_ns, profile_total(profile, MEASURE_CPU)));
    write_ms(profile, 11, line->cpu_ns, out);
    fprintf(out, " %9" PRIu64 "  %s  ", line->samples,
            line->line.location[0] ? line->line.location : "?");
    if (function->kind == FUNCTION_LIBRARY)
        fprintf(out, "%s, called here\n", function->name);
    else if (line->inlined[0])
        fprintf(out, "%s, inlined in %s\n", line->inlined, function->name);
    else
        fprintf(out, "%s\n", function->name);
}

static bool write_lines(const ExportRequest *request, FILE *out, Error *error)
{
    const Profile *profile = request->profile;
    if (!profile->lines.count) {
        error_set(error, ERROR_UNSUPPORTED,
                  "cannot write the lines format: this trace has no samples with source lines");
        return error_hint(error, "build with -g, and record with `callsight run` for long enough "
                                 "to take some CPU time");
    }
    write_text_heading(profile, out);
    fprintf(out, "\nEach line's CPU time is an estimate from its samples.\n%7s %11s %9s  %s\n",
            "cpu", "cpu_ms", "samples", "file:line  function");
    LineList lines = query_lines(profile, request->filter);
    size_t shown = request->top ? MIN(request->top, lines.count) : lines.count;
    for (size_t i = 0; i < shown; i++)
        write_line(profile, &lines.items[i], out);
    if (shown < lines.count)
        fprintf(out, "and %zu more; --top 0 lists all\n", lines.count - shown);
    ARRAY_FREE(&lines);
    return true;
}

const Exporter exporter_lines = {
    .name = "lines",
    .summary = "The source lines with the most CPU time",
    .needs_call_lines = true,
    .shows_notices = true,
    .write = write_lines,
};
