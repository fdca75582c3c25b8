#include "engine/trace/catalog.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/utf8.h"
#include "engine/symbols/hookless.h"
#include "engine/trace/catalog_paths.h"
#include "engine/trace/catalog_state.h"

#include <inttypes.h>

enum {
    /* Files that name no binary hold addresses no further into a function than its first hook. */
    MAX_ENTRY_OFFSET = 15,
    MERGED_FUNCTIONS_NAMED = 3,
};

typedef struct {
    Function function;
    const char *origin; /* with the name and `declared_line`, what makes it this function */
    uint32_t declared_line;
} FunctionEntry;

static void *shelf_item(const Shelf *shelf, uint32_t index, size_t size)
{
    uint64_t position = (uint64_t)index + (1U << FIRST_BLOCK_BITS);
    int bits = 63 - __builtin_clzll(position);
    return shelf->blocks[bits - FIRST_BLOCK_BITS] + (position - (UINT64_C(1) << bits)) * size;
}

static uint32_t shelf_add(Shelf *shelf, const void *item, size_t size)
{
    uint64_t position = (uint64_t)shelf->count + (1U << FIRST_BLOCK_BITS);
    if ((position & (position - 1)) == 0)
        shelf->blocks[__builtin_ctzll(position) - FIRST_BLOCK_BITS] = memory_alloc(position, size);
    memcpy(shelf_item(shelf, shelf->count, size), item, size);
    return shelf->count++;
}

static void shelf_free(Shelf *shelf)
{
    for (size_t i = 0; i < COUNT_OF(shelf->blocks); i++)
        free(shelf->blocks[i]);
}

Catalog *catalog_create(const SymbolOptions *options)
{
    Catalog *catalog = NEW(Catalog);
    module_set_init(&catalog->modules, options);
    catalog->current_folder = path_absolute(".");
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    module_set_free(&catalog->modules);
    shelf_free(&catalog->functions);
    shelf_free(&catalog->sites);
    id_map_free(&catalog->function_by_hash);
    id_map_free(&catalog->site_by_hash);
    id_map_free(&catalog->function_by_label);
    id_map_free(&catalog->asked_for_twins);
    ARRAY_EACH(map, &catalog->function_by_address)
        id_map_free(map);
    ARRAY_FREE(&catalog->function_by_address);
    id_map_free(&catalog->outer_line_by_address);
    ARRAY_FREE(&catalog->outer_lines);
    string_pool_free(&catalog->strings);
    string_list_free(&catalog->notices);
    free(catalog->current_folder);
    free(catalog);
}

ModuleSet *catalog_modules(Catalog *catalog)
{
    return &catalog->modules;
}

static bool is_plain_ascii(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] < ' ' || bytes[i] > '~')
            return false;
    return true;
}

const char *catalog_intern(Catalog *catalog, const char *bytes, size_t length)
{
    Text printable = {0};
    if (!is_plain_ascii(bytes, length)) {
        text_add_printable(&printable, bytes, length);
        bytes = printable.data;
        length = printable.length;
    }
    uint32_t id = string_pool_id(&catalog->strings, length ? bytes : "", length);
    text_free(&printable);
    return catalog->strings.strings.items[id];
}

static const char *intern(Catalog *catalog, const char *string)
{
    return catalog_intern(catalog, string, string ? strlen(string) : 0);
}

const char *catalog_keep(Catalog *catalog, char *string)
{
    const char *interned = intern(catalog, string);
    free(string);
    return interned;
}

PRINTF_LIKE(2) static void add_notice(Catalog *catalog, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    string_list_add_once(&catalog->notices, catalog_keep(catalog, text_take(&text)));
}

bool catalog_add_module(Catalog *catalog, const ModuleIdentity *identity, ModuleId *module,
                        Error *error)
{
    if (!module_set_add(&catalog->modules, identity, module, error))
        return false;
    const Binary *binary = module_set_get(&catalog->modules, *module)->binary;
    char *hookless = binary ? hookless_notice(binary_path(binary)) : NULL;
    if (hookless)
        add_notice(catalog, "%s", hookless);
    free(hookless);
    return true;
}

static const char *file_and_line(Catalog *catalog, const char *file, uint32_t line)
{
    return line ? catalog_keep(catalog, string_format("%s:%" PRIu32, file, line))
                : intern(catalog, file);
}

const char *catalog_offset_label(Catalog *catalog, const Module *module, uint64_t address)
{
    if (!module)
        return catalog_keep(catalog, string_format("0x%" PRIx64, address));
    const char *path = module->recorded_path ? module->recorded_path : module->path;
    return catalog_keep(catalog, string_format("%s+0x%" PRIx64, path_base_name(path), address));
}

