/* Names and lines, from what real compilers and linkers write. */
#include "engine/base/files.h"
#include "engine/symbols/binary.h"
#include "engine/symbols/elf_file.h"
#include "engine/trace/call_lines.h"
#include "tests/unit/symbols_support.h"

#include <inttypes.h>

SANDBOX_SUITE(symbols);

static void check_sample(const char *path, const char *unstripped)
{
    uint64_t first = address_of(unstripped, "first");
    assert_label(label_in(path, first, NULL), "first a.c:4");
    assert_label(label_in(path, first + 5, NULL), "first a.c:4");
    assert_label(label_in(path, address_of(unstripped, "main"), NULL), "main a.c:9");
}

static void check_builds(const char *const *commands, size_t count)
{
    write_sample_sources();
    for (size_t i = 0; i < count; i++) {
        must("%s -g a.c -o app", commands[i]);
        check_sample("app", "app");
    }
}

Test(symbols, the_entry_line_is_never_that_of_inlined_code)
{
    const char *commands[] = {"gcc -O0 -no-pie",        "gcc -O2 -gdwarf-4 -gz=zlib-gnu",
                              "gcc -O2 -gdwarf-5 -gz",  "gcc -O2 -flto",
                              "gcc -O2 -gsplit-dwarf",  "clang -O2 -gdwarf-4",
                              "clang -O2 -gdwarf-5 -gz"};
    check_builds(commands, COUNT_OF(commands));
}

static bool is_still_compressed(const Binary *binary)
{
    GElf_Shdr header;
    cr_assert(elf_file_find_section(binary_elf_file(binary), ".debug_info", &header));
    return header.sh_flags & SHF_COMPRESSED;
}

Test(symbols, debug_info_is_expanded_only_for_those_who_read_it)
{
    write_sample_sources();
    must("gcc -O2 -g -Wl,--compress-debug-sections=zstd a.c -o app");
    Binary *binary = binary_open("app", NULL, NULL);
    BinaryFunction function;
    cr_assert(binary_find_function(binary, address_of("app", "main"), &function));
    cr_assert(is_still_compressed(binary));
    SourcePlace place;
    cr_assert(binary_function_source(binary, function.address, &place));
    cr_assert_eq(place.line, 9);
    cr_assert_not(is_still_compressed(binary));
    binary_close(binary);
}

Test(symbols, every_linker)
{
    const char *commands[] = {"gcc -O2 -fuse-ld=gold -ffunction-sections -Wl,--gc-sections",
                              "gcc -O2 -fuse-ld=lld", "gcc -O2 -fuse-ld=mold", "gcc -O2 -static"};
    check_builds(commands, COUNT_OF(commands));
}

Test(symbols, other_machines)
{
    const char *commands[] = {"aarch64-linux-gnu-gcc -O2", "arm-linux-gnueabihf-gcc -O2 -mthumb",
                              "powerpc-linux-gnu-gcc -O2", "s390x-linux-gnu-gcc -O2"};
    check_builds(commands, COUNT_OF(commands));
}

Test(symbols, recorded_binaries_give_the_locations_of_their_reports)
{
    const char *machines[] = {"armv7", "powerpc", "s390x", "x86_64", "x86_64-nopie"};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        const char *path = shared_path(formatted("recorded/bin/%s", machines[i]));
        assert_label(label_in(path, address_of(path, "mix"), NULL), "mix sample.c:8");
        assert_label(label_in(path, address_of(path, "main"), NULL), "main sample.c:33");
    }
}

