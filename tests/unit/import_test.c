/* The import parsers, on inputs small enough to work out by hand, and on damaged ones. */
#include "engine/base/files.h"
#include "engine/import/import.h"
#include "engine/import/spool.h"
#include "engine/query/tree.h"
#include "tests/unit/profile_support.h"

#include <inttypes.h>

SANDBOX_SUITE(import);

static bool try_import(const char *bytes, size_t size, ImportOptions options, Error *error)
{
    cr_assert(file_write("input", bytes, size, NULL));
    ImportResult result;
    options.folder = "traces";
    options.name = options.name ? options.name : "the input";
    bool ok = import_file("input", &options, NULL, &result, error);
    import_result_free(&result);
    return ok;
}

static const Profile *imported_with(const char *text, ImportOptions options)
{
    Error error;
    cr_assert(try_import(text, strlen(text), options, &error), "%s", error.message);
    return load_profile(NULL);
}

static const Profile *imported(const char *text)
{
    return imported_with(text, (ImportOptions){0});
}

/* Every path with its self time, sorted: "a=1 a;b=2". */
static void assert_paths(const Profile *profile, const char *expected)
{
    CallTree tree = query_tree(profile, &(TreeQuery){0});
    StringList paths = {0};
    for (uint32_t id = 0; (id = tree_next(&tree, id, 0, true)) != NO_ID;) {
        const char *path = formatted("=%" PRIu64, tree.items[id].self);
        for (uint32_t at = id; at; at = tree.items[at].parent)
            path =
                formatted("%s%s%s", tree.items[at].parent ? ";" : "",
                          profile_function(profile, tree.items[at].function)->identity->name, path);
        string_list_add(&paths, path);
    }
    string_list_sort(&paths);
    char *all = string_list_join(&paths, " ");
    cr_assert_str_eq(all, expected, "%s", all);
    free(all);
    string_list_free(&paths);
    ARRAY_FREE(&tree);
}

static void assert_notice(const Profile *profile, const char *part)
{
    char *all = string_list_join(&profile->info.notices, "\n");
    assert_contains(all, part);
    free(all);
}

/* "f+8" is 8 bytes into f, and "-" is nowhere. A name that starts with k is the kernel's. */
static const char *place(const char *brief)
{
    if (*brief == '-')
        return "0 [unknown] ([unknown])";
    int length = (int)strcspn(brief, "+");
    return formatted("%s %.*s+0x%s (/bin/app)", *brief == 'k' ? "ffffffff81000000" : "401000",
                     length, brief, brief[length] ? brief + length + 1 : "0");
}

/* Steps of "FLAGS,FROM,TO" or "error", apart by "|" and by 10 ns. */
static const char *branches(const char *script)
{
    StringList steps = {0};
    string_list_split(&steps, script, "|");
    const char *text = "";
    for (size_t i = 0; i < steps.count; i++) {
        char flags[32], from[32], to[32];
        if (sscanf(steps.items[i], "%31[^,],%31[^,],%31s", flags, from, to) == 3)
            text = formatted("%s  my app 5/6 [001] 7.%09zu:  1 branches:u:  %s  %s => %s\n", text,
                             i * 10, flags, place(from), place(to));
        else
            text = formatted("%s instruction trace error type 1 time 7.%09zu cpu -1 pid 5 tid 6 "
                             "ip 0 code 8: Lost trace data\n",
                             text, i * 10);
    }
    string_list_free(&steps);
    return text;
}

