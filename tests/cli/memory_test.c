/* run --memory, on programs whose allocations are known. */
#include "tests/support/support.h"

SANDBOX_SUITE(memory);

#ifdef __x86_64__
#define NEEDS_X86_64() ((void)0)
#else
#define NEEDS_X86_64() cr_skip_test("only x86-64 code is patched")
#endif

static const char *program(const char *name)
{
    return repository_path(formatted("tests/cli/memory_programs/%s", name));
}

static const cJSON *record(const char *compiler, const char *source, const char *arguments)
{
    must("%s -g -pthread %s -o program", compiler, program(source));
    must("callsight run --memory -- ./program %s", arguments);
    return analyze_json("");
}

static void assert_row(const cJSON *report, const char *function, const char *key, double truth)
{
    double found = row_number(report, function, key);
    cr_assert_eq(found, truth, "%s of %s is %.0f, not %.0f", key, function, found, truth);
}

static const cJSON *heap_named(const cJSON *report, const char *pool)
{
    for (const cJSON *heap = json_member(report, "heaps")->child; heap; heap = heap->next) {
        const char *name = cJSON_GetStringValue(json_member(heap, "pool"));
        if (name && pool ? strcmp(name, pool) == 0 : name == pool)
            return heap;
    }
    cr_assert_fail("there is no such heap");
    return NULL;
}

static void assert_largest(const cJSON *heap, const char *list, const char *path, double bytes)
{
    const cJSON *largest = json_member(heap, list)->child;
    const char *found = "";
    cr_assert(largest, "%s is empty", list);
    for (const cJSON *name = json_member(largest, "path")->child; name; name = name->next)
        found = formatted("%s;%s", found, name->valuestring);
    cr_assert_str_eq(found + 1, path);
    cr_assert_eq(number_in(largest, "bytes"), bytes);
}

static void check_heap(const cJSON *report)
{
    assert_row(report, "churn", "allocs", 200000);
    assert_row(report, "churn", "alloc_bytes", 24 * 200000);
    assert_row(report, "take", "allocs", 13);
    assert_row(report, "take", "calls", 13);
    assert_row(report, "swell", "allocs", 0);
    assert_row(report, "swell", "incl_alloc_bytes", 1000000);
    assert_row(report, "every_kind", "allocs", 7);
    assert_row(report, "every_kind", "alloc_bytes", 1000);
    assert_row(report, "copy_text", "alloc_bytes", 10);
    const cJSON *heap = heap_named(report, NULL);
    cr_assert_eq(number_in(heap, "allocs"), 200021);
    cr_assert_eq(number_in(heap, "peak_bytes"), 1003000);
    cr_assert_eq(number_in(heap, "exit_bytes"), 3000);
    assert_largest(heap, "at_peak", "main;swell;take", 1000000);
    assert_largest(heap, "at_exit", "main;leak;take", 3000);
    double highest = 0, last = 0;
    for (const cJSON *point = json_member(heap, "plot")->child; point; point = point->next) {
        last = number_in(point, "bytes");
        highest = last > highest ? last : highest;
    }
    cr_assert(highest == 1003000 && last == 3000);
}

Test(memory, a_rebuilt_program_has_exact_figures_in_every_report)
{
    check_heap(record("callsight cc gcc -O2", "heap.c", ""));
    assert_contains(must("callsight analyze --format folded --measure bytes"),
                    "main;swell;take 1000000\n");
    cr_assert_str_eq(must("callsight analyze --format folded --measure unfreed"),
                     "main;leak;take 3000\n");
    assert_contains(must("callsight analyze --format csv"), ",allocs,incl_alloc_bytes,");
    const char *text = must("mv program moved && callsight analyze");
    assert_contains(text, "200021 allocations");
    assert_contains(text, "* churn makes 200000 of the 200021 allocations\n");
    assert_contains(text, formatted("3  take (heap.c:%d) < leak < main\n",
                                    atoi(must("grep -n 'malloc(size)' %s", program("heap.c")))));
    assert_contains(must("callsight analyze --format chrome --filter take"),
                    "\"name\":\"heap\",\"args\":{\"value\":1003000}");
    assert_contains(shell("callsight calls -f take --measure allocs").err, "not for single calls");
}

Test(memory, so_has_one_that_clang_built)
{
    check_heap(record("callsight cc clang -O2", "heap.c", ""));
}