SourceLine catalog_source_line(Catalog *catalog, const Module *module, const SourcePlace *place)
{
    const char *shown = source_path_shown(place->file, catalog->current_folder, place->folder);
    char *file = source_path_to_open(place->file, module->path);
    return (SourceLine){.location = file_and_line(catalog, shown, place->line),
                        .file = catalog_keep(catalog, file),
                        .line = place->line};
}

static uint64_t hash_pair(uint64_t a, uint64_t b)
{
    return hash_number(hash_number(a) + b);
}

/* Two files of one name, compiled in different folders, must not be shown alike. */
static void make_label_unique(Catalog *catalog, Function *function, FunctionId id)
{
    uint64_t label = hash_pair((uintptr_t)function->name, (uintptr_t)function->location);
    if (id_map_get(&catalog->function_by_label, label) == NO_ID)
        id_map_put(&catalog->function_by_label, label, id);
    else if (*function->file)
        function->location = file_and_line(catalog, function->file, function->line);
}

/* All strings of the entry are interned, so they compare as pointers. */
static FunctionId function_id(Catalog *catalog, FunctionEntry entry)
{
    uint64_t key = hash_pair(hash_pair((uintptr_t)entry.function.name, (uintptr_t)entry.origin),
                             entry.declared_line);
    for (FunctionId id; (id = id_map_get(&catalog->function_by_hash, key)) != NO_ID; key++) {
        const FunctionEntry *known = shelf_item(&catalog->functions, id, sizeof entry);
        if (known->function.name == entry.function.name && known->origin == entry.origin &&
            known->declared_line == entry.declared_line &&
            known->function.kind == entry.function.kind)
            return id;
    }
    make_label_unique(catalog, &entry.function, catalog->functions.count);
    FunctionId id = shelf_add(&catalog->functions, &entry, sizeof entry);
    id_map_put(&catalog->function_by_hash, key, id);
    return id;
}

static bool find_symbol(Catalog *catalog, Module *module, uint64_t address, Answer *symbol)
{
    if (module_ask(module, ASK_SYMBOL, address, symbol) &&
        (module->recorded_path || address - symbol->start <= MAX_ENTRY_OFFSET))
        return true;
    if (!module->binary)
        add_notice(catalog, "%s", module->problem);
    if (!module->binary || binary_source_problem(module->binary))
        return false;
    if (!binary_has_symbol_table(module->binary))
        add_notice(catalog,
                   "%s is stripped, so functions show as offsets; name an unstripped copy with "
                   "--exe or --sysroot",
                   module->path);
    else if (!module->recorded_path)
        add_notice(catalog,
                   "some functions are not in %s: they are in libraries, or --exe is not the "
                   "program that was traced",
                   module->path);
    return false;
}

static FunctionEntry describe_code(Catalog *catalog, Module *module, uint64_t address)
{
    const char *none = intern(catalog, "");
    FunctionEntry entry = {.function = {.file = none, .module = none, .unit = none}};
    Function *function = &entry.function;
    Answer symbol, source;
    bool has_symbol = module && find_symbol(catalog, module, address, &symbol);
    if (has_symbol) {
        address = symbol.start;
        function->name = catalog_keep(catalog, symbol_display_name(symbol.name));
    }
    if (module) {
        function->module = intern(catalog, module->path);
        module->is_traced = true;
    }
    if (has_symbol && module_ask(module, ASK_FUNCTION_SOURCE, address, &source)) {
        SourceLine line = catalog_source_line(catalog, module, &source.place);
        function->location = line.location;
        function->line = line.line;
        if (*source.name)
            function->unit = catalog_keep(catalog, source_path_to_open(source.name, module->path));
        entry.origin = function->file = line.file;
        entry.declared_line = source.place.declared_line;
        return entry;
    }
    if (module && module->binary && binary_source_problem(module->binary))
        add_notice(catalog, "no source lines for %s: %s", module->path,
                   binary_source_problem(module->binary));
    entry.origin = function->location = catalog_offset_label(catalog, module, address);
    if (!has_symbol)
        function->name = function->location;
    return entry;
}

FunctionId catalog_function_at(Catalog *catalog, ModuleId module_id, uint64_t address)
{
    Module *module = module_set_get(&catalog->modules, module_id);
    ARRAY_EXTEND(&catalog->function_by_address, catalog->modules.modules.count + 1);
    IdMap *known = &catalog->function_by_address.items[module ? module_id + 1 : 0];
    FunctionId id = id_map_get(known, address);
    if (id == NO_ID) {
        id = function_id(catalog, describe_code(catalog, module, address));
        id_map_put(known, address, id);
    }
    return id;
}

