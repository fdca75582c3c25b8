#include "engine/config/edit.h"
#include "engine/scan/function_name.h"
#include "tests/support/support.h"

SANDBOX_SUITE(config);

/* Each rule as "KIND|VALUE|DEPTH;", with a ~ before a regex. */
static const char *rules_of(const char *text)
{
    Config config;
    Error error;
    cr_assert(config_parse(&config, "t.config", text, &error), "%s", error.message);
    const char *all = "";
    ARRAY_EACH(rule, &config.rules)
        all = formatted("%s%s|%s%s|%d;", all, rule_kind_name(rule->kind),
                        rule->pattern.regex ? "~" : "", rule->pattern.text, (int)rule->depth);
    config_free(&config);
    return all;
}

static const char *refusal_of(const char *text)
{
    Config config;
    Error error;
    cr_assert_not(config_parse(&config, "t.config", text, &error), "accepted: %s", text);
    config_free(&config);
    return formatted("%s; %s", error.message, error.hint);
}

Test(config, reads_what_people_type)
{
    static const char *const spellings[] = {
        "exclude src/my file.c",          "\357\273\277exclude src/my file.c\r\n",
        "\tEXCLUDE\t./src/my file.c\t\r", "exclude \"src/my file.c\"  # why",
        "Exclude 'src//my file.c'#why",   "# note\r\n\r\nexclude src\\my file.c # it's slow",
        "exclude\xc2\xa0“src/my file.c”", "exclude = src/my file.c",
        "exclude: src/my file.c",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        cr_assert_str_eq(rules_of(spellings[i]), "exclude|src/my file.c|0;", "%s", spellings[i]);
}

Test(config, reads_depths_and_regexes)
{
    cr_assert_str_eq(rules_of("include-func f\ninclude-func g\t2 # x\ncounter-func h"),
                     "include-func|f|-1;include-func|g|2;counter-func|h|0;");
    cr_assert_str_eq(rules_of("include-func A::operator bool 1"),
                     "include-func|A::operator bool|1;");
    cr_assert_str_eq(rules_of("include-func /^a#b/ 3 # c/"), "include-func|~/^a#b/|3;");
    cr_assert_str_eq(rules_of("exclude /_test\\.c$/"), "exclude|~/_test\\.c$/|0;");
    cr_assert_str_eq(rules_of("exclude /usr/include/c++/\nexclude /usr/\nexclude \"/gen/\""),
                     "exclude|/usr/include/c++|0;exclude|/usr|0;exclude|/gen|0;");
}

Test(config, reads_hooks_and_counters)
{
    Config config;
    cr_assert(
        config_parse(&config, "t",
                     "hooks Binary\ncounter ref-cycles, R1a8\ncounter page-faults,ref-cycles\n"
                     "counter-min 2us",
                     NULL));
    cr_assert(config.hooks == CONFIG_HOOKS_BINARY && config.event_count == 3);
    cr_assert(config.events[0].type == 0 && config.events[0].config == 9);
    cr_assert(config.events[1].type == 4 && config.events[1].config == 0x1a8);
    cr_assert(config.events[2].type == 1 && config.events[2].config == 2);
    cr_assert(config.has_counter_min && config.counter_min_ns == 2000);
    config_free(&config);
}

Test(config, names_the_line_and_the_fix)
{
    cr_assert_str_eq(refusal_of("\r\n\r\nexlude a.c"),
                     "t.config:3: unknown directive 'exlude'; did you mean 'exclude'?");
    assert_contains(refusal_of("exclude_func f"), "'exclude-func'?");
    assert_contains(refusal_of("include # nothing"), "needs a value");
    assert_contains(refusal_of("include \"a.c"), "quote is not closed");
    assert_contains(refusal_of("include \"a.c\" \"b.c\""), "a line of its own");
    assert_contains(refusal_of("include-func f deep"), "not a whole number");
    assert_contains(refusal_of("include-func f -1"), "not a whole number");
    assert_contains(refusal_of("exclude-func /(/"), "t.config:1: bad pattern");
    assert_contains(refusal_of("counter cycels"), "'cycles'?");
    assert_contains(refusal_of("counter cycles,instructions\ncounter r1,r2"),
                    ":2: 'r2' is a fourth");
    assert_contains(refusal_of("counter-min soon"), "not a time");
    assert_contains(refusal_of("hooks both"), "source or binary");
}

Test(config, names_the_cause_of_a_file_that_is_not_utf8)
{
    const char *const cases[][2] = {
        {"printf 'exclude a.c\\r\\n' | iconv -t UTF-16", "c:1: this is UTF-16 or not text"},
        {"printf 'exclude a.c\\r\\n' | iconv -t UTF-16BE", "c:1: this is UTF-16 or not text"},
        {"printf '\\n\\na\\0b'", "c:3: this is UTF-16 or not text"},
        {"printf '# ok\\r\\nexclude caf\\351.c\\n'", "c:2: the byte 0xe9 is not UTF-8"},
        {"printf '# ok\\n\\303'", "c:2: the byte 0xc3 is not UTF-8"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        must("%s >c", cases[i][0]);
        Config config;
        Error error;
        cr_assert_not(config_load(&config, "c", &error));
        cr_assert_str_eq(error.message, cases[i][1]);
        assert_contains(error.hint, "UTF-8");
        config_free(&config);
    }
}

Test(config, matches_paths)
{
    static const struct {
        const char *pattern, *path;
        bool matches;
    } cases[] = {
        {"rng.c", "src/rng.c", true},
        {"rng.c", "src/prng.c", false},
        {"rng.c", "src/rng.cpp", false},
        {"src/sort", "src/sort/a/b.c", true},
        {"src/sort/", "lib/src/sort/b.c", true},
        {"src/sort", "src/sorted.c", false},
        {"src/net/**", "src/net/a/b.c", true},
        {"src/**/b.c", "src/b.c", true},
        {"src/**/b.c", "src/ab.c", false},
        {"a/**/b/**/c/**/d/**/**/e.c", "a/b/c/d/e.c", true},
        {"a/**/b/c/**/e.c", "a/b/x/b/c/y/z/e.c", true},
        {"a/**/b/c/**/e.c", "a/b/x/c/e.c", false},
        {"*test*.c", "src/my_test_1.c", true},
        {"*test*.c", "src/main.c", false},
        {"test", "src/main.c", false},
        {"app/src/a.c", "src/a.c", true},
        {"app/**", "src/a.c", false},
        {"*/vendor/*", "vendor/z.c", true},
        {"/a.c", "a.c", true},
        {"/a.c", "src/a.c", false},
        {"/home/test", "a.c", true},
        {"a[1].c", "a[1].c", true},
        {"../lib", "/home/test/lib/x.c", true},
        {"bits", "/usr/include/bits/x.h", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Pattern pattern = {path_pattern_tidy(cases[i].pattern)};
        const char *path = cases[i].path;
        path = path[0] == '/' ? path : formatted("/home/test/app/%s", path);
        cr_assert_eq(pattern_matches_path(&pattern, "/home/test/app", path), cases[i].matches,
                     "%s against %s", cases[i].pattern, path);
        free(pattern.text);
    }
}

Test(config, finds_the_plain_name)
{
    static const char *const cases[][2] = {
        {"work.part.0", "work"},
        {"work._omp_fn.0", "work"},
        {"_ZN2ns5QueueIiE3popEv", "ns::Queue::pop"},
        {"std::vector<int> const& ns::get<a<b>, (1>2)>(int) const", "ns::get"},
        {"(anonymous namespace)::A::~A()", "A::~A"},
        {"name[abi:cxx11](int)", "name"},
        {"_ZN3geoW3geoW4core1P4areaEi", "geo::P::area"},
        {"bool operator< <int>(A, A)", "operator<"},
        {"A::operator()(int) const", "A::operator()"},
        {"A::operator bool() const", "A::operator bool"},
        {"run(int)::{lambda()#1}::operator()() const", "run"},
        {"decltype (f(x)) call<int>(int)", "call"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *full = function_full_name(cases[i][0]), *plain = function_plain_name(full);
        cr_assert_str_eq(plain, cases[i][1], "%s gave %s", cases[i][0], plain);
        free(plain);
        free(full);
    }
}

Test(config, edits_keep_comments_and_line_ends)
{
    write_file("c", "# mine\r\nEXCLUDE ./a.c # noisy\r\ninclude src");
    cr_assert(config_add_rule("c", RULE_EXCLUDE, "a.c", NULL));
    cr_assert(config_add_rule("c", RULE_EXCLUDE_SYMBOL, "f()::{lambda()#1}", NULL));
    cr_assert(config_remove_rule("c", RULE_EXCLUDE, "a.c", NULL));
    cr_assert_str_eq(
        read_file("c"),
        "# mine\r\n# noisy\r\ninclude src\r\nexclude-symbol \"f()::{lambda()#1}\"\r\n");
    write_file("bad", "exlude a\n");
    cr_assert_not(config_add_rule("bad", RULE_EXCLUDE, "b", NULL));
    cr_assert_str_eq(read_file("bad"), "exlude a\n");
}

Test(config, any_name_survives_being_written)
{
    static const char *const pieces[] = {"a", " ", "#", "\"", "'", "/",
                                         "=", ":", "7", "“",  "(", "\t"};
    uint64_t seed = 4;
    for (int round = 0; round < 1000; round++) {
        const char *value = "";
        for (uint64_t count = 1 + random_below(&seed, 5); count; count--)
            value = formatted("%s%s", value, pieces[random_below(&seed, COUNT_OF(pieces))]);
        RuleKind kind = round % 2 ? RULE_EXCLUDE_SYMBOL : RULE_COUNTER_FUNC;
        char *line = config_line_for(kind, value);
        cr_assert_str_eq(rules_of(line), formatted("%s|%s|0;", rule_kind_name(kind), value), "%s",
                         line);
        free(line);
    }
}

static bool tune(const char *excluded, const char *kept)
{
    TunedRules tuned = {0};
    StringList names = {0};
    string_list_split(&tuned.excluded, excluded, " ");
    string_list_split(&names, kept, " ");
    ARRAY_EACH(name, &names)
        string_pool_add(&tuned.kept, *name);
    bool ok = config_update_tuned("c", &tuned, NULL);
    string_list_free(&names);
    string_list_free(&tuned.excluded);
    string_pool_free(&tuned.kept);
    return ok;
}

Test(config, updates_the_tuned_block_in_place)
{
    cr_assert(tune("f", "g"));
    cr_assert(config_add_rule("c", RULE_INCLUDE, "src", NULL));
    cr_assert(tune("g f", ""));
    cr_assert_str_eq(read_file("c"),
                     "# BEGIN callsight tune\nexclude-symbol f  # tune\nexclude-symbol g  # tune\n"
                     "# END callsight tune\ninclude src\n");
    cr_assert(tune("", "f g"));
    cr_assert_str_eq(read_file("c"), "include src\n");
    write_file("c", "# BEGIN callsight tune\ninclude mine\n");
    cr_assert_not(tune("f", ""));
}

Test(config, tuning_keeps_every_byte_that_the_user_wrote)
{
    const char *const configs[] = {
        ("\xef\xbb\xbf# BEGIN callsight tune\r\nexclude-symbol g\r\n\r\n# mine\r\n"
         "exclude-symbol h  # tune, and I agree\r\n  exclude src/\r\n"
         "# END callsight tune\r\n# last"),
        "# BEGIN callsight tune (see the wiki)\n# END callsight tune\n",
        "# BEGIN callsight tune\n# END callsight tune (mine)\n",
        "exclude-symbol g  # tune\rexclude b.c\r", "\xef\xbb\xbf"};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        write_file("c", configs[i]);
        cr_assert(tune("f", "g h"));
        assert_contains(read_file("c"), strchr(configs[i], '\r') ? "f  # tune\r" : "f  # tune\n");
        cr_assert(tune("", "f g h"));
        cr_assert_str_eq(read_file("c"), configs[i]);
    }
}

Test(config, an_edit_keeps_links_and_modes)
{
    const char *const links[] = {"touch real && ln -s real c", "touch real && ln real c",
                                 "ln -s real c"};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        must("rm -f real c && %s", links[i]);
        cr_assert(tune("f g", ""));
        must("chmod 640 real");
        cr_assert(tune("", "g"));
        cr_assert_str_eq(
            read_file("real"),
            "# BEGIN callsight tune\nexclude-symbol f  # tune\n# END callsight tune\n");
        cr_assert_str_eq(must("test c -ef real && stat -c %%a real"), "640\n");
    }
}
