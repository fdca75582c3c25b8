#include "engine/trace/call_lines.h"

#include "engine/base/hash.h"
#include "engine/trace/catalog_state.h"

static void announce_calls(Catalog *catalog)
{
    for (; catalog->announced_sites < catalog->sites.count; catalog->announced_sites++) {
        const Site *site = catalog_site(catalog, catalog->announced_sites);
        const Module *module = module_set_get(&catalog->modules, site->call_module);
        if (module && module->binary && site->return_address)
            binary_expect_call(module->binary, site->return_address);
    }
}

SourceLine catalog_call_line(Catalog *catalog, SiteId site)
{
    const Site *call = catalog_site(catalog, site);
    const Function *function = catalog_function(catalog, call->function);
    if (function->kind == FUNCTION_ZONE)
        return (SourceLine){function->location, function->file, function->line};
    Module *module = module_set_get(&catalog->modules, call->call_module);
    if (!module || !call->return_address)
        return (SourceLine){"", "", 0};
    announce_calls(catalog);
    Answer source;
    /* The C library calls main, and unpacking its debug info would take longer than most reports.
     */
    if (module->is_traced &&
        module_ask(module, call->is_inlined ? ASK_INLINED_CALL_SOURCE : ASK_CALL_SOURCE,
                   call->return_address, &source))
        return catalog_source_line(catalog, module, &source.place);
    return (SourceLine){catalog_offset_label(catalog, module, call->return_address), "", 0};
}

FunctionId catalog_calling_function(Catalog *catalog, SiteId site)
{
    const Site *call = catalog_site(catalog, site);
    return call->caller_start ? catalog_function_at(catalog, call->call_module, call->caller_start)
                              : NO_ID;
}

NameList catalog_inlined_names(Catalog *catalog, ModuleId module, uint64_t address)
{
    NameList names = {0};
    StringList symbols = {0};
    Answer bodies;
    if (module_ask(module_set_get(&catalog->modules, module), ASK_INLINED_NAMES, address, &bodies))
        string_list_split(&symbols, bodies.name, "\n");
    ARRAY_EACH(symbol, &symbols)
        ARRAY_PUSH(&names, catalog_keep(catalog, symbol_display_name(*symbol)));
    string_list_free(&symbols);
    return names;
}

bool catalog_line_before(Catalog *catalog, ModuleId id, uint64_t address, SourceLine *line,
                         const char **inlined)
{
    Module *module = module_set_get(&catalog->modules, id);
    Answer source;
    if (!module || !module->is_traced || !module_ask(module, ASK_CALL_SOURCE, address, &source))
        return false;
    *line = catalog_source_line(catalog, module, &source.place);
    NameList names = catalog_inlined_names(catalog, id, address);
    *inlined = names.count ? *ARRAY_LAST(&names) : catalog_intern(catalog, "", 0);
    ARRAY_FREE(&names);
    return true;
}

/* The answers are kept, since each takes a walk through the debug info and a live run asks often.
 */
void catalog_leave_inlined_code(Catalog *catalog, ModuleId module, uint64_t address,
                                SourceLine *line)
{
    Module *known = module_set_get(&catalog->modules, module);
    if (!known || !known->is_traced)
        return;
    uint64_t key = hash_number(module) + address;
    if (id_map_get(&catalog->outer_line_by_address, key) == NO_ID) {
        Answer source;
        SourceLine outer = module_ask(known, ASK_OWN_SOURCE, address, &source)
                               ? catalog_source_line(catalog, known, &source.place)
                               : (SourceLine){0};
        id_map_put(&catalog->outer_line_by_address, key, (uint32_t)catalog->outer_lines.count);
        ARRAY_PUSH(&catalog->outer_lines, outer);
    }
    SourceLine outer = catalog->outer_lines.items[id_map_get(&catalog->outer_line_by_address, key)];
    if (outer.line)
        *line = outer;
}

static bool was_inlined_around(Catalog *catalog, const Site *call, const Function *function)
{
    NameList names = catalog_inlined_names(catalog, call->call_module, call->return_address);
    bool is_among = false;
    ARRAY_EACH(name, &names)
        is_among |= string_equal(*name, function->name);
    ARRAY_FREE(&names);
    return is_among;
}

bool catalog_line_in_caller(Catalog *catalog, SiteId site, FunctionId caller, SourceLine *line)
{
    const Site *call = catalog_site(catalog, site);
    SourceLine outer = *line = catalog_call_line(catalog, site);
    if (!line->line)
        return false;
    if (catalog_function(catalog, call->function)->kind != FUNCTION_ZONE)
        catalog_leave_inlined_code(catalog, call->call_module, call->return_address, &outer);
    FunctionId holder = catalog_calling_function(catalog, site);
    const Function *from = caller == NO_ID ? NULL : catalog_function(catalog, caller);
    if (from && holder != caller && outer.location != line->location &&
        was_inlined_around(catalog, call, from))
        return true;
    *line = outer;
    return from && (holder == caller || holder == NO_ID || from->kind == FUNCTION_ZONE);
}
