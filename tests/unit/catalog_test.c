/* Which binary names a module, and what counts as one function. */
#include "tests/unit/symbols_support.h"

#include <inttypes.h>
#include <unistd.h>

SANDBOX_SUITE(catalog);

static void build_sample(void)
{
    write_sample_sources();
    must("gcc -O2 -g a.c -o app && gcc -O0 -g a.c -o rebuilt");
}

/* The label of `first` in a module that was built as "app" and recorded as `path`; else why not. */
static const char *outcome(const char *path, bool is_main_program, SymbolOptions options)
{
    Catalog *catalog = catalog_create(&options);
    ModuleId module;
    Error error;
    const char *result;
    if (add_module_as(catalog, "app", path, is_main_program, &module, &error)) {
        result = label_at(catalog, module, address_of("app", "first"));
        ARRAY_EACH(notice, catalog_notices(catalog))
            result = formatted("%s ! %s", result, *notice);
    } else {
        result = formatted("refused: %s; %s", error.message, error.hint);
    }
    catalog_free(catalog);
    return result;
}

Test(catalog, a_rebuilt_program_is_refused_and_a_rebuilt_library_gives_offsets)
{
    build_sample();
    assert_contains(outcome("rebuilt", true, (SymbolOptions){0}), "refused: rebuilt was rebuilt");
    assert_contains(outcome("app", true, (SymbolOptions){.exe = "rebuilt"}), "build ids differ");
    const char *library = outcome("rebuilt", false, (SymbolOptions){0});
    assert_contains(library, formatted("rebuilt+0x%" PRIx64 " ", address_of("app", "first")));
    assert_contains(library, "! rebuilt was rebuilt");
}

Test(catalog, a_program_of_another_machine_is_named_by_exe_or_sysroot)
{
    build_sample();
    const char *path = "/opt/no-such-device/app";
    assert_contains(outcome(path, true, (SymbolOptions){0}), "--exe or --sysroot");
    assert_label(outcome(path, true, (SymbolOptions){.exe = "app"}), "first a.c:4");
    assert_contains(outcome(path, true, (SymbolOptions){.sysroot = "root"}), "not a folder");
    must("mkdir -p root/opt/no-such-device && cp app root/opt/no-such-device");
    assert_label(outcome(path, false, (SymbolOptions){.sysroot = "root"}), "first a.c:4");
}

Test(catalog, a_trace_without_a_path_takes_the_only_instr_file)
{
    build_sample();
    assert_contains(outcome(NULL, true, (SymbolOptions){0}), "there is no *.instr");
    must("mkdir bin && cp app bin/app.instr");
    assert_label(outcome(NULL, true, (SymbolOptions){0}), "first a.c:4");
    must("cp app second.instr");
    assert_contains(outcome(NULL, true, (SymbolOptions){0}), "more than one *.instr");
    assert_contains(outcome(NULL, true, (SymbolOptions){.exe = "a.c"}), "not an ELF");
}

Test(catalog, addr2line_is_really_asked_and_its_failure_is_told)
{
    build_sample();
    write_file("tool", "#!/bin/sh\naddr2line \"$@\" | sed 's/a\\.c:[0-9]*/other.c:77/'\n");
    must("chmod +x tool");
    assert_label(outcome("app", true, (SymbolOptions){.addr2line = "./tool"}), "first other.c:77");
    assert_contains(outcome("app", true, (SymbolOptions){.addr2line = "false"}), "gave no answer");
    assert_contains(outcome("app", true, (SymbolOptions){.addr2line = "./none"}), "refused");
}

Test(catalog, a_binary_that_is_overwritten_in_place_is_no_longer_read)
{
    build_sample();
    uint64_t first = address_of("app", "first"), entry = address_of("app", "main");
    Catalog *catalog = catalog_create(NULL);
    ModuleId module = add_program(catalog, "app");
    assert_label(label_at(catalog, module, first), "first a.c:4");
    must(": >app");
    assert_contains(label_at(catalog, module, entry), "app+0x");
    assert_contains(catalog_notices(catalog)->items[0], "overwritten");
    catalog_free(catalog);
}

Test(catalog, namesakes_in_files_of_one_name_are_told_apart)
{
    must("mkdir one two away; for d in one two; do (cd $d;"
         "echo \"static void init(void) {} void $d(void) { init(); }\" >u.c; gcc -g -c u.c); done;"
         "echo 'int main(void) {}' | gcc -xc - -xnone one/u.o two/u.o -o away/app");
    cr_assert(chdir("away") == 0);
    Catalog *catalog = catalog_create(NULL);
    ModuleId module = add_program(catalog, "app");
    assert_label(label_at(catalog, module, address_of("app", "one") - 1), "init u.c:1");
    assert_contains(label_at(catalog, module, address_of("app", "two") - 1), "/two/u.c:1");
    catalog_free(catalog);
}

Test(catalog, named_sites_are_printable_and_never_move)
{
    Catalog *catalog = catalog_create(NULL);
    Function zone = {.name = "a\nb\xff", .file = "z.c", .line = 3, .kind = FUNCTION_ZONE};
    SiteId site = catalog_named_site(catalog, &zone);
    const Function *kept = catalog_function(catalog, catalog_site(catalog, site)->function);
    for (uint32_t i = 1; i < 5000; i++)
        cr_assert(catalog_code_site(catalog, NO_ID, i, NO_ID, 0) == i);
    cr_assert(catalog_named_site(catalog, &zone) == site && kept == catalog_function(catalog, 0));
    assert_label(label_at(catalog, NO_ID, 4096), "0x1000 0x1000");
    assert_label(formatted("%s %s", kept->name, kept->location), "a\\x0ab\\xff z.c:3");
    catalog_free(catalog);
}
