/* Version 3, from files laid out by hand. */
#include "engine/trace/side_files.h"
#include "tests/unit/trace_support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

SANDBOX_SUITE(reader);

enum {
    RESTART = TRACE_CHUNK_RESTART,
    LIVE = TRACE_CHUNK_LIVE
};

#define expect_next(reading, expected)                                                             \
    do {                                                                                           \
        const char *delivered = reading_next(reading);                                             \
        cr_assert_str_eq(delivered, expected);                                                     \
    } while (0)

static Raw with_facts(uint32_t ending)
{
    Raw raw = raw_version_3(false, 0);
    facts_begin(&raw, TRACE_MODE_EVENTS, ending);
    chunk_end(&raw);
    return raw;
}

Test(reader, decodes_every_operation_in_both_byte_orders)
{
    for (int is_big_endian = 0; is_big_endian <= 1; is_big_endian++) {
        lay_out_every_operation(is_big_endian);
        Reading reading = reading_open(0);
        const TraceInfo *info = reading.info;
        cr_assert_str_eq(info->threads.items[0].name, "main");
        cr_assert_str_eq(info->processes.items[0].command, "./app 'two words'");
        cr_assert_str_eq(info->processes.items[0].ending, "exited with status 7");
        cr_assert_str_eq(info->counter_names[0], "page-faults");
        cr_assert_str_eq(lines_of(&info->app_info), "build 12");
        cr_assert(info->hook_ns == 12.5 && info->hooks == HOOKS_BINARY);
        cr_assert(info->origin_ns == 50000 && info->counter_read_ns == 900);
        expect_next(&reading,
                    "[71] ^a@0 +d@2 value=4294967301@2 color#ff@2 text'request'@2 name'special'@2 "
                    "counters=64@4 -@4 message'started'#abcdef@6 frame''@8 begin'audio'@8 "
                    "end'audio'@8 style'load'#123456=301@10 plot'load'=2.5@10 sample=3/750@10 "
                    ">9@12 +libx.so+0x1230@14 !1@16 >0@16 +b@32788 -@1000000 +c@1000000");
        cr_assert_str_eq(lines_of(&info->warnings), "");
        cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_UNCHANGED);
        expect_next(&reading, "");
        reading_close(&reading);
    }
}

Test(reader, completes_totals_with_open_and_pending_calls)
{
    for (int is_big_endian = 0; is_big_endian <= 1; is_big_endian++) {
        lay_out_tree_totals(is_big_endian);
        Reading reading = reading_open(0);
        cr_assert_eq(reading.info->mode, MODE_TREE);
        expect_next(&reading,
                    "[71] a(calls 1 open 1 incl 200 self 40 in 0..0) "
                    "b(calls 4 open 1 incl 160 self 150 in 20..20 counted 192/100 values 11/40) "
                    "c(calls 1 open 0 incl 10 self 10 in 10..10) -1>a=40 0>b=150 1>c=10 ^a ^b "
                    "'audio'=5");
        cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_UNCHANGED);
        reading_close(&reading);
    }
}

Test(reader, orders_chunks_and_takes_the_longest_copy_of_each)
{
    Raw raw = with_facts(TRACE_ENDING_UNKNOWN);
    EVENTS(&raw, 1, LIVE | RESTART, 1010, OP(STACK, 2, 0), 0, 1, ENTER(2, 1), LEAVE(1), LEAVE(1));
    raw_save(&raw, "trace.71.0.0.bin");
    raw = raw_version_3(false, 0);
    EVENTS(&raw, 0, RESTART, 1000, ENTER(1, 0));
    EVENTS(&raw, 1, RESTART, 1010, OP(STACK, 2, 0), 0, 1, ENTER(2, 1), LEAVE(1), LEAVE(1));
    text_truncate(&raw.bytes, raw.bytes.length - 7);
    raw_save(&raw, "trace.71.71.0.bin");

    Reading reading = reading_open(0);
    expect_next(&reading, "[71] +a@0 +b@22 -@24 -@26");
    reading_close(&reading);
}