Test(import, branches_become_calls)
{
    static const char *const cases[][2] = {
        /* Callers that are learnt late enclose all that came before. */
        {"call,c+1,d|return,d+1,c+2|return,c+3,b+2|return,b+3,a+2|jcc,a+3,a+4",
         "a;b;c;d=10 a;b;c=10 a;b=10 a=10"},
        {"call,a+1,b|jmp,b+1,c|return,c+1,a+2", "a;b=10 a;c=10 a=0"},
        /* A loop to a function's start, and its cold part, are no calls. */
        {"call,a+1,b|jcc,b+1,b|jcc,b+1,b.cold|jmp,b.cold+1,b+4|return,b+5,a+2", "a;b=40 a=0"},
        /* longjmp */
        {"call,a+1,b|call,b+1,c|jmp,c+1,a+2|jcc,a+3,a+4", "a;b;c=10 a;b=10 a=10"},
        /* A retpoline. */
        {"call,a+1,t|call,t+1,t+4|return,t+5,b|return,b+1,a+2", "a;b=10 a;t;t=10 a;t=10 a=0"},
        {"syscall,a+1,k1|jmp,k1+1,k2|hw int,k2+1,k3|iret,k3+1,k2+1|sysret,k2+2,a+2|jcc,a+3,a+4",
         "a;k1=10 a;k2;k3=10 a;k2=20 a=10"},
        {"call,k1+1,k2|sysret,k2+2,a+2|jcc,a+3,a+4", "a;k1;k2=10 a;k1=0 a=10"},
        /* A signal handler runs inside what it interrupted. */
        {"tr end  async,a+1,-|tr strt,-,h|return,h+1,restore|tr end  syscall,restore+1,-|"
         "tr strt,-,a+1|jcc,a+3,a+4",
         "a;[untraced]=10 a;h=10 a;restore;[untraced]=10 a;restore=10 a=10"},
        /* After an error, in a function that was not open: the old stack is not made its caller. */
        {"call,a+1,b|error|tr strt,-,y+1|return,y+2,x+2|jcc,x+3,x+4",
         "a;b;[untraced]=20 a;b=0 a=0 x;y=10 x=10"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_paths(imported(branches(cases[i][0])), cases[i][1]);
}

Test(import, branches_that_share_a_time_keep_their_order)
{
    const Profile *profile = imported("1/1 2.5: call 1 a+0x1 (x) => 2 b+0x0 (x)\n"
                                      "1/2 2.5: call 1 other+0x1 (x) => 2 c+0x0 (x)\n"
                                      "1/1 2.5: call 1 b+0x1 (x) => 2 c+0x0 (x)\n"
                                      "1/1 2.5: 1 cbr: cbr: 42 freq: 4200 MHz\n"
                                      "1/1 2.5: return 1 c+0x1 (x) => 2 b+0x2 (x)\n"
                                      "1/1 2.5: call 1 b+0x3 (x) => 2 d+0x0 (x)\n");
    assert_paths(profile, "a;b;c=0 a;b;d=0 a;b=0 a=0 other;c=0 other=0");
    cr_assert_eq(profile->info.notices.count, 0);
}

static const char sampled[] = "# captured on: today\n"
                              "tmux: server 12 [000] 5.000000: 1000 cpu-clock:u: \n"
                              "\t 11 f(int) const+0x1 (inlined)\n"
                              "\t 11 main+0x1 (/bin/a (deleted))\n\n"
                              "tmux: server 12 [000] 5.000001: 1000 cpu-clock:u: \n"
                              "\t 22 [unknown] (/lib/libz.so)\n"
                              "\t 12 main+0x2 (/bin/a (deleted))\n\n"
                              "tmux: server 12 [000] 5.000002: 7 page-faults: \n"
                              "\t 12 elsewhere+0x2 (/bin/a)\n\n"
                              "what is this\n"
                              "tmux: server 12 [000] 5.000003: PERF_RECORD_LOST lost 9\n"
                              "tmux: server 12 [000] 6.000000: 1000 cpu-clock:u: \n"
                              "\t 12 main+0x2 (/bin/a (deleted))\n\n"
                              "      dd 13 [001] 5.500000: 1000 cpu-clock:u:  33 g+0x1 (/bin/dd)\n";

Test(import, samples_last_their_period_and_idle_time_is_in_no_call)
{
    const Profile *profile = imported(sampled);
    assert_paths(profile, "g=1000 main;[libz.so]=1000 main;f(int) const=1000 main=1000");
    cr_assert_eq(profile->info.mode, MODE_SAMPLED);
    cr_assert_eq(profile->samples, 4);
    cr_assert_eq(profile->last_ns - profile->first_ns, 1000001000);
    cr_assert_str_eq(profile->info.threads.items[0].name, "tmux: server");
    cr_assert_str_eq(stats_named(profile, "f(int) const")->identity->module, "/bin/a (deleted)");
    assert_notice(profile, "1 line could not be read; the first is line 13: what is this");
    assert_notice(profile, "1 sample of other events");
    assert_notice(profile, "lost 9 samples");
}

Test(import, samples_of_cycles_are_as_long_as_they_are_usually_apart)
{
    assert_paths(imported("a 1 1.000010: 5 cycles: 1 f (a)\na 1 1.000020: 9 cycles: 1 f (a)\n"
                          "a 1 1.000030: 7 cycles: 1 g (a)\na 1 9.000000: 7 cycles: 1 g (a)\n"),
                 "f=20000 g=20000");
    assert_paths(imported("a 1 5 cycles:\n\t1 f (a)\n\t2 main (a)\n"), "main;f=1000000 main=0");
}

Test(import, samples_weigh_their_period)
{
    assert_paths(
        imported("a 1 1.000001: 2 cycles: 1 start (a)\na 1 1.000002: 2 cycles: 1 start (a)\n"
                 "a 1 1.000003: 6 cycles: 1 start (a)\n"
                 "a 1 1.001003: 2000000 cycles: 1 heavy (a)\n"),
        "heavy=1000000 start=5");
    assert_paths(imported("a 1 1.0: 100 cpu-clock: 1 f (a)\na 1 2.0: 900 cpu-clock: 1 g (a)\n"),
                 "f=100 g=900");
}

Test(import, each_processor_has_its_own_idle_thread)
{
    const Profile *profile = imported("swapper 0 [000] 1.000000: cpu-clock: 1 idle (k)\n"
                                      "swapper 0 [001] 1.000040: cpu-clock: 1 idle (k)\n"
                                      "swapper 0 [000] 1.010000: cpu-clock: 1 idle (k)\n"
                                      "swapper 0 [001] 1.010040: cpu-clock: 1 idle (k)\n");
    assert_paths(profile, "idle=40000000");
    cr_assert_str_eq(profile->info.threads.items[1].name, "swapper/1");
}

enum {
    WITH_COMMAND = 1,
    WITH_TID = 2,
    WITH_CPU = 4,
    WITH_TIME = 8,
    WITH_PERIOD = 16,
    WITH_EVENT = 32,
    WITH_MODULE = 64,
    WITH_STACK = 128,
    FIELD_CHOICES = 256
};

/* By the formats of perf's builtin-script.c. */
static void add_perf_sample(Text *text, unsigned fields, const char *command, int second)
{
    const char *module = fields & WITH_MODULE ? " (/bin/a)" : "";
    if (fields & WITH_COMMAND)
        text_addf(text, fields & WITH_STACK ? "%s " : "%16s ", command);
    if (fields & WITH_TID)
        text_addf(text, "%5d ", 4711);
    if (fields & WITH_CPU)
        text_add(text, "[003] ");
    if (fields & WITH_TIME)
        text_addf(text, "%5d.%06d: ", second, 0);
    if (fields & WITH_PERIOD)
        text_addf(text, "%10d ", second * 1000);
    if (fields & WITH_EVENT)
        text_add(text, "cpu-clock:u: ");
    if (fields & WITH_STACK)
        text_addf(text, "\n\t%16x f%d%s\n\t%16x add%s\n\n", 0x1138, second, module, 0xadd, module);
    else
        text_addf(text, " %16x f%d%s\n", 0x401138, second, module);
}

Test(import, perf_text_is_read_with_any_fields_and_any_thread_name)
{
    static const char *const commands[] = {"app",   "dd",     "pool 7",      "v 1.5: io", "#2",
                                           "12345", "a [01]", "kworker/0:1", "x: y"};
    for (unsigned fields = 0; fields < FIELD_CHOICES; fields++) {
        const char *command = commands[fields % COUNT_OF(commands)];
        /* Such names are told from fields only by the fields after them. */
        if ((*command == '#' || strchr(command, ' ') || *command == '1') &&
            (~fields & (WITH_TID | WITH_TIME)) && !string_equal(command, "pool 7"))
            command = "app";
        Text text = {0};
        add_perf_sample(&text, fields, command, 1);
        add_perf_sample(&text, fields, command, 2);
        const Profile *profile = imported(text.data);
        cr_assert_eq(profile->samples, 2, "%s", text.data);
        cr_assert_eq(profile->function_count, fields & WITH_STACK ? 3 : 2, "%s", text.data);
        double ratio = (double)stats_named(profile, "f2")->self_ns /
                       (double)stats_named(profile, "f1")->self_ns;
        cr_assert_float_eq(ratio, fields & WITH_PERIOD ? 2 : 1, 0.001, "%s", text.data);
        if (fields & WITH_TID) {
            cr_assert_eq(profile->info.threads.items[0].tid, 4711, "%s", text.data);
            cr_assert_str_eq(profile->info.threads.items[0].name,
                             fields & WITH_COMMAND ? command : "", "%s", text.data);
        }
        text_free(&text);
    }
}

Test(import, other_threads_show_which_words_of_a_perf_heading_are_a_name)
{
    static const char *const commands[] = {"v 1.5: io", "dead", "#2",    "12345",   "pool 7",
                                           "a [01]",    "x: y", "1/2 3", "cycles:", "app"};
    for (unsigned fields = WITH_COMMAND; fields < FIELD_CHOICES; fields += 2) {
        if (fields & (WITH_CPU | WITH_MODULE))
            continue;
        Text text = {0};
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            add_perf_sample(&text, fields, commands[i], 1);
        const Profile *profile = imported(text.data);
        cr_assert_eq(profile->samples, COUNT_OF(commands), "%s", text.data);
        cr_assert_eq(profile->info.threads.count, fields & WITH_TID ? 1 : COUNT_OF(commands), "%s",
                     text.data);
        for (size_t i = 0; !(fields & WITH_TID) && i < COUNT_OF(commands); i++)
            cr_assert_str_eq(profile->info.threads.items[i].name, commands[i], "%s", text.data);
        text_free(&text);
    }
}

Test(import, of_several_events_the_one_that_follows_time_is_shown)
{
    const Profile *profile =
        imported("a 1 1.0: 1 page-faults: 1 touch (a)\na 1 2.0: 900 cpu-clock: 1 work (a)\n");
    assert_paths(profile, "work=900");
    assert_notice(profile, "--per-event-dump");
}

Test(import, perf_frames_need_no_tab_and_may_have_source_lines)
{
    static const char *const texts[] = {
        "app 100 cycles:\n401138 leaf (/opt/app)\n401190 main (/opt/app)\n",
        "app 100\n        401138 leaf\n        401190 main\n",
        "app 100 U 1.000000: 5 cycles:\n\t1138 leaf (a)\n  a.c:5\n\t1190 main (a)\n  a[1190]\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const Profile *profile = imported(texts[i]);
        assert_paths(profile, "main;leaf=1000000 main=0");
        cr_assert_eq(profile->info.threads.items[0].tid, 100);
        ARRAY_EACH(notice, &profile->info.notices)
            assert_lacks(*notice, "could not be read");
    }
}

/* By the formats of perf's builtin-script.c. */
Test(import, the_fields_after_a_place_or_a_stack_are_no_part_of_it)
{
    static const char *const extras[] = {
        " insn: 48 89 15 a8 2e 00 00",
        " ilen: 4 insn: 66 0f 2f c1",
        " ABI:2    AX:0x189afbb    IP:0x55f0b028d169                0",
        "        12345678 N/A 4K",
        " 0x401138/0x401190/P/-/-/3/COND  0x401190/0x401120/M/-/-/0/CALL ",
        " operator new+0x8/main+0x12/PN/-/-/0/ ",
        " \t\tmov %rax, %rdx",
        "\t IPC: 0.53 (10/19) ",
        "\n\tmain+18:\n\t0000000000401190\tinsn: 48 89 e5 \t# PRED\n\t... not reaching sample ...",
        "\n|12           sum += i;",
    };
    for (size_t i = 0; i < 3 * COUNT_OF(extras); i++) {
        static const char *const places[] = {"           401138 f+0x8 (/bin/a)",
                                             "           401138 f+0x8 (/bin/a)\n  a.c:3",
                                             "\n\t            1138 f+0x8 (/bin/a)\n"};
        const char *sample = formatted("app  4711     1.000000:        100 cpu-clock: %s%s\n",
                                       places[i % 3], extras[i / 3]);
        const Profile *profile = imported(formatted("%s%s%s", sample, sample, sample));
        cr_assert_eq(profile->samples, 3, "%s", sample);
        cr_assert_eq(profile->info.notices.count, 0, "%s", sample);
        assert_paths(profile, "f=300");
        cr_assert_str_eq(stats_named(profile, "f")->identity->module, "/bin/a", "%s", sample);
    }
}

Test(import, a_second_column_of_folded_weights_is_no_part_of_a_name)
{
    const Profile *profile = imported("main;parse 300 500\nmain;step 1 400 200\nmain;cut 7");
    assert_paths(profile, "main;parse=500 main;step 1=200 main=0");
    assert_notice(profile, "the second is shown");
    assert_notice(profile, "the first is line 3");
    assert_paths(imported("main 100\nmain;step 1 400\nmain;step 2 500\n"),
                 "main;step 1=400 main;step 2=500 main=100");
}

Test(import, folded_lines_of_one_weight_do_not_hide_the_second_column_of_others)
{
    static const char *const cases[][2] = {
        {"main;a 300 500\nmain;b 400 200\nmain;c 70\n", "main;a=500 main;b=200 main;c=70 main=0"},
        /* Other lines go on from a stack, and so show where its name ends. */
        {"main 10 20\nmain;a 30\nmain;b 40\nmain;c 50\n", "main;a=30 main;b=40 main;c=50 main=20"},
        {"pool 1 100\npool 1;job 2 400\n", "pool 1;job 2=400 pool 1=100"},
        {"main 100\nmain;a 200\nmain;level 1 400\n", "main;a=200 main;level 1=400 main=100"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_paths(imported(cases[i][0]), cases[i][1]);
}

static const char folded[] =
    "main;f(int, char) 300\r\n\nmain 1.5e2\nno weight\nmain;f(int, char) 20";

Test(import, folded_weights_are_guessed_unless_they_are_named)
{
    const Profile *profile = imported(folded);
    cr_assert_eq(profile->info.mode, MODE_STACKS);
    assert_paths(profile, "main;f(int, char)=320 main=150");
    assert_notice(profile, "the first is line 4: no weight");
    assert_paths(imported_with("a 1.5\n", (ImportOptions){.unit = "ms"}), "a=1500000");
    cr_assert_eq(imported_with(folded, (ImportOptions){.unit = "samples"})->samples, 470);
    assert_paths(imported("\xef\xbb\xbfmain 70\rmain;f 80\r"), "main;f=80 main=70");
    cr_assert_eq(imported("[unknown];a 1\nb 900\n")->samples, 901);
}

static const char chrome[] =
    "{'ignored': [{'a': [1, '}']}], 'traceEvents': [\n"
    "{'ph':'X','ts':1700000000000000.001,'dur':0.002,'name':'in\\u00e9\\ud83d\\ude00','tid':1},\n"
    "{'ph':'X','ts':1700000000000000.001,'dur':1e-2,'name':'outer','tid':1,'args':{'n':{}}},\n"
    "{'ph':'E','ts':1700000000000002,'tid':'io'},\n"
    "{'ph':'B','ts':1700000000000001,'name':'read','tid':'io','args':{'file':'x'}},\n"
    "{'ph':'B','ts':17000, broken\n"
    "{'ph':'X','ts':1700000000000001.5,'dur':9,'name':'late','tid':'io'},\n"
    "{'ph':'i','ts':1700000000000001,'name':'hello','tid':1},\n"
    "{'ph':'C','ts':1700000000000001,'name':'heap','tid':1,'args':{'used':5,'free':7}},\n"
    "{'ph':'s','ts':1,'name':'flow'}, {'ph':'E','ts':1700000000000003,'tid':1},\n"
    "{'ph':'M','name':'thread_name','tid':1,'args':{'name':'ui'}}]}";

static const char *json(const char *with_apostrophes)
{
    char *text = (char *)formatted("%s", with_apostrophes);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return text;
}

Test(import, chrome_events_nest_in_whatever_order_they_come)
{
    const Profile *profile = imported(json(chrome));
    assert_paths(profile, "late=9000 outer;in\xc3\xa9\xf0\x9f\x98\x80=2 outer=8 read=500");
    cr_assert_str_eq(profile->info.threads.items[0].name, "ui");
    cr_assert_str_eq(profile->info.threads.items[1].name, "io");
    assert_notice(profile, "1 line could not be read; the first is line 6");
    assert_notice(profile, "1 slice that overlapped");
    assert_notice(profile, "1 end had no beginning");
    assert_notice(profile, "left out 1 event of other kinds");
    const char *again = must("callsight analyze --format chrome");
    assert_contains(again, "\"name\":\"hello\"");
    assert_contains(again, "\"name\":\"heap free\",\"args\":{\"value\":7}");
    assert_contains(again, "file=x");
    assert_paths(imported(json("[{'ph':'X','ts':-2,'dur':1,'name':'a'},\n")), "a=1000");
}

/* Events of "PHASE NAME TS [DUR or ID]" on one thread, apart by "|". Times are nanoseconds. */
static const Profile *imported_slices(const char *script)
{
    StringList events = {0};
    string_list_split(&events, script, "|");
    const char *text = "[";
    ARRAY_EACH(event, &events) {
        char phase, name[32], time[32], more[32] = "0";
        cr_assert_geq(sscanf(*event, "%c %31s %31s %31s", &phase, name, time, more), 3);
        text = formatted("%s{'ph':'%c','name':'%s','tid':1,'ts':%se-3,'dur':%se-3,'id':%s},\n",
                         text, phase, string_equal(name, "-") ? "" : name, time, more, more);
    }
    string_list_free(&events);
    return imported(json(text));
}

Test(import, chrome_slices_nest_as_their_lengths_say)
{
    static const char *const cases[][2] = {
        {"X in 0 10|B out 0|E out 90", "out;in=10 out=80"},
        {"B in 0|E in 10|X out 0 90", "out;in=10 out=80"},
        {"X in 0 10|B out 0|X last 50 40", "out;in=10 out;last=40 out=40"},
        /* The later one begins early, ends late, or is a parent that begins late. */
        {"X a 0 105|X b 100 500|X c 200 100", "a=100 b;c=100 b=400"},
        {"X a 0 100|X b 50 55", "a;b=50 a=50"},
        {"X a 0 100|X c 1 20|X b 5 500", "b;a;c=20 b;a=80 b=405"},
        {"B a 0|X c 50 55|E a 105|X b 100 500", "a;c=50 a=50 b=500"},
        {"X a 0 100|X b 100 100", "a=100 b=100"},
        /* Edges alone: written as each call returns, or tangled. "-" is no name. */
        {"B in 0|E - 10|B out 0|E - 90", "out;in=10 out=80"},
        {"B f 0|E f 10|B f 0|E f 90", "f;f=10 f=80"},
        {"B b 100|E - 300|B a 0|E - 100", "a=100 b=200"},
        {"B in 0|B out 0|E in 10|E out 90", "out;in=10 out=80"},
        {"B a 0|B b 100|E a 105|B c 200|E c 300|E b 600", "a=100 b;c=100 b=400"},
        {"B a 0|B thrown 10|E a 50|B b 50|E b 90", "a;thrown=40 a=10 b=40"},
        {"B a 0|E - 20|B b 10|E - 90", "a;b=10 a=80"},
        {"B a 0|B b 10|E end 20|E end 90", "a;b=10 a=80"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_paths(imported_slices(cases[i][0]), cases[i][1]);
}

Test(import, async_slices_keep_their_lengths_on_tracks_of_their_own)
{
    const Profile *profile = imported_slices("X loop 0 100|b get 10 1|b put 20 2|b dns 30 1|"
                                             "e dns 40 1|e get 50 1|e put 200 2|e late 400 3|"
                                             "b late 300 3|e stray 5 4");
    assert_paths(profile, "get;dns=10 get=30 late=100 loop=100 put=180");
    cr_assert_eq(profile->threads.count, 3);
    assert_notice(profile, "1 async end had no beginning");

    Text many = {0};
    for (int id = 0; id < 3000; id++)
        text_addf(&many, "%s{'ph':'b','name':'r','id':%d,'ts':%d},{'ph':'e','id':%d,'ts':%d},",
                  id ? "" : "[", id + 1, id, id, id + 1);
    cr_assert_eq(stats_named(imported(json(many.data)), "r")->timed_calls, 2999);
    text_free(&many);
}

/* As Clang 19 and later write it: each slice when it ends, and one id for all headers. */
Test(import, a_time_trace_of_clang_has_each_header_and_counts_nothing_twice)
{
    const Profile *profile = imported(json(
        "[{'ph':'b','cat':'Source','id':0,'name':'Source','ts':10,'args':{'detail':'./b.h'}},\n"
        "{'ph':'e','cat':'Source','id':0,'name':'Source','ts':30},\n"
        "{'ph':'X','name':'ParseClass','ts':40,'dur':31},\n"
        "{'ph':'b','cat':'Source','id':0,'name':'Source','ts':10,'args':{'detail':'/u//v/../"
        "a.h'}},\n"
        "{'ph':'e','cat':'Source','id':0,'name':'Source','ts':70},\n"
        "{'ph':'X','name':'Frontend','ts':0,'dur':100},\n"
        "{'ph':'X','name':'Total Frontend','tid':1,'ts':0,'dur':100,'args':{'avg ms':0}}]"));
    assert_paths(profile, "Frontend;Source /u/a.h;ParseClass=30000 "
                          "Frontend;Source /u/a.h;Source b.h=20000 Frontend;Source /u/a.h=10000 "
                          "Frontend=40000");
    cr_assert_eq(profile->threads.count, 1);
}

Test(import, the_spool_sorts_more_than_it_holds_in_memory)
{
    enum {
        COUNT = 400000
    };
    Error failure = {0};
    Spool *spool = spool_create(&failure);
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t place_in_order = i * 7919 % COUNT;
        spool_add(spool, &(Spooled){.thread = (uint32_t)(place_in_order / 1000),
                                    .time = (int64_t)(place_in_order % 1000),
                                    .value = place_in_order});
    }
    uint64_t in_order = 0;
    for (Spooled event; spool_next(spool, &event);)
        in_order += event.value == in_order;
    cr_assert_eq(in_order, COUNT, "%s", failure.message);
    spool_free(spool);
}

Test(import, limits_are_kept)
{
    Text text = {0};
    text_add(&text, "a 100\n");
    while (text.length < IMPORT_MAX_LINE + 100)
        text_add(&text, "long_long_long_long_long_long_long_long");
    text_add(&text, " 100\n");
    for (int i = 0; i <= IMPORT_MAX_DEPTH; i++)
        text_add(&text, "d;");
    text_add(&text, " 100\nb 99999999999999999999\nc 100\n");
    const Profile *profile = imported(text.data);
    assert_paths(profile, "a=100 c=100");
    assert_notice(profile, "3 lines could not be read; the first is line 2");

    text_truncate(&text, 0);
    for (int tid = 0; tid <= IMPORT_MAX_THREADS; tid++)
        text_addf(&text, "a %d 1.0: 1 cycles: 1 f (a)\n", tid);
    Error error;
    cr_assert_not(try_import(text.data, text.length, (ImportOptions){0}, &error));
    assert_contains(error.message, "more than 65536 threads");
    text_free(&text);
}

static void damage(Text *text, uint64_t *seed)
{
    static const char telling[] = "\n\t \"\\{}[](),:;+-.=>019eux";
    size_t at = random_below(seed, text->length), from = random_below(seed, text->length);
    uint64_t how = random_below(seed, 4);
    if (how == 0)
        text->data[at] = (char)random_below(seed, 256);
    else if (how == 1)
        text->data[at] = telling[random_below(seed, sizeof telling)];
    else
        memmove(text->data + at, text->data + from,
                MIN(how == 2 ? 8U : 200U, text->length - MAX(at, from)));
}

Test(import, any_bytes_give_a_balanced_trace_or_a_refusal)
{
    const char *seeds[] = {json(chrome),
                           branches("call,a+1,b|syscall,b+1,k1|error|tr strt,-,k2|iret,k2+1,b+2|"
                                    "return,b+3,c|tr end,c+1,-|tr strt,-,c+1|return,c+2,z+2"),
                           sampled, folded};
    uint64_t seed = 9, accepted = 0;
    for (size_t round = 0; round < 400; round++) {
        Text text = {0};
        text_add(&text, seeds[round % COUNT_OF(seeds)]);
        for (uint64_t left = 1 + random_below(&seed, 12); left; left--)
            damage(&text, &seed);
        Error error;
        ImportOptions options = {.kind = import_kind_at(round % COUNT_OF(seeds))};
        if (try_import(text.data, text.length - random_below(&seed, 20), options, &error)) {
            accepted++;
            cr_assert_eq(load_profile(NULL)->unmatched_exits, 0, "round %zu", round);
        } else {
            cr_assert_eq(error.kind, ERROR_BAD_INPUT, "%s", error.message);
        }
        text_free(&text);
    }
    cr_assert_gt(accepted, 200);
}