static SiteId site_id(Catalog *catalog, Site site)
{
    uint64_t key = hash_pair(hash_pair(id_pair(site.function, site.call_module), site.address),
                             site.return_address);
    for (SiteId id; (id = id_map_get(&catalog->site_by_hash, key)) != NO_ID; key++) {
        const Site *known = catalog_site(catalog, id);
        if (known->function == site.function && known->module == site.module &&
            known->call_module == site.call_module && known->address == site.address &&
            known->return_address == site.return_address && known->is_inlined == site.is_inlined)
            return id;
    }
    Answer caller;
    if (!site.is_inlined && site.return_address &&
        !catalog_is_system_library(catalog, site.call_module) &&
        module_ask(module_set_get(&catalog->modules, site.call_module), ASK_SYMBOL,
                   site.return_address - 1, &caller))
        site.caller_start = caller.start;
    SiteId id = shelf_add(&catalog->sites, &site, sizeof site);
    id_map_put(&catalog->site_by_hash, key, id);
    return id;
}

/* Only for functions with hooks: those that are sampled include libc's, with all their aliases. */
static void notice_twins(Catalog *catalog, const Site *site)
{
    Answer twins;
    if (id_map_get(&catalog->asked_for_twins, site->function) != NO_ID)
        return;
    id_map_put(&catalog->asked_for_twins, site->function, 0);
    if (!module_ask(module_set_get(&catalog->modules, site->module), ASK_TWINS, site->address,
                    &twins))
        return;
    if (++catalog->merged_count > MERGED_FUNCTIONS_NAMED) {
        add_notice(catalog, "more functions were merged; building with -fno-ipa-icf and linking "
                            "without --icf keeps them apart");
        return;
    }
    size_t length = strcspn(twins.name, "\n");
    char *symbol = string_copy_bytes(twins.name, length), *twin = symbol_display_name(symbol);
    add_notice(catalog, "%s has the calls of %s%s too, as the build merged their identical code",
               catalog_function(catalog, site->function)->name, twin,
               twins.name[length] ? " and others" : "");
    free(twin);
    free(symbol);
}

static SiteId code_site(Catalog *catalog, ModuleId module, uint64_t address, ModuleId call_module,
                        uint64_t return_address)
{
    return site_id(catalog, (Site){catalog_function_at(catalog, module, address), module,
                                   call_module, address, return_address, .is_inlined = false});
}

SiteId catalog_code_site(Catalog *catalog, ModuleId module, uint64_t address, ModuleId call_module,
                         uint64_t return_address)
{
    SiteId site = code_site(catalog, module, address, call_module, return_address);
    notice_twins(catalog, catalog_site(catalog, site));
    return site;
}

SiteId catalog_inlined_site(Catalog *catalog, ModuleId module, uint64_t address,
                            ModuleId call_module, uint64_t hook_address)
{
    return site_id(catalog, (Site){catalog_function_at(catalog, module, address), module,
                                   call_module, address, hook_address, .is_inlined = true});
}

SiteId catalog_named_site(Catalog *catalog, const Function *function)
{
    FunctionEntry entry = {.function = *function, .declared_line = function->line};
    Function *copy = &entry.function;
    copy->name = intern(catalog, function->name);
    copy->file = intern(catalog, function->file);
    copy->module = intern(catalog, function->module);
    copy->unit = intern(catalog, "");
    copy->host = intern(catalog, function->host);
    if (*copy->file && !copy->line && strstr(copy->file, "+0x")) {
        copy->location = copy->file;
        copy->file = intern(catalog, "");
    } else if (*copy->file) {
        copy->location = file_and_line(
            catalog, source_path_shown(copy->file, catalog->current_folder, ""), copy->line);
    } else {
        copy->location = intern(catalog, path_base_name(copy->module));
    }
    entry.origin = *copy->file ? copy->file : copy->location;
    return site_id(catalog, (Site){function_id(catalog, entry), NO_ID, NO_ID});
}

bool catalog_is_our_code(Catalog *catalog, const SampledCode *code)
{
    return module_ask(module_set_get(&catalog->modules, code->module), ASK_IS_RUNTIME,
                      code->address, &(Answer){0});
}

bool catalog_is_system_library(const Catalog *catalog, ModuleId id)
{
    const Module *module = module_set_get(&catalog->modules, id);
    return module && module->is_in_system_folder && !module->is_traced;
}

