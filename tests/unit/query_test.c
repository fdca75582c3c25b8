#include "engine/query/findings.h"
#include "engine/query/tree.h"
#include "tests/unit/profile_support.h"

#include <inttypes.h>

SANDBOX_SUITE(query);

/* Depth first: a dot a level, then name:total. */
static void expect_tree(const Profile *profile, TreeQuery query, const char *expected)
{
    CallTree tree = query_tree(profile, &query);
    Text text = {0};
    for (uint32_t id = 0; (id = tree_next(&tree, id, 0, true)) != NO_ID;) {
        const TreeNode *node = &tree.items[id];
        const char *name = node->function == NO_ID
                               ? profile_thread(profile, node->thread)->name
                               : profile_function(profile, node->function)->identity->name;
        text_addf(&text, "%s%.*s%s:%" PRIu64, text.length ? " " : "", (int)node->depth - 1,
                  "........", name, node->total);
    }
    cr_expect_str_eq(text_string(&text), expected);
    text_free(&text);
    ARRAY_FREE(&tree);
    regex_free(query.filter);
}

Test(query, trees_are_merged_split_inverted_and_filtered)
{
    const Profile *profile = profile_of("+run 1 +a 2 +c 4 - - +b 8 +c 16 - - - t2 +run +a 32 - -");
    expect_tree(profile, (TreeQuery){0}, "run:63 .a:38 ..c:4 .b:24 ..c:16");
    expect_tree(profile, (TreeQuery){.per_thread = true},
                "worker-2:32 .run:32 ..a:32 first:31 .run:31 ..b:24 ...c:16 ..a:6 ...c:4");
    expect_tree(profile, (TreeQuery){.bottom_up = true},
                "a:34 .run:34 c:20 .b:16 ..run:16 .a:4 ..run:4 b:8 .run:8 run:1");
    expect_tree(profile, (TreeQuery){.filter = regex_compile("^c", REGEX_SMART_CASE, NULL)},
                "run:20 .b:16 ..c:16 .a:4 ..c:4");
}

Test(query, folding_joins_a_recursion_to_its_first_call)
{
    const Profile *profile = profile_of("+even 1 +odd 2 +even 4 +odd 8 +nap 16");
    expect_tree(profile, (TreeQuery){.fold_recursion = true}, "even:31 .odd:26 ..nap:16");
}

Test(query, a_function_is_found_by_the_short_forms_of_its_name)
{
    const Profile *profile = profile_of("+ns::Box<int>::get(int) - +get - +ns::put(char) -");
    FunctionId method = id_named(profile, "ns::Box<int>::get(int)");
    cr_assert_eq(id_named(profile, "Box::get"), method);
    cr_assert_neq(id_named(profile, "get"), method);
    cr_assert_str_eq(stats_named(profile, "put")->identity->name, "ns::put(char)");
}

Test(query, one_slow_call_is_found_once_and_a_recursion_is_not)
{
    Text script = {0};
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+request 1 +step %d - - ", i == 77 ? 9000000 : 1000);
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+walk %d ", i == 0 ? 5000000 : 1000);
    FindingList findings = query_findings(profile_of(script.data));
    text_free(&script);
    cr_assert(findings.items[0].kind == FINDING_SLOW_CALL && findings.items[0].call.depth == 0);
    cr_assert_eq(findings.items[0].call.start_ns, 77 * 1001);
    cr_assert_eq(findings.items[1].kind, FINDING_HOT_SPOT);
    findings_free(&findings);
}

Test(query, a_path_with_no_calls_and_no_time_is_not_shown)
{
    const Profile *profile = profile_of("+main @1 +producer 10 @0 5 -");
    expect_tree(profile, (TreeQuery){0}, "main:15 .producer:10");
}

Test(query, the_one_blocked_call_is_found_among_other_slow_ones)
{
    Text script = {0};
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+request %s - ", i == 77 ? "~50000000" : i % 20 ? "1000" : "30000000");
    write_script(script.data, 0);
    text_free(&script);
    assert_contains(must("callsight browse --keys 1 --screenshot"),
                    "request took 50.0 ms once, blocked");
}
