/* The table of formats. The Makefile lists engine/export/formats/ in exporters.def. */
#include "engine/export/export.h"

#include "engine/query/shares.h"

#define ENTRY(name) extern const Exporter exporter_##name;
#include "exporters.def"
#undef ENTRY

static const Exporter *const exporters[] = {
#define ENTRY(name) &exporter_##name,
#include "exporters.def"
};

const Exporter *exporter_at(size_t index)
{
    return index < COUNT_OF(exporters) ? exporters[index] : NULL;
}

const Exporter *exporter_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (strcmp(exporters[i]->name, name) == 0)
            return exporters[i];
    return NULL;
}

Measure export_measure(const ExportRequest *request)
{
    return request->has_measure ? request->measure : leading_measure(request->profile);
}

bool export_write(const Exporter *exporter, const ExportRequest *request, FILE *out, Error *error)
{
    Error reason;
    if (trace_info_require(&request->profile->info, exporter->needs, &reason) &&
        (exporter->measure_use != MEASURE_WEIGHS_PATHS ||
         profile_require_path_measure(request->profile, export_measure(request), &reason)))
        return exporter->write(request, out, error);
    error_set(error, reason.kind, "cannot write the %s format: %s", exporter->name, reason.message);
    return error_hint(error, "%s", reason.hint);
}
