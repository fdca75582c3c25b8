#include "engine/query/findings.h"
#include "engine/query/hot_path.h"
#include "engine/query/names.h"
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
    expect_tree(profile, (TreeQuery){.fold_recursion = true}, "even:31 .odd:30 ..nap:16 ..even:4");
    profile = profile_of("+fib 1 +fib 2 +fib 4 +add 8");
    expect_tree(profile, (TreeQuery){.fold_recursion = true}, "fib:15 .add:8");
}

static bool has_ancestor(const CallTree *tree, const TreeNode *node)
{
    for (uint32_t above = node->parent; above != NO_ID; above = tree->items[above].parent)
        if (tree->items[above].function == node->function)
            return true;
    return false;
}

Test(query, folding_leaves_every_function_its_self_and_inclusive_time)
{
    for (uint64_t seed = 1, round = 0; round < 20; round++) {
        Text script = {0};
        for (int i = 0, depth = 0; i < 400; i++) {
            bool enters = !depth || random_below(&seed, 20) < 11;
            depth += enters ? 1 : -1;
            text_addf(&script, "%s %d ",
                      enters ? formatted("+f%d", (int)random_below(&seed, 6)) : "-",
                      1 + (int)random_below(&seed, 100));
        }
        const Profile *profile = profile_of(script.data);
        text_free(&script);
        CallTree tree = query_tree(profile, &(TreeQuery){.fold_recursion = true});
        for (FunctionId id = 0; id < profile->functions.count; id++) {
            uint64_t self = 0, total = 0;
            ARRAY_EACH(node, &tree) {
                self += node->function == id ? node->self : 0;
                total += node->function == id && !has_ancestor(&tree, node) ? node->total : 0;
            }
            cr_assert_eq(self, profile->functions.items[id].self_ns);
            cr_assert_eq(total, profile->functions.items[id].incl_ns);
        }
        ARRAY_FREE(&tree);
    }
}

Test(query, a_function_is_found_by_the_short_forms_of_its_name)
{
    const Profile *profile = profile_of("+ns::Box<int>::get(int) - +get - +ns::put(char) -");
    FunctionId method = id_named(profile, "ns::Box<int>::get(int)");
    cr_assert_eq(id_named(profile, "Box::get"), method);
    cr_assert_neq(id_named(profile, "get"), method);
    cr_assert_str_eq(stats_named(profile, "put")->identity->name, "ns::put(char)");
}

