#include "tests/unit/symbols_support.h"

void write_sample_sources(void)
{
    write_file("h.h", "extern volatile int sink;\n"
                      "static inline int helper(int x)\n"
                      "{\n"
                      "    sink = x * 3;\n"
                      "    return sink;\n"
                      "}\n");
    write_file("a.c", "#include \"h.h\"\n"
                      "volatile int sink;\n"
                      "__attribute__((noinline)) static int first(int x)\n"
                      "{\n"
                      "    return helper(x) + 1;\n"
                      "}\n"
                      "\n"
                      "int main(void)\n"
                      "{\n"
                      "    sink = first(sink);\n"
                      "    return 0;\n"
                      "}\n");
}

uint64_t address_of(const char *binary, const char *symbol)
{
    return strtoull(must("nm %s | grep -m1 ' %s$'", binary, symbol), NULL, 16);
}

bool add_module_as(Catalog *catalog, const char *built, const char *path, bool is_main_program,
                   ModuleId *module, Error *error)
{
    const char *hex = must("readelf -n %s | sed -n 's/.*Build ID: //p'", built);
    uint8_t id[64];
    size_t size = MIN(strlen(hex) / 2, sizeof id);
    for (size_t i = 0; i < size; i++)
        id[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return catalog_add_module(catalog, &(ModuleIdentity){path, id, size, is_main_program}, module,
                              error);
}

ModuleId add_program(Catalog *catalog, const char *path)
{
    ModuleId module;
    Error error;
    cr_assert(add_module_as(catalog, path, path, true, &module, &error), "%s", error.message);
    return module;
}

const char *label_at(Catalog *catalog, ModuleId module, uint64_t address)
{
    SiteId site = catalog_code_site(catalog, module, address, NO_ID, 0);
    const Function *function = catalog_function(catalog, catalog_site(catalog, site)->function);
    return formatted("%s %s", function->name, function->location);
}

const char *label_in(const char *path, uint64_t address, const SymbolOptions *options)
{
    Catalog *catalog = catalog_create(options);
    const char *label = label_at(catalog, add_program(catalog, path), address);
    catalog_free(catalog);
    return label;
}

void assert_label(const char *label, const char *expected)
{
    cr_assert(string_equal(label, expected), "'%s' should be '%s'", label, expected);
}