Test(reader, goes_on_after_a_gap_from_the_next_restart)
{
    Raw raw = with_facts(TRACE_ENDING_EXIT);
    EVENTS(&raw, 4, RESTART, 1000, OP(STACK, 2, 0), 0, 1);
    EVENTS(&raw, 5, 0, 1000, OP(STACK, 2, 0), 0, 2, OP(RESUME, 1, 0), 0, LEAVE(1));
    EVENTS(&raw, 7, 0, 1050, ENTER(4, 0));
    EVENTS(&raw, 8, RESTART, 1100, OP(STACK, 2, 0), 0, 1, OP(STACK, 2, 0), 5, 3, OP(RESUME, 1, 0),
           5, LEAVE(1));
    EVENTS(&raw, 9, RESTART, 1200, OP(DROPPED, 2, 0), 12, 0, OP(STACK, 2, 0), 0, 2,
           OP(RESUME, 1, 0), 0);
    raw_save(&raw, "trace.71.0.0.bin");

    Reading reading = reading_open(0);
    expect_next(&reading, "[71] ^a@0 ^b@0 -@2 gap@2 ^a@200 >5@200 ^c@200 -@202 gap@202 ^b@400");
    cr_assert(reading.info->is_cut && reading.info->dropped_events == 12);
    assert_contains(lines_of(&reading.info->notices), "12 events were dropped");
    reading_close(&reading);
}

Test(reader, reads_each_snapshot_and_never_counts_an_overlap_twice)
{
    static const char *const expected[] = {
        "[71] ^a@200 +b@210 -@220 +b@230 -@240 +b@410 -@420 gap@420 ^a@600 +b@610 -@620",
        "[71] ^a@200 +b@210 -@220", "[71] ^a@200 +b@210 -@220 +b@230 -@240 +b@410 -@420",
        "[71] ^a@600 +b@610 -@620"};
    static const uint64_t ends[] = {620, 220, 420, 620};
    lay_out_snapshots(true);
    for (uint32_t number = 0; number < COUNT_OF(expected); number++) {
        Reading reading = reading_open(number);
        expect_next(&reading, expected[number]);
        const TraceSnapshot *snapshots = reading.info->snapshots.items;
        cr_assert_eq(reading.info->snapshots.count, 3);
        cr_assert_str_eq(snapshots[0].reason, "b took 10 ns");
        cr_assert_str_eq(snapshots[2].reason, "the program ended");
        cr_assert_eq(reading.info->threads.items[0].end_ns, ends[number]);
        cr_assert_str_eq(lines_of(&reading.info->notices), "");
        reading_close(&reading);
    }
    Error error = {0};
    Catalog *catalog = catalog_for_tests();
    cr_assert_null(trace_reader_open(&(TraceSource){"traces", 4}, catalog, &error));
    assert_contains(error.message, "no snapshot 4");
    catalog_free(catalog);
}

Test(reader, words_each_bound_with_its_setting)
{
    static const char *const settings[] = {"",
                                           "budget of 1.00 MB (TRACE_MAX_MB)",
                                           "TRACE_MIN_FREE_MB",
                                           "No space left",
                                           "TRACE_MAX=28",
                                           "at least 28 of its oldest"};
    Raw raw = raw_version_3(false, 0);
    facts_begin(&raw, TRACE_MODE_EVENTS, TRACE_ENDING_EXIT);
    for (uint32_t code = 1; code < COUNT_OF(settings); code++)
        fact_notice(&raw, code, code == TRACE_NOTICE_BUDGET ? 1 << 20 : 28);
    fact_notice(&raw, 999, 0);
    chunk_end(&raw);
    raw_save(&raw, "trace.71.0.0.bin");

    Reading reading = reading_open(0);
    cr_assert(reading.info->is_cut);
    cr_assert_eq(reading.info->notices.count, COUNT_OF(settings) - 1);
    for (size_t code = 1; code < COUNT_OF(settings); code++)
        assert_contains(reading.info->notices.items[code - 1], settings[code]);
    reading_close(&reading);
}

Test(reader, merges_waits_and_the_ending_that_the_parent_saw)
{
    Raw raw = with_facts(TRACE_ENDING_UNKNOWN);
    EVENTS(&raw, 0, RESTART, 1050, ENTER(1, 0), ENTER(2, 50), LEAVE(100), ENTER(3, 50));
    raw_save(&raw, "trace.71.0.0.bin");
    const WaitRecord waits[] = {{50000, 50050, 71, 0}, {50420, 50450, 71, 1}, {50190, 50405, 71, 0},
                                {50100, 50900, 72, 0}, {50600, 59000, 71, 0}, {50800, 0, 0, 0}};
    SwitchFile *switches = switch_file_create("traces", 71, NULL);
    cr_assert(switch_file_append(switches, waits, COUNT_OF(waits), NULL));
    switch_file_close(switches);
    cr_assert(ending_file_write("traces", &(EndingRecord){51000, 71, .signal = 11}, NULL));

    Reading reading = reading_open(0);
    cr_assert(reading.info->capabilities & CAN_SHOW_WAITING);
    cr_assert_str_eq(reading.info->processes.items[0].ending, "was killed by SIGSEGV");
    expect_next(&reading, "[71] +a@100 +b@200 blocked=200@400 -@400 preempted=30@450 +c@500 "
                          "blocked=400@1000");
    assert_contains(lines_of(&reading.info->notices), "incomplete from 800 ns on");
    reading_close(&reading);
}

