#include "engine/trace/keep_names.h"

#include "engine/trace/call_lines.h"
#include "engine/trace/catalog_modules.h"
#include "engine/trace/chunked/chunked.h"
#include "engine/trace/legacy/program.h"

static void ask_for_lines(Samples *samples)
{
    for (uint32_t i = 0; i < samples->frames.count; i++) {
        const SampleFrame *frame = &samples->frames.items[i];
        SourceLine line;
        const char *inlined;
        if (!frame->meaning.is_named || frame->meaning.shown == NO_ID || frame->meaning.shown < i)
            continue;
        ModuleId module = samples_module(samples, frame->module);
        if (catalog_line_before(samples->catalog, module, frame->address, &line, &inlined))
            catalog_leave_inlined_code(samples->catalog, module, frame->address, &line);
    }
}

static void name_samples(Samples *samples)
{
    ARRAY_EACH(series, &samples->series)
        for (size_t i = 0; series->thread != NO_ID && i < series->samples.count; i++)
            samples_meaning(samples, series->samples.items[i].frame);
    ask_for_lines(samples);
}

static void name_heaps(Heaps *heaps)
{
    ARRAY_EACH(sums, &heaps->sums)
        samples_meaning(&heaps->stacks, sums->frame);
    ask_for_lines(&heaps->stacks);
}

bool trace_keep_names(const char *folder, uint32_t pid, const char *exe, Error *error)
{
    Catalog *catalog = catalog_create(&(SymbolOptions){.exe = exe});
    ModuleSet *modules = catalog_modules(catalog);
    modules->keeps_answers = true;
    TraceReader *reader = trace_reader_open(&(TraceSource){folder}, catalog, error);
    if (reader) {
        legacy_resolve_sites(reader);
        chunked_resolve_sites(reader);
        if (trace_reader_samples(reader))
            name_samples(trace_reader_samples(reader));
        name_heaps(trace_reader_heaps(reader));
        for (SiteId site = 0; site < catalog_site_count(catalog); site++) {
            catalog_calling_function(catalog, site);
            catalog_line_in_caller(catalog, site, NO_ID, &(SourceLine){0});
        }
        StringList rules = {0};
        catalog_config_rules(catalog, &rules);
        string_list_free(&rules);
    }
    bool ok = reader && stored_names_write(&modules->names, folder, pid, error);
    trace_reader_close(reader);
    catalog_free(catalog);
    return ok;
}