SiteId catalog_sampled_site(Catalog *catalog, const SampledCode *code)
{
    Module *module = module_set_get(&catalog->modules, code->module);
    Answer function;
    if (!module_ask(module, ASK_SYMBOL, code->address, &function)) {
        if (module_ask(module, ASK_HAS_SYMBOLS, 0, &function))
            return NO_ID;
        if (!module_ask(module, ASK_FUNCTION_START, code->address, &function))
            function.start = code->address;
    }
    return code_site(catalog, code->module, function.start, code->call_module,
                     code->return_address);
}

/* A name may lead into several libraries, as `operator delete` ends in libc. It is one function.
 * Takes over `name`. */
static SiteId library_site(Catalog *catalog, char *name, const SampledCode *code)
{
    const Module *module = module_set_get(&catalog->modules, code->module);
    const char *path = module ? module->path : "", *none = intern(catalog, "");
    FunctionEntry entry = {{.name = catalog_keep(catalog, name),
                            .location = intern(catalog, path_base_name(path)),
                            .file = none,
                            .module = intern(catalog, path),
                            .kind = FUNCTION_LIBRARY},
                           .origin = none};
    return site_id(catalog, (Site){function_id(catalog, entry), code->module, code->call_module, 0,
                                   code->return_address});
}

/* The first call of an import is spent in the loader, which binds it and is not its home. */
static bool find_import(Catalog *catalog, const SampledCode *code, const char *library,
                        Answer *symbol)
{
    return module_ask(module_set_get(&catalog->modules, code->call_module), ASK_IMPORT,
                      code->return_address, symbol) &&
           (!string_starts_with(library, "ld-linux") ||
            string_starts_with(symbol->name, "__tls_get_addr"));
}

SiteId catalog_library_site(Catalog *catalog, const SampledCode *code)
{
    Module *module = module_set_get(&catalog->modules, code->module);
    const char *library = path_base_name(module->path);
    Answer symbol;
    bool has_name = find_import(catalog, code, library, &symbol) ||
                    (code->address && module_ask(module, ASK_SYMBOL, code->address, &symbol));
    return library_site(catalog,
                        has_name ? symbol_display_name(symbol.name)
                                 : string_format(*library == '[' ? "%s" : "[%s]", library),
                        code);
}

SiteId catalog_wait_site(Catalog *catalog, const char *name, const SampledCode *code)
{
    return library_site(catalog, string_copy(name), code);
}

bool catalog_calls_import(Catalog *catalog, ModuleId module, uint64_t return_address)
{
    return module_ask(module_set_get(&catalog->modules, module), ASK_IMPORT, return_address,
                      &(Answer){0});
}

const char *catalog_variable_name(Catalog *catalog, ModuleId module, uint64_t address)
{
    Answer variable;
    if (!module_ask(module_set_get(&catalog->modules, module), ASK_VARIABLE, address, &variable))
        return intern(catalog, "");
    Text name = {0};
    char *shown = symbol_display_name(variable.name);
    text_add(&name, shown);
    free(shown);
    Answer member;
    if (module_ask(module_set_get(&catalog->modules, module), ASK_MEMBER, address, &member)) {
        text_add(&name, member.name);
        variable.start = member.start;
    }
    if (address != variable.start)
        text_addf(&name, "+%" PRIu64, address - variable.start);
    return catalog_keep(catalog, text_take(&name));
}

FunctionId catalog_function_returned_to(Catalog *catalog, ModuleId module, uint64_t address)
{
    Answer symbol;
    return !catalog_is_system_library(catalog, module) &&
                   module_ask(module_set_get(&catalog->modules, module), ASK_SYMBOL, address - 1,
                              &symbol)
               ? catalog_function_at(catalog, module, symbol.start)
               : NO_ID;
}

const Function *catalog_function(const Catalog *catalog, FunctionId function)
{
    return shelf_item(&catalog->functions, function, sizeof(FunctionEntry));
}

const Site *catalog_site(const Catalog *catalog, SiteId site)
{
    return shelf_item(&catalog->sites, site, sizeof(Site));
}

size_t catalog_function_count(const Catalog *catalog)
{
    return catalog->functions.count;
}

size_t catalog_site_count(const Catalog *catalog)
{
    return catalog->sites.count;
}

const StringList *catalog_notices(const Catalog *catalog)
{
    return &catalog->notices;
}

bool catalog_config_rules(Catalog *catalog, StringList *rules)
{
    StringPool distinct = {0};
    bool is_known = false;
    ARRAY_EACH(module, &catalog->modules.modules) {
        const StringList *own = module->is_traced ? module_config_rules(module) : NULL;
        is_known |= own != NULL;
        for (size_t i = 0; own && i < own->count; i++)
            string_pool_add(&distinct, own->items[i]);
    }
    ARRAY_EACH(rule, &distinct.strings)
        string_list_add(rules, *rule);
    string_pool_free(&distinct);
    return is_known;
}
