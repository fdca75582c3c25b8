/* Long options shortened as argparse allowed. */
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
    const cJSON *report = parse_json(must("callsight run --mo summary --fo json --s -- ./app"));
    cr_assert_str_eq(string_in(report, "mode"), "summary");
    cr_assert(cJSON_IsTrue(json_member(report, "overhead_subtracted")));
    cr_assert_str_eq(must("callsight --vers"), must("callsight --version"));
    cr_assert_str_eq(must("callsight serve --he"), must("callsight serve --help"));
}

/* Each is the shortest that the Python tool took, so newer options share many of them. */
Test(abbreviations, every_option_of_the_python_tool_has_them)
{
    static const char *const cases[][2] = {
        {"analyze", "e:exe t:top f:format a:addr2line s:subtract-overhead"},
        {"counters", "c:config e:exe d:dir o:out l:list"},
        {"diff", "k:key t:threshold f:fail-over"},
        {"doctor", "c:config d:dir"},
        {"flags", "con:config s:scan f:format compiler:compiler compiler-:compiler-cmd p:print"},
        {"init", "b:build s:stream"},
        {"provision", "f:force"},
        {"run", "d:dir k:keep ti:timeout mo:mode max-m:max-mb max-e:max-events fu:full th:threads "
                "cl:clock co:config e:exe o:out fo:format a:addr2line s:subtract-overhead"},
        {"scan", "c:config"},
        {"select", "f:function d:depth t:threads l:list"},
        {"serve", "ho:host p:port o:out m:max-mb s:seg-mb"},
        {"ui", "ho:host p:port"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        StringList words = {0};
        string_list_split(&words, cases[i][1], " :");
        for (size_t at = 0; at < words.count; at += 2) {
            /* A flag refuses the value and another option misses one; both say their name. */
            const char *name = words.items[at + 1];
            bool is_flag = strstr("subtract-overhead list print stream force keep", name);
            assert_refused(
                formatted("%s --%s%s", cases[i][0], words.items[at], is_flag ? "=1" : ""),
                formatted("--%s %s", name, is_flag ? "takes no" : "needs a"));
        }
        string_list_free(&words);
    }
}

Test(abbreviations, an_ambiguous_one_names_the_candidates)
{
    assert_refused("run --max 1 true", "--max is ambiguous; write --max-mb or --max-events");
    assert_refused("run --t=1 true", "--timeout or --threads or --top");
    assert_refused("flags --comp gcc", "--compiler or --compiler-cmd");
}

Test(abbreviations, newer_options_have_none_and_keep_their_full_names)
{
    assert_refused("analyze --filt x", "has no option '--filt'");
    assert_refused("calls --func x", "has no option '--func'");
    assert_refused("analyze --=1", "has no option");
    assert_refused("analyze --to", "--to needs a value");
    assert_refused("run --thread", "--thread needs a value");
}