Test(reader, follows_a_file_that_grows_a_byte_at_a_time)
{
    Raw whole = with_facts(TRACE_ENDING_UNKNOWN);
    size_t facts_size = whole.bytes.length;
    EVENTS(&whole, 0, RESTART, 1000, ENTER(1, 0), OP(VALUE, 2, 1), 5, 0, ENTER(2, 1));
    EVENTS(&whole, 1, 0, 1002, LEAVE(1), LEAVE(1));

    Raw facts = with_facts(TRACE_ENDING_UNKNOWN);
    raw_save(&facts, "trace.stream.7.0.bin");
    Reading reading = reading_open(0);
    StringList parts = {0};
    for (size_t size = facts_size; size <= whole.bytes.length; size++) {
        Raw part = {0};
        text_add_bytes(&part.bytes, whole.bytes.data, size);
        raw_save(&part, "trace.stream.7.0.bin");
        TraceChange change = trace_reader_refresh(reading.reader);
        const char *delivered = reading_next(&reading);
        cr_assert(change == TRACE_GREW || (change == TRACE_UNCHANGED && !*delivered));
        if (*delivered)
            string_list_add(&parts, delivered + strlen("[71] "));
    }
    cr_assert_str_eq(lines_of(&parts), "+a@0\nvalue=5@2\n+b@4\n-@6\n-@8");
    cr_assert_str_eq(lines_of(&reading.info->warnings), "");
    cr_assert_not(reading.info->is_cut);

    must("rm traces/*");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_REPLACED);
    string_list_free(&parts);
    text_free(&whole.bytes);
    reading_close(&reading);
}

static Raw running_process(void)
{
    Raw raw = raw_version_3(false, TRACE_FILE_IN_PLACE);
    raw.pid = (uint32_t)getpid();
    facts_begin(&raw, TRACE_MODE_EVENTS, TRACE_ENDING_UNKNOWN);
    chunk_end(&raw);
    return raw;
}

/* A process counts as running while it maps its file. */
static void save_as_running(Raw *raw)
{
    raw_save(raw, "trace.71.0.0.bin");
    int file = open("traces/trace.71.0.0.bin", O_RDONLY);
    cr_assert_neq(mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0), MAP_FAILED);
    close(file);
}

Test(reader, sees_no_gap_when_a_buffer_still_holds_what_was_read_from_its_segment)
{
    Raw process = running_process(), segment = raw_version_3(false, 0);
    EVENTS(&process, 0, LIVE | RESTART, 1000, ENTER(1, 0));
    save_as_running(&process);
    EVENTS(&segment, 0, RESTART, 1000, ENTER(1, 0), ENTER(2, 1));
    raw_save(&segment, "trace.71.71.0.bin");
    Reading reading = reading_open(0);
    expect_next(&reading, "[71] +a@0 +b@2");

    process = running_process();
    EVENTS(&process, 0, LIVE | RESTART, 1000, ENTER(1, 0), ENTER(2, 1));
    save_as_running(&process);
    trace_reader_refresh(reading.reader);
    expect_next(&reading, "");

    process = running_process();
    EVENTS(&process, 1, LIVE, 1001, LEAVE(1), LEAVE(1));
    save_as_running(&process);
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_GREW);
    expect_next(&reading, "[71] -@4 -@6");
    cr_assert_str_eq(lines_of(&reading.info->notices), "");
    reading_close(&reading);
}

/* A header that is read while it changes can give one chunk the length of the one before. */
Test(reader, takes_the_stored_copy_when_a_longer_one_has_left_its_buffer)
{
    Raw process = running_process(), segment = raw_version_3(false, 0);
    EVENTS(&process, 0, LIVE | RESTART, 1000, ENTER(1, 0), ENTER(2, 1), ENTER(3, 1));
    save_as_running(&process);
    EVENTS(&segment, 0, RESTART, 1000, ENTER(1, 0), ENTER(2, 1));
    raw_save(&segment, "trace.71.71.0.bin");
    Reading reading = reading_open(0);

    process = running_process();
    EVENTS(&process, 1, LIVE, 1001, LEAVE(1), LEAVE(1), ENTER(4, 1));
    save_as_running(&process);
    expect_next(&reading, "[71] +a@0 +b@2");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_GREW);
    expect_next(&reading, "[71] -@4 -@6 +d@8");
    reading_close(&reading);
}