Test(symbols, display_names)
{
    const char *cases[][2] = {
        {"f", "f"},
        {"parse.isra.0", "parse"},
        {"parse.part.0.constprop.12.cold", "parse"},
        {"parse.lto_priv.0", "parse"},
        {"inner.0", "inner"},
        {"parse.llvm.8172635", "parse"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_ZN2ns1Q3popEv.isra.0", "ns::Q::pop()"},
        {"_ZN1AD2Ev", "A::~A()"},
        {"_ZN1AD0Ev", "A::~A() [deleting]"},
        {"_Z1fITk5SmalliET_S0_.cold", "int f<int>(int)"},
        {"_Z1fIiQ5SmallIT_EEvv", "void f<int>()"},
        {"_ZNH1S3getERS_", "S::get(this S&)"},
        {"_ZN1AIiED0EvQ5SmallIT_E", "A<int>::~A() requires Small<T> [deleting]"},
        {"_ZN4AD0x1fEv", "AD0x::f()"},
        {"_ZN1XIZN1AD0EvE1BED2Ev", "X<A::~A()::B>::~X()"},
        {"_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE", "core::ptr::drop<T>"},
        {"_RNvCs1234_3app4work.llvm.77", "app::work"},
        {"_Znonsense", "_Znonsense"},
        {"", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = symbol_display_name(cases[i][0]);
        assert_label(name, cases[i][1]);
        free(name);
    }
}

Test(symbols, clones_and_cold_parts_are_one_function)
{
    write_file("a.c",
               "#include <stdio.h>\n#include <stdlib.h>\n"
               "int work(int x)\n{\n    if (__builtin_expect(x != 7, 1))\n        return 1;\n"
               "    for (int i = 0; i < x; i++) { if (puts(\"a\") < 0) abort();\n"
               "    printf(\"%d %d\", i, rand()); printf(\"%d %d\", x, rand());\n"
               "    printf(\"%d\", rand()); printf(\"%d %d\", rand(), rand()); }\n"
               "    return 2;\n}\n"
               "int other(int n) { return work(n) + work(n + 2); }\n"
               "int main(int n) { return work(n) + work(n + 1); }\n");
    must("gcc -O2 -g a.c -o app");
    Catalog *catalog = catalog_create(NULL);
    ModuleId module = add_program(catalog, "app");
    const char *parts[] = {"work.part.0", "work.part.0.cold", "work"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_label(label_at(catalog, module, address_of("app", parts[i])), "work a.c:4");
    cr_assert(catalog_function_count(catalog) == 1);
    catalog_free(catalog);
}

Test(symbols, cxx_methods_and_templates)
{
    write_file("src/q.h", "namespace ns {\ntemplate <class T> struct Q {\n    T pop();\n};\n}\n");
    write_file("src/q.cc", "#include \"q.h\"\ntemplate <class T> T ns::Q<T>::pop() {\n"
                           "    return T();\n}\nint main() { return ns::Q<int>().pop(); }\n");
    must("mkdir out && cd out && g++ -g ../src/q.cc -o gcc && clang++ -g ../src/q.cc -o clang");
    const char *programs[] = {"out/gcc", "out/clang"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_label(label_in(programs[i], address_of(programs[i], "_ZN2ns1QIiE3popEv"), NULL),
                     "ns::Q<int>::pop() src/q.cc:2");
}

Test(symbols, split_debug_files)
{
    write_sample_sources();
    must(
        "gcc -O2 -g a.c -o full && mkdir .debug && objcopy --only-keep-debug full .debug/app.dbg &&"
        "objcopy -S --add-gnu-debuglink=.debug/app.dbg full app && strip full -o bare");
    check_sample("app", "full");

    uint64_t first = address_of("full", "first");
    must("id=$(readelf -n full | sed -n 's/.*Build ID: //p'); to=root/usr/lib/debug/.build-id;"
         "mkdir -p $to/${id%%${id#??}} && cp .debug/app.dbg $to/${id%%${id#??}}/${id#??}.debug");
    assert_label(label_in("bare", first, &(SymbolOptions){.sysroot = "root"}), "first a.c:4");

    must("gcc -O0 -g a.c -o other && objcopy --only-keep-debug other .debug/app.dbg");
    assert_label(label_in("app", first, NULL),
                 formatted("app+0x%" PRIx64 " app+0x%" PRIx64, first, first));
}

Test(symbols, a_stripped_function_does_not_take_its_neighbours_name)
{
    write_sample_sources();
    must("gcc -O0 -rdynamic a.c -o full && strip full -o app");
    uint64_t first = address_of("full", "first"), entry = address_of("full", "main");
    Catalog *catalog = catalog_create(NULL);
    ModuleId module = add_program(catalog, "app");
    assert_label(label_at(catalog, module, entry), formatted("main app+0x%" PRIx64, entry));
    assert_label(label_at(catalog, module, first),
                 formatted("app+0x%" PRIx64 " app+0x%" PRIx64, first, first));
    cr_assert(catalog_notices(catalog)->count == 1);
    assert_contains(catalog_notices(catalog)->items[0], "stripped");
    catalog_free(catalog);
}

static const char *call_line(const SymbolOptions *options, const char *caller, const char *callee,
                             bool is_inlined)
{
    const char *after_call = must("objdump -d app --disassemble=%s | grep -A1 'call.*<%s' | "
                                  "grep -B1 -v 'call.*<%s' | sed -n '%dp'",
                                  caller, callee, callee, is_inlined ? 5 : 2);
    uint64_t address = strtoull(after_call, NULL, 16);
    Catalog *catalog = catalog_create(options);
    ModuleId module = add_program(catalog, "app");
    SiteId site = (is_inlined ? catalog_inlined_site : catalog_code_site)(
        catalog, module, address_of("app", "first"), module, address);
    const char *location = formatted("%s", catalog_call_line(catalog, site).location);
    catalog_free(catalog);
    return location;
}

Test(symbols, lines_of_calls_from_libdw_and_from_addr2line)
{
    write_sample_sources();
    must("gcc -O2 -g -finstrument-functions a.c -o app");
    const SymbolOptions ways[] = {{0}, {.addr2line = "addr2line"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        assert_label(label_in("app", address_of("app", "first"), &ways[i]), "first a.c:4");
        assert_label(call_line(&ways[i], "main", "first", false), "a.c:10");
        assert_label(call_line(&ways[i], "first", "__cyg_profile_func_enter", true), "a.c:5");
    }
}

static unsigned hook_calls_of(Binary *binary, const char *symbol)
{
    BinaryFunction function;
    cr_assert(binary_find_function(binary, address_of("app", symbol), &function));
    return binary_function_hook_calls(binary, &function);
}

Test(symbols, finds_which_functions_call_hooks)
{
    write_file("a.c", "__attribute__((no_instrument_function)) int bare(void) { return 1; }\n"
                      "int main(void) { return bare(); }\n");
    write_file("hooks.c", "__attribute__((no_instrument_function))\n"
                          "void __cyg_profile_func_enter(void *f, void *s) {}\n");
    const struct {
        const char *command;
        unsigned kinds;
    } builds[] = {
        {"gcc hooks.c", 0},
        {"gcc -finstrument-functions", HOOK_CALLS_PROFILE_FUNC},
        {"gcc -finstrument-functions -fno-plt", HOOK_CALLS_PROFILE_FUNC},
        {"gcc -finstrument-functions -fuse-ld=mold", HOOK_CALLS_PROFILE_FUNC},
        {"gcc -pg -mfentry", HOOK_CALLS_FENTRY},
        {"aarch64-linux-gnu-gcc -finstrument-functions hooks.c", HOOK_CALLS_PROFILE_FUNC},
        {"arm-linux-gnueabihf-gcc -finstrument-functions hooks.c", HOOK_CALLS_PROFILE_FUNC},
        {"powerpc-linux-gnu-gcc -finstrument-functions hooks.c", HOOK_CALLS_PROFILE_FUNC},
        {"s390x-linux-gnu-gcc -finstrument-functions hooks.c", HOOK_CALLS_PROFILE_FUNC},
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        must("%s a.c -o app", builds[i].command);
        Binary *binary = binary_open("app", NULL, NULL);
        cr_assert(binary_hook_calls(binary) == builds[i].kinds, "%s", builds[i].command);
        cr_assert(hook_calls_of(binary, "main") == builds[i].kinds, "%s", builds[i].command);
        cr_assert(hook_calls_of(binary, "bare") == 0, "%s", builds[i].command);
        cr_assert(binary_is_program(binary) && !binary_has_runtime(binary));
        binary_close(binary);
    }
}

static size_t look_up_everything(const char *path)
{
    Binary *binary = binary_open(path, NULL, NULL);
    size_t found = 0;
    for (size_t i = 0; binary && i < binary_function_count(binary); i++) {
        BinaryFunction function = binary_function_at(binary, i);
        SourcePlace place;
        found += binary_function_source(binary, function.address, &place);
        binary_call_source(binary, function.address + 5, true, &place);
        binary_function_hook_calls(binary, &function);
    }
    binary_close(binary);
    return found;
}

Test(symbols, a_damaged_binary_is_survived)
{
    write_sample_sources();
    must("gcc -O2 -g -finstrument-functions -Wl,-z,noseparate-code a.c -o app");
    size_t whole = look_up_everything("app"), harmed = 0;
    Text bytes = {0};
    cr_assert(whole >= 2 && file_read("app", SIZE_MAX, &bytes, NULL));
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        char *copy = memory_copy(bytes.data, bytes.length);
        for (int i = 0; i < 20; i++)
            copy[random_below(&seed, bytes.length)] = (char)random_below(&seed, 256);
        size_t size = round % 10 ? bytes.length : random_below(&seed, bytes.length);
        FILE *out = fopen("damaged", "w");
        cr_assert(out && fwrite(copy, 1, size, out) == size && fclose(out) == 0);
        free(copy);
        harmed += look_up_everything("damaged") < whole;
    }
    cr_assert(harmed > 20, "the damage should have reached the debug info");
    text_free(&bytes);
}