Test(query, scopes_in_parameters_and_tags_do_not_hide_a_name)
{
    const Profile *profile =
        profile_of("+ns::Q::b(ns::S&) - +ns::Q::name[abi:cxx11]() - +f(void(*)(ns::S)) - "
                   "+ns::Q::operator()(ns::S) - +ns::Q::operator<(ns::Q) - "
                   "+run(ns::S)::{lambda(ns::S)#1}::operator()(ns::S) - +run(ns::S) -");
    const char *const names[] = {"Q::b",      "ns::Q::b", "b(S&)",
                                 "Q::name",   "f",        "Q::operator()",
                                 "operator<", "run",      "{lambda#1}::operator()"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        id_named(profile, names[i]);
}

Test(query, a_literal_operator_keeps_its_name)
{
    const char *const names[][2] = {
        {"operator\"\" _km(unsigned long long)", "operator\"\"_km"},
        {"long units::operator\"\" _m<(char)49>()", "units::operator\"\"_m<…>"},
        {"operator\"\"_s(char const*, unsigned long)", "operator\"\"_s"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = name_shortened(names[i][0]);
        cr_expect_str_eq(name, names[i][1]);
        free(name);
    }
}

Test(query, percentiles_leave_out_calls_that_never_returned)
{
    const Profile *profile = profile_of("+f 100 - +f 100 - +f 3 !1 +f 3 !1 t2 +f 1 t3 +f 9000");
    const FunctionStats *f = stats_named(profile, "f");
    cr_assert(f->calls == 6 && f->unfinished == 4 && f->timed_calls == 2);
    cr_assert(f->min_ns == 100 && f->p50_ns == 100 && f->max_ns == 100);
    cr_assert_eq(f->detail->slowest.items[0].duration_ns, 9000);
}

Test(query, a_finding_counts_the_calls_that_were_as_slow_and_every_report_has_it)
{
    Text script = {0};
    for (int i = 0; i < 1600; i++)
        text_addf(&script, "+update %s - ",
                  i % 100 ? "1000" : formatted("~%d", 80000000 + 2000 * i));
    write_script(script.data, 0);
    text_free(&script);
    const char *words = "had 16 calls of 79.7 ms to 83.0 ms, the slowest blocked";
    assert_contains(must("callsight browse --keys 1 --size 120x30 --screenshot"), words);
    assert_contains(must("callsight analyze"), words);
    assert_contains(must("callsight analyze --format json"), words);
    assert_contains(must("callsight analyze --format html"), words);
}

Test(query, a_long_hot_path_keeps_the_steps_where_it_branches)
{
    const TreeNode path[] = {{.total = 100}, {.total = 99}, {.total = 98}, {.total = 47},
                             {.total = 46},  {.total = 30}, {.total = 29}};
    const bool kept[] = {true, false, false, true, false, true, true};
    for (size_t i = 0; i < COUNT_OF(path); i++) {
        cr_expect_eq(hot_path_keeps_step(path, COUNT_OF(path), i, 4), kept[i], "step %zu", i);
        cr_expect(hot_path_keeps_step(path, COUNT_OF(path), i, COUNT_OF(path)));
    }
}

Test(query, a_busy_machine_is_named_after_what_the_program_did)
{
    Text script = {0};
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+request 100000 %s - ", i == 77 ? "%30000000" : "");
    FindingList findings = query_findings(profile_of(script.data), NULL);
    text_free(&script);
    cr_assert(findings.count == 3 && findings.items[0].kind == FINDING_HOT_SPOT);
    assert_contains(findings.items[1].text, "waited for a CPU for 50% of the time");
    assert_contains(findings.items[2].text, "took 30.1 ms once, preempted");
    findings_free(&findings);
}

Test(query, a_value_explains_the_slow_call_that_preemption_made_the_longest)
{
    Text script = {0};
    for (int i = 0; i < 100; i++)
        text_add(&script, "+load =12 1000 - ");
    text_add(&script, "+load =9000 ~30100000 - +load =8000 ~30000000 %4000000 -");
    FindingList findings = query_findings(profile_of(script.data), NULL);
    text_free(&script);
    assert_contains(findings.items[0].text, "=8000 explains it: a typical call has 12");
    findings_free(&findings);
}

Test(query, a_busy_slow_call_is_put_down_to_the_callee_that_took_most_of_it)
{
    Text script = {0};
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+checkout 1000 %s - ",
                  i == 77 ? "+price +sort 30000000 - +add 9000000 - - +log 1000000 -" : "");
    FindingList findings = query_findings(profile_of(script.data), NULL);
    text_free(&script);
    assert_contains(findings.items[0].text, "took 40.0 ms once, 30.0 ms in sort; a typical");
    findings_free(&findings);
}

Test(query, one_slow_call_is_found_once_and_a_recursion_is_not)
{
    Text script = {0};
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+request 1 +step %d - - ", i == 77 ? 9000000 : 1000);
    for (int i = 0; i < 300; i++)
        text_addf(&script, "+walk %d ", i == 0 ? 5000000 : 1000);
    FindingList findings = query_findings(profile_of(script.data), NULL);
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

Test(query, a_report_keeps_single_calls_only_where_a_finding_may_name_them)
{
    Text script = {0};
    for (int i = 0; i < 20000; i++)
        text_add(&script, "+request 2000 - ");
    text_add(&script, "+request +brief 100 - 400000 +query 600000 - -");
    write_script(script.data, 0);
    text_free(&script);
    Catalog *catalog = catalog_create(NULL);
    Profile *profile = profile_load(&(ReplayOptions){.source.folder = "traces"}, catalog,
                                    (ModelOptions){0}, NULL, NULL);
    cr_assert_eq(stats_named(profile, "brief")->detail, &no_call_detail);
    cr_assert_eq(stats_named(profile, "brief")->max_ns, 100);
    FindingList findings = query_findings(profile, NULL);
    assert_contains(findings.items[0].text, "once, 600 us in query");
    findings_free(&findings);
    profile_free(profile);
    catalog_free(catalog);
}