Test(reader, survives_a_file_that_is_cut_after_it_was_opened)
{
    lay_out_every_operation(false);
    Reading reading = reading_open(0);
    must("truncate -s 900 traces/trace.71.0.0.bin");
    expect_next(&reading, "");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_REPLACED);
    reading_close(&reading);
}

Test(reader, adds_up_events_and_totals_and_says_so)
{
    lay_out_tree_totals(false);
    Raw raw = raw_version_3(false, 0);
    raw.process = 2;
    facts_begin(&raw, TRACE_MODE_EVENTS, TRACE_ENDING_EXIT);
    chunk_end(&raw);
    EVENTS(&raw, 0, RESTART, 1000, ENTER(4, 0), LEAVE(1));
    raw_save(&raw, "trace.72.0.0.bin");

    Reading reading = reading_open(0);
    const char *delivered = reading_next(&reading);
    assert_contains(delivered, "+d@0 -@2");
    assert_contains(delivered, "b(calls 4");
    cr_assert_not(reading.info->capabilities & CAN_SHOW_TIMELINE);
    assert_contains(lines_of(&reading.info->notices), "mixes events and tree captures");
    reading_close(&reading);
}

Test(reader, skips_what_it_cannot_read_with_a_warning_each)
{
    lay_out_every_operation(false);
    must("cd traces && echo 'this is something else entirely' > trace.1.1.0.bin && "
         ": > trace.2.2.0.bin && mkfifo trace.3.3.0.bin && echo notes > trace.txt && "
         "printf 'MLTRACE\\0\\11\\0\\0\\0\\4\\0\\0\\0' > trace.4.4.0.bin && "
         "printf 'MLTRACE\\0\\1\\0\\0\\0\\30\\0\\0\\0' > trace.5.5.bin");
    Raw orphan = raw_version_3(false, 0);
    orphan.process = 6;
    EVENTS(&orphan, 0, RESTART, 1000, ENTER(1, 0));
    raw_save(&orphan, "trace.6.6.0.bin");

    static const char *const reasons[] = {"wrong magic", "empty",      "not a file",
                                          "version, 9",  "24, not 32", "describes its process"};
    Reading reading = reading_open(0);
    assert_contains(reading_next(&reading), "+b@32788");
    cr_assert_eq(reading.info->warnings.count, COUNT_OF(reasons));
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        assert_contains(reading.info->warnings.items[i], reasons[i]);
    reading_close(&reading);
}

Test(reader, orders_old_segments_by_number_and_notices_a_missing_one)
{
    static const unsigned sequences[] = {9, 10, 12};
    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        Raw raw = raw_legacy(true, 2);
        if (i == 2)
            legacy_marker(&raw, 0, TRACE_NOTICE_BUDGET, 0);
        legacy_record(&raw, 1000 + sequences[i], 0x10, 71, i == 1);
        raw_save(&raw, formatted("trace.71.71.%u.bin", sequences[i]));
    }
    Reading reading = reading_open(0);
    expect_next(&reading, "[71] +0x10@9 -0x10@10 gap@10 +0x10@12");
    assert_contains(lines_of(&reading.info->notices), "are missing, and the calls across");
    assert_contains(lines_of(&reading.info->notices), "TRACE_MAX_MB");
    reading_close(&reading);
}

static Raw old_stream(size_t records)
{
    Raw raw = raw_legacy(false, 2);
    legacy_marker(&raw, 0, 7, 1);
    legacy_record(&raw, 1001, 0x10, 71, 0);
    legacy_record(&raw, 1002, 0x20, 72, 0);
    legacy_marker(&raw, 0, 4242, 0);
    legacy_record(&raw, 1003, 0x10, 71, 1);
    legacy_record(&raw, 555, 0, 71, 3);
    legacy_record(&raw, 1004, 0x20, 72, 1);
    text_truncate(&raw.bytes, MIN(raw.bytes.length, 80 + 32 * records + 5));
    return raw;
}

Test(reader, follows_an_old_stream_of_interleaved_threads)
{
    Raw raw = old_stream(3);
    raw_save(&raw, "trace.stream.4.0.bin");
    Reading reading = reading_open(0);
    cr_assert_str_eq(reading.info->counter_names[0], "instructions");
    expect_next(&reading, "[71] +0x10@1 [72] +0x20@2");
    assert_contains(lines_of(&reading.info->warnings), "cut off");

    raw = old_stream(7);
    raw_save(&raw, "trace.stream.4.0.bin");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_GREW);
    expect_next(&reading, "[71] counters=555@3 -0x10@3 [72] -0x20@4");
    cr_assert_str_eq(lines_of(&reading.info->warnings), "");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_UNCHANGED);
    must("rm traces/*");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_REPLACED);
    reading_close(&reading);
}
