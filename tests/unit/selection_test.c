#include "engine/config/survey.h"
#include "engine/scan/source_files.h"
#include "tests/support/support.h"

SANDBOX_SUITE(selection);

static const char *functions_in(const char *file, const char *source, bool without_ctags)
{
    write_file(file, source);
    SourceIndex *index =
        source_index_read(".", (ScanOptions){.without_ctags = without_ctags}, NULL);
    cr_assert(index && !index->ctags == without_ctags);
    const char *all = "";
    ARRAY_EACH(function, &index->functions)
        all = formatted("%s%s ", all, function->name);
    source_index_free(index);
    return all;
}

/* The selected functions as "file:name ". */
static const char *selected_by(const char *config)
{
    write_file("trace.config", config);
    Survey survey;
    Error error;
    cr_assert(survey_read(&survey, ".", NULL, (ScanOptions){.without_ctags = true}, &error), "%s",
              error.message);
    const char *all = "";
    for (size_t i = 0; i < survey.functions.count; i++) {
        const SourceFunction *function = &survey.index->functions.items[i];
        if (survey.functions.items[i])
            all = formatted("%s%s:%s ", all, survey.index->files.items[function->file].shown,
                            function->name);
    }
    survey_free(&survey);
    return all;
}

#define ASSERT_TEXT(actual, expected) cr_assert_str_eq(actual, expected, "got '%s'", actual)

Test(selection, scans_c_with_and_without_ctags)
{
    const char *source = "/* int no(void) { */ // {\n"
                         "#define OPEN {\n"
                         "struct point { int (*move)(int); } origin = { 0 };\n"
                         "int declared(void);\n"
                         "static const char *text(void) { return \"}\" + '}'; }\n"
                         "struct point *\nmake(void) { return 0; }\n"
                         "int old(a, b) int a; char *b; { return a; }\n"
                         "void (*handler(int n))(int) { return 0; }\n"
                         "int (bracketed)(void) { return 0; }\n"
                         "#if 0\nint dead(void) { it's\n#endif\n"
                         "#ifdef A\nint forked(int a) {\n#else\nint forked(void) {\n#endif\n}\n"
                         "__attribute__((noinline)) int last(void) { if (1) { } }\n";
    for (int pass = 0; pass < 2; pass++)
        ASSERT_TEXT(functions_in("a.c", source, pass),
                    "text make old handler bracketed forked last ");
}

Test(selection, scans_cxx_with_and_without_ctags)
{
    const char *source =
        "namespace a::b { namespace {\n"
        "template <class T, int N = 3> class API Queue final : public Base<T> {\n"
        "public:\n Queue() : x{1}, y(2) {}\n ~Queue() {}\n"
        " bool operator<(const Queue &) const { return R\"x(}\")x\"; }\n"
        " int operator()(int) { return 1'000; }\n"
        " auto size() const noexcept(true) -> decltype(x) { return x; }\n"
        " void lock() LOCKS(mu) {}\n int member{4};\n enum class E { F };\n};\n} }\n"
        "auto lambda = [](int) { return 1; };\n"
        "template <class T> std::vector<T> Box<T>::take(int n) try { } catch (...) { }\n"
        "extern \"C\" { void plain() {} }\n";
    for (int pass = 0; pass < 2; pass++)
        ASSERT_TEXT(functions_in("a.cpp", source, pass),
                    "a::b::Queue::Queue a::b::Queue::~Queue a::b::Queue::operator< "
                    "a::b::Queue::operator() a::b::Queue::size a::b::Queue::lock Box::take plain ");
}

Test(selection, ctags_adds_what_the_scanner_passes_over)
{
    const char *source = "void outer() {\n struct Local {\n void inner() {}\n };\n}\n";
    ASSERT_TEXT(functions_in("a.cpp", source, true), "outer ");
    ASSERT_TEXT(functions_in("a.cpp", source, false), "outer outer::Local::inner ");
}

Test(selection, random_tokens_never_hide_an_earlier_function)
{
    static const char *const pieces[] = {
        "(",     ")",         "{",     "}",  "<",         ">",         "::",         ":",
        ";",     "=",         "~",     "[",  "f",         "A",         "\"",         "'",
        "\\",    "/*",        "R\"(",  "\n", "\n#if 0\n", "\n#else\n", "\n#define ", "operator",
        "class", "namespace", "catch", "->", "*",         "public"};
    uint64_t seed = 9;
    for (int round = 0; round < 400; round++) {
        Text source = {0};
        text_add(&source, "int first(void) { }\n;");
        for (uint64_t count = random_below(&seed, 40); count; count--)
            text_addf(&source, " %s", pieces[random_below(&seed, COUNT_OF(pieces))]);
        cr_assert(string_starts_with(functions_in("a.cpp", source.data, true), "first "), "%s",
                  source.data);
        text_free(&source);
    }
}