Test(memory, so_has_one_that_was_not_rebuilt)
{
    NEEDS_X86_64();
    check_heap(record("gcc -O2", "heap.c", ""));
}

Test(memory, a_stripped_program_has_the_totals)
{
    NEEDS_X86_64();
    const cJSON *heap = heap_named(record("gcc -O2 -s", "heap.c", ""), NULL);
    cr_assert_eq(number_in(heap, "allocs"), 200021);
    cr_assert_eq(number_in(heap, "peak_bytes"), 1003000);
    cr_assert_eq(number_in(json_member(heap, "at_exit")->child, "bytes"), 3000);
}

Test(memory, an_allocator_in_a_library_is_followed)
{
    must("gcc -O2 -fno-builtin -shared -fPIC %s -o libbump.so", program("bump.c"));
    check_heap(record("callsight cc gcc -O2 -Wl,--no-as-needed,-rpath,. -L. -lbump", "heap.c", ""));
}

Test(memory, an_allocator_in_the_program_is_followed)
{
    NEEDS_X86_64();
    const char *const compilers[] = {"callsight cc gcc -O2", "gcc -O2", "clang -O0"};
    for (size_t i = 0; i < sizeof compilers / sizeof *compilers; i++) {
        must("%s -fno-builtin -c %s", compilers[i], program("bump.c"));
        check_heap(record(formatted("%s bump.o", compilers[i]), "heap.c", ""));
    }
}

static void check_objects(const char *compiler)
{
    const cJSON *report = record(compiler, "objects.cpp", "");
    assert_row(report, "make_objects", "allocs", 4);
    assert_row(report, "make_objects", "alloc_bytes", 736);
    assert_row(report, "make_objects", "exit_bytes", 40);
    assert_row(report, "fill_vector", "incl_peak_bytes", 40000);
    assert_row(report, "ask_too_much", "incl_exit_bytes", 0);
    /* The C++ library's reserve for exceptions is no leak. */
    if (!strstr(compiler, "-static-libstdc++"))
        cr_assert_eq(number_in(report, "exit_bytes"), 40, "%s", compiler);
}

Test(memory, each_new_counts_once)
{
    check_objects("callsight cc g++ -std=c++17 -O2");
    NEEDS_X86_64();
    check_objects("g++ -std=c++17 -O2");
    check_objects("callsight cc g++ -std=c++17 -O2 -DOWN_NEW");
    check_objects("g++ -std=c++17 -O2 -DOWN_NEW -static-libstdc++");
}

Test(memory, threads_children_and_a_kill_lose_nothing)
{
    const cJSON *report = record("callsight cc gcc -O2", "heap.c", "threads");
    assert_row(report, "produce", "incl_allocs", 4 * 50001);
    assert_row(report, "produce", "incl_exit_bytes", 0);
    /* The threads contend for our lock of the heap, which is no wait of theirs. */
    assert_lacks(must("callsight analyze --format folded"), "futex");

    must("callsight run --memory -- ./program forks");
    report = analyze_json("");
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "heaps")), 2);
    assert_row(report, "churn", "allocs", 200005);
    assert_row(report, "forks", "incl_exit_bytes", 7000);

    shell("callsight run --memory -- ./program killed");
    check_heap(analyze_json(""));
}

Test(memory, busy_paths_that_begin_alike_are_told_apart)
{
    const char *const compilers[] = {"callsight cc gcc -O2", "callsight cc gcc -O0"};
    for (size_t i = 0; i < sizeof compilers / sizeof *compilers; i++) {
        record(compilers[i], "heap.c", "turns 0");
        const char *folded = must("callsight analyze --format folded --measure allocs");
        assert_contains(folded, "main;turns;left;take 2000\n");
        assert_contains(folded, "main;turns;right;take 1000\n");
        assert_contains(folded, "main;turns;at_any_depth;right;take 3000\n");
    }
}

Test(memory, every_mode_has_it)
{
    must("callsight cc gcc -O2 -pthread %s -o program", program("heap.c"));
    const char *const modes[] = {"summary", "tree", "ring"};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        must("callsight run --memory --mode %s -- ./program", modes[i]);
        check_heap(analyze_json(""));
    }
}

