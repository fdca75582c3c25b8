#include "engine/base/files.h"
#include "engine/base/json_writer.h"
#include "engine/base/nearest.h"
#include "engine/base/regex.h"
#include "engine/base/string_pool.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "tests/support/support.h"

SANDBOX_SUITE(base);

Test(base, figures_keep_three_digits_across_unit_boundaries)
{
    cr_assert(string_equal(format_duration(999).text, "999 ns"));
    cr_assert(string_equal(format_duration(999600).text, "1.00 ms"));
    cr_assert(string_equal(format_duration(20100000).text, "20.1 ms"));
    cr_assert(string_equal(format_count(18200000).text, "18.2M"));
    cr_assert(string_equal(format_bytes(3 << 19).text, "1.50 MB"));
}

Test(base, durations_parse_whole_or_not_at_all)
{
    uint64_t ns;
    cr_assert(parse_duration("1.5ms", &ns) && ns == 1500000);
    cr_assert(parse_duration("2", &ns) && ns == 2 * NS_PER_S);
    const char *bad[] = {"", "-1s", "1x", "ms", "1e99s", "nan"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_not(parse_duration(bad[i], &ns), "%s", bad[i]);
}

Test(base, a_pool_gives_each_string_one_id)
{
    StringPool pool = {0};
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < 5000; i++) {
            const char *name = formatted("name%u", i);
            cr_assert_eq(string_pool_id(&pool, name, strlen(name)), i);
        }
    }
    cr_assert_eq(string_pool_find(&pool, "name", 4), NO_ID);
    string_pool_free(&pool);
}

Test(base, control_and_invalid_bytes_become_visible)
{
    Text text = {0};
    const char raw[] = "é\033[2J\xff\xc2\x9b";
    text_add_printable(&text, raw, strlen(raw));
    cr_assert_str_eq(text.data, "é\\x1b[2J\\xff\\xc2\\x9b");
    text_free(&text);
}

Test(base, json_keeps_large_integers_and_mends_strings)
{
    JsonWriter json = {.out = fopen("out.json", "w")};
    json_begin_object(&json, NULL);
    json_integer(&json, "n", 5000000000000001);
    json_string(&json, "s", "a\"\n\xff");
    json_end_object(&json);
    fclose(json.out);
    cr_assert_str_eq(read_file("out.json"),
                     "{\"n\":5000000000000001,\"s\":\"a\\\"\\u000a\\ufffd\"}\n");
}

Test(base, a_discarded_output_leaves_the_old_file)
{
    write_file("report", "old");
    OutputFile file;
    cr_assert(output_file_open(&file, "report", NULL));
    fputs("new", file.stream);
    cr_assert_str_eq(must("ls -A"), "report\n", "a kill would leave the other file behind");
    output_file_discard(&file);
    cr_assert_str_eq(must("ls -A; cat report"), "report\nold");
}

Test(base, nearest_offers_only_what_is_close)
{
    Nearest typo = {.word = "fromat"};
    Nearest nonsense = {.word = "zzz"};
    const char *known[] = {"from", "format", "top"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        nearest_offer(&typo, known[i]);
        nearest_offer(&nonsense, known[i]);
    }
    cr_assert_str_eq(typo.best, "format");
    cr_assert_null(nonsense.best);
}

Test(base, a_capital_makes_a_pattern_case_sensitive)
{
    Regex *loose = regex_compile("pars", REGEX_SMART_CASE, NULL);
    Regex *strict = regex_compile("Pars", REGEX_SMART_CASE, NULL);
    cr_assert(regex_matches(loose, "\xff Parse") && !regex_matches(strict, "parse"));
    Error error;
    cr_assert_null(regex_compile("a(", REGEX_SMART_CASE, &error));
    assert_contains(error.message, "column 3");
    regex_free(loose);
    regex_free(strict);
}