static void write_c_project(void)
{
    write_file("a.c", "#define STEP(x) leaf(x)\nstatic void helper(void) { STEP(1); }\n"
                      "void top(void) { helper(); top(); /* unused() */ }\nvoid unused(void) {}\n");
    write_file("lib/b.c", "static void helper(void) {}\nvoid leaf(int x) { tiny(); }\n");
    write_file("lib/b.h", "static inline void tiny(void) {}\n");
    write_file(".callsight/copy.c", "void hidden(void) {}\n");
}

Test(selection, follows_calls_in_c)
{
    write_c_project();
    ASSERT_TEXT(selected_by("include-func top"), "a.c:helper a.c:top lib/b.c:leaf lib/b.h:tiny ");
    ASSERT_TEXT(selected_by("include-func top 1"), "a.c:helper a.c:top ");
    ASSERT_TEXT(selected_by("include-func top 0"), "a.c:top ");
    ASSERT_TEXT(selected_by("include-func top\nexclude *.h\nexclude-func elp"),
                "a.c:top lib/b.c:leaf ");
    ASSERT_TEXT(selected_by("include lib/b.c\ninclude-func /^un/"),
                "a.c:unused lib/b.c:helper lib/b.c:leaf ");
    ASSERT_TEXT(selected_by("include a.c\nexclude-symbol help\nexclude-symbol top"),
                "a.c:helper a.c:unused ");
}

Test(selection, follows_calls_in_cxx)
{
    write_file("a.cc", "struct Lock { Lock() {} ~Lock() {} void idle() {} };\n"
                       "namespace x { void go() {} } namespace y { void go() {} }\n"
                       "template <class T> T twice(T v) { return v; }\n"
                       "struct A { virtual void f() {} }; struct B : A { void f() override {} };\n"
                       "void f() {}\n"
                       "void top(A *a) { Lock lock; x::go(); twice<int>(2); a->f(); }\n");
    ASSERT_TEXT(
        selected_by("include-func top"),
        "a.cc:Lock::Lock a.cc:Lock::~Lock a.cc:x::go a.cc:twice a.cc:A::f a.cc:B::f a.cc:top ");
}

static Selection *open_with(const char *config)
{
    write_file("trace.config", config);
    Error error;
    Selection *selection = selection_open("trace.config", NULL, &error);
    cr_assert(selection, "%s", error.message);
    return selection;
}

static bool selects(const char *config, const char *name, const char *file)
{
    Selection *selection = open_with(config);
    bool is_selected = selection_has_function(selection, (FunctionPlace){name, file});
    selection_free(selection);
    return is_selected;
}

static uint64_t digest_of(const char *config)
{
    Selection *selection = open_with(config);
    uint64_t digest = selection_digest(selection);
    selection_free(selection);
    return digest;
}

Test(selection, knows_every_spelling_of_a_symbol)
{
    const char *pop = "_ZN5QueueIiE3popEb";
    cr_assert_not(selects("exclude-symbol Queue::pop", pop, NULL));
    cr_assert_not(selects("exclude-symbol Queue<int>::pop(bool)", pop, NULL));
    cr_assert_not(selects("exclude-symbol _ZN5QueueIiE3popEb", formatted("%s.isra.0", pop), NULL));
    cr_assert(selects("exclude-symbol Queue<int>::pop()\nexclude-symbol pop", pop, NULL));
    cr_assert(selects("exclude-func bool", pop, NULL));
    cr_assert(selects("include-func pop 0", pop, NULL));
}

Test(selection, sees_changed_and_outside_sources)
{
    write_c_project();
    cr_assert_not(selects("include-func top", "later", NULL));
    write_file("lib/b.h",
               "static inline void tiny(void) { later(); far(); }\nvoid later(void) {}\n");
    cr_assert(selects("include-func top", "later", NULL));
    must("mkdir inside && mv a.c inside");
    source_files_note("inside", "lib/b.c");
    Selection *selection = selection_open("trace.config", "inside", NULL);
    cr_assert(selection_has_function(selection, (FunctionPlace){"later"}));
    selection_free(selection);
}

Test(selection, is_the_same_after_saving)
{
    write_c_project();
    Selection *first = open_with("include-func top\nexclude lib/b.c");
    cr_assert(selection_save(first, "out/saved", NULL));
    must("rm -r a.c lib trace.config");
    Selection *second = selection_restore("out/saved", NULL);
    cr_assert_eq(selection_digest(first), selection_digest(second));
    cr_assert(selection_has_function(second, (FunctionPlace){"helper", "a.c"}));
    cr_assert_not(selection_has_function(second, (FunctionPlace){"helper", "c.c"}));
    cr_assert_eq(selection_of_unit(second, "lib/b.c"), UNIT_NONE);
    cr_assert_eq(selection_of_unit(second, "a.c"), UNIT_SOME);
    selection_free(first);
    selection_free(second);
}

Test(selection, digest_follows_meaning_only)
{
    uint64_t digest = digest_of("exclude a.c\nexclude-func f\n");
    cr_assert_eq(digest, digest_of("# x\nexclude-func f\ncounter-func g\nEXCLUDE ./a.c"));
    cr_assert_neq(digest, digest_of("exclude a.c\nexclude-symbol f\n"));
    cr_assert_neq(digest, digest_of("exclude a.c\n"));
}
