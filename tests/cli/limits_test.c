/* Past each limit of docs/limits.md, the refusal is one line that names it, within a cap on memory
 * and on CPU time. Inputs that are large but allowed must fit the same caps. */
#include "tests/support/support.h"

#define CAPS "ulimit -v 300000 && ulimit -t 15"

SANDBOX_SUITE(limits);

static void assert_refused(const char *arguments, const char *reason)
{
    Outcome outcome = shell(CAPS " && callsight %s", arguments);
    cr_assert(outcome.status == 1 || outcome.status == 2, "%s: %d", arguments, outcome.status);
    assert_contains(outcome.err, reason);
    cr_assert_str_eq(strchr(outcome.err, '\n'), "\n", "more than one line: %s", outcome.err);
}

/* Writes `count` copies of `line`, in which & is the copy's number. */
static void write_numbered(const char *path, int count, const char *line)
{
    must("seq %d | sed 's|.*|%s|' >>%s", count, line, path);
}

Test(limits, huge_files_are_refused_unread)
{
    must("truncate -s 8G huge");
    assert_refused("scan --config huge .", "larger than the limit of 16.0 MB");
    assert_refused("scan --config /dev/zero .", "larger than the limit of 16.0 MB");
    assert_contains(shell(CAPS " && callsight browse --screenshot --theme ./huge").err,
                    "limit of 1.00 MB");
    assert_refused("browse --list-keys --keymap ./huge", "larger than the limit of 1.00 MB");
    assert_refused("diff huge huge", "larger than the limit of 1.00 GB");
    assert_refused("import huge", "of no known kind");
    must("mkdir traces && mv huge traces/trace.1.1.0.bin");
    assert_refused("analyze", "no readable trace");
}

Test(limits, reports_that_are_too_deep_wide_or_long)
{
    write_numbered("deep", 100000, "[");
    assert_refused("diff deep deep", "not valid JSON");
    must("{ echo '{\"rows\": ['; yes 0, | head -6000000; echo '0]}'; } >wide");
    assert_refused("diff wide wide", "Cannot allocate memory");
    write_file("long", "{\"rows\": [], \"runs\": [");
    write_numbered("long", 1000, "{\"rows\": []},");
    must("echo '{\"rows\": []}]}' >>long");
    assert_refused("diff long long", "more than 1000 runs");
}

Test(limits, imports_with_too_many_names_or_threads)
{
    write_numbered("names", 1100000, "f& 1");
    assert_refused("import names", "more than 1048576 functions");
    write_numbered("threads", 66000, "a &/& 1.0: 5 cycles: 1 f (a)");
    assert_refused("import threads", "more than 65536 threads");
    cr_assert_str_eq(must("ls"), "names\nthreads\n");
}

Test(limits, packed_and_nested_imports_are_read_in_little_memory)
{
    must("{ echo 'main 1'; echo 'main 2'; head -c 1M /dev/zero; } | gzip >first && "
         "head -c 8M /dev/zero | gzip >more && cat first $(yes more | head -50) >packed");
    assert_contains(shell(CAPS " && callsight import packed").err, "1 line could not be read");
    write_file("nested", "[{\"ph\":\"X\",\"name\":\"f\",\"ts\":1,\"dur\":1}, {\"args\":");
    write_numbered("nested", 1000000, "[");
    must(CAPS " && callsight import nested");
    cr_assert_eq(row_number(analyze_json(""), "f", "calls"), 1);
}

Test(limits, many_processes_with_functions_of_their_own)
{
    write_numbered("samples", 20000, "a &/& 1.0: 5 cycles: 1 f& (a)");
    must("callsight import samples");
    const cJSON *report = parse_json(must(CAPS " && callsight analyze --format json"));
    cr_assert_eq(number_in(report, "functions"), 20000);
}

Test(limits, long_configs_take_time_in_proportion)
{
    write_file("a.c", "int main(void) { return 0; }\n");
    write_numbered("trace.config", 100000, "exclude-func f&");
    assert_contains(must(CAPS " && callsight scan . 2>&1"), "100000 rules match nothing");
    must("echo \"exclude $(yes '**/' | head -3000 | tr -d '\\n')b.c\" >trace.config");
    assert_contains(must(CAPS " && callsight scan ."), "1 instrumented");
}
