/* Long options shortened as getopt_long allows. */
#include "engine/base/text.h"
#include "tests/cli/project_support.h"

SANDBOX_SUITE(abbreviations);

static void assert_refused(const char *arguments, const char *part)
{
    Outcome outcome = shell("callsight %s", arguments);
    cr_assert_eq(outcome.status, 2, "%s", arguments);
    assert_contains(outcome.err, part);
}

Test(abbreviations, mean_what_the_full_names_do)
{
    write_sample_project();
    cr_assert_str_eq(must("callsight select . --func step --dep=1"),
                     must("callsight select . --function step --depth 1"));
    must("callsight cc --hooks source gcc " SAMPLE_SOURCES " -o app");
    const cJSON *report =
        parse_json(must("callsight run --mod summary --form json --subt -- ./app"));
    cr_assert_str_eq(string_in(report, "mode"), "summary");
    cr_assert(cJSON_IsTrue(json_member(report, "overhead_subtracted")));
    cr_assert_str_eq(must("callsight --vers"), must("callsight --version"));
    cr_assert_str_eq(must("callsight serve --he"), must("callsight serve --help"));
}

Test(abbreviations, every_option_has_them)
{
    assert_refused("analyze --filt", "--filter needs a value");
    assert_refused("calls --func", "--function needs a value");
    assert_refused("serve --tok", "--token-file needs a value");
    assert_refused("tune --w=1", "--write takes no value");
    assert_refused("analyze --=1", "has no option");
}

Test(abbreviations, an_ambiguous_one_names_the_candidates)
{
    assert_refused("serve --max 1", "--max is ambiguous; write --max-mb or --max-connections");
    assert_refused("flags --comp gcc", "--compiler or --compiler-cmd");
    assert_refused("ui --h", "--help or --host");
}

Test(abbreviations, a_full_name_wins_over_a_longer_one)
{
    assert_refused("analyze --to", "--to needs a value");
    assert_refused("run --thread", "--thread needs a value");
}