Test(memory, diff_compares_allocations)
{
    record("callsight cc gcc -O2", "heap.c", "plain 100");
    must("callsight analyze --format json --top 0 --out before.json");
    must("callsight run --memory --format json --top 0 --out after.json -- ./program plain 300");
    Outcome diff = shell("callsight diff before.json after.json --key allocs --fail-over 50");
    cr_assert_eq(diff.status, 1, "%s", diff.err);
    assert_contains(diff.out, "All allocations: 121 to 321");
    assert_contains(diff.out, "REGRESSION: more per call  churn");
    must("callsight diff before.json after.json --key exit_bytes --fail-over 0");
}

Test(memory, a_new_function_fails_the_gate_by_its_bytes_however_quick)
{
    write_file("quick.c", "#include <stdlib.h>\n#include <unistd.h>\nvoid *volatile kept;\n"
                          "void grab(void) { kept = malloc(5000); }\n"
                          "int main(int count, char **words) { kept = malloc(100);\n"
                          "  usleep(100000); if (count > 1) grab(); }\n");
    must("callsight cc gcc quick.c -o quick");
    must("callsight run --memory --format json --out before.json -- ./quick");
    must("callsight run --memory --format json --out after.json -- ./quick more");
    const char *const keys[] = {"alloc_bytes", "incl_alloc_bytes"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_contains(
            shell("callsight diff before.json after.json --key %s --fail-over 10 | grep grab",
                  keys[i])
                .out,
            "REGRESSION: new");
}

Test(memory, the_constructors_of_a_library_count)
{
    write_file("early.c",
               "#include <stdlib.h>\nvoid *volatile kept;\n"
               "__attribute__((constructor)) void early(void) { kept = malloc(444); }\n");
    must("callsight cc gcc -shared -fPIC early.c -o libearly.so");
    const cJSON *report =
        record("callsight cc gcc -O2 -Wl,--no-as-needed,-rpath,. -L. -learly", "heap.c", "");
    assert_row(report, "early", "exit_bytes", 444);
    assert_row(report, "churn", "allocs", 200000);
}

Test(memory, an_inlined_call_with_hooks_keeps_its_allocations)
{
    write_file("inlined.c", "#include <stdlib.h>\nvoid *volatile kept;\n"
                            "static inline void grab(int size) { kept = malloc(size); }\n"
                            "int main(void) { grab(10); grab(20); kept = malloc(5); }\n");
    must("callsight cc --hooks source gcc -O2 inlined.c -o app && callsight run --memory -- ./app");
    cr_assert_str_eq(must("rm app && callsight analyze --format folded --measure bytes"),
                     "main 5\nmain;grab 30\n");
}

Test(memory, tracys_marks_fill_pools_and_count_no_block_twice)
{
    const cJSON *report = record("callsight cc gcc -O2 -DTRACY_ENABLE", "marked.c", "");
    assert_largest(heap_named(report, "textures"), "at_peak", "main;load_textures", 1000);
    assert_largest(heap_named(report, "textures"), "at_exit", "main;load_textures", 900);
    cr_assert_eq(number_in(heap_named(report, "scratch"), "exit_bytes"), 0);
    assert_row(report, "wrap_malloc", "alloc_bytes", 5000);

    must("callsight run -- ./program");
    report = analyze_json("");
    assert_row(report, "load_textures", "allocs", 10);
    assert_row(report, "wrap_malloc", "alloc_bytes", 5000);
}

Test(memory, what_is_missing_is_said)
{
    cr_assert(has_notice(record("callsight cc gcc -O2 -static", "heap.c", ""),
                         "allocations are not followed, since the program is linked statically"));
    const char *sampled = formatted("gcc -O2 -static %s", repository_path(LONG_ENOUGH));
    cr_assert(has_notice(record(sampled, "heap.c", ""), "allocations are not followed"));
    record("callsight cc gcc -O2", "heap.c", "");
    cr_assert(has_notice(analyze_json("--from 1us"), "memory is left out"));
    must("callsight run -- ./program");
    assert_contains(shell("callsight analyze --sort allocs").err, "callsight run --memory");
}

Test(memory, a_million_requests_allocate_a_million_times)
{
    must("callsight cc gcc -O2 %s -o in_libc && callsight run --memory -- ./in_libc",
         shared_path("workloads/small/in_libc.c"));
    assert_row(analyze_json(""), "handle", "allocs", 1000000);
}
