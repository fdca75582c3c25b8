#include "tests/unit/trace_support.h"

#include "engine/base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static void store(Raw *raw, size_t offset, size_t width, uint64_t value)
{
    for (size_t i = 0; i < width; i++)
        raw->bytes.data[offset + (raw->is_big_endian ? width - 1 - i : i)] = (char)(value >> 8 * i);
}

void raw_zeros(Raw *raw, size_t count)
{
    while (count--)
        text_add_char(&raw->bytes, 0);
}

void raw_put(Raw *raw, const char *widths, const uint64_t *values)
{
    for (; *widths; widths++, values++) {
        size_t width = (size_t)(*widths - '0');
        raw_zeros(raw, width);
        store(raw, raw->bytes.length - width, width, *values);
    }
}

void raw_words(Raw *raw, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUT(raw, "4", words[i]);
}

void raw_string(Raw *raw, const char *string)
{
    text_add_bytes(&raw->bytes, string, strlen(string) + 1);
}

void raw_save(Raw *raw, const char *name)
{
    cr_assert(folder_create("traces", NULL));
    int file = open(formatted("traces/%s", name), O_WRONLY | O_CREAT, 0600);
    cr_assert_eq(write(file, raw->bytes.data, raw->bytes.length), (ssize_t)raw->bytes.length);
    close(file);
    text_free(&raw->bytes);
}

Raw raw_version_3(bool is_big_endian, uint32_t flags)
{
    Raw raw = {.is_big_endian = is_big_endian, .process = 0x1122334455667788, .pid = 71};
    raw_string(&raw, "MLTRACE");
    PUT(&raw, "4444", 3, 4, 64, flags);
    raw_zeros(&raw, 40);
    return raw;
}

void chunk_begin(Raw *raw, struct trace_chunk header)
{
    raw->chunk = raw->bytes.length;
    PUT(raw, "42244844844", TRACE_CHUNK_MAGIC, header.type, header.flags, 0, 0, raw->process,
        header.thread, header.sequence, header.time, header.snapshot, 0);
}

void chunk_end(Raw *raw)
{
    store(raw, raw->chunk + 12, 4, raw->bytes.length - raw->chunk - 48);
    raw_zeros(raw, -raw->bytes.length % 8);
    store(raw, raw->chunk + 8, 4, raw->bytes.length - raw->chunk);
}

void record_begin(Raw *raw, uint32_t type)
{
    raw->record = raw->bytes.length;
    PUT(raw, "44", type, 0);
}

void record_end(Raw *raw)
{
    raw_zeros(raw, -raw->bytes.length % 8);
    store(raw, raw->record + 4, 4, raw->bytes.length - raw->record);
}

void fact_thread(Raw *raw, uint32_t id, const char *name, uint64_t end_ticks, uint64_t dropped)
{
    record_begin(raw, TRACE_FACT_THREAD);
    PUT(raw, "44888844", id, 70 + id, 1000, end_ticks, dropped, 0, id, 0);
    raw_string(raw, name);
    raw_zeros(raw, 39 - strlen(name));
    record_end(raw);
}

void fact_notice(Raw *raw, uint32_t code, uint64_t value)
{
    record_begin(raw, TRACE_FACT_NOTICE);
    PUT(raw, "4488", code, 0, 0, value);
    record_end(raw);
}

void facts_begin(Raw *raw, uint32_t mode, uint32_t ending)
{
    chunk_begin(raw, (struct trace_chunk){.type = TRACE_CHUNK_FACTS});
    record_begin(raw, TRACE_FACT_PROCESS);
    PUT(raw, "4484444", raw->pid, 1, 0, TRACE_CAPTURE_EXACT, mode, TRACE_HOOKS_BINARY, 2);
    PUT(raw, "888888", 1000, 50000, 0, 0, 2000, 52000);
    PUT(raw, "4484488", 1, 12500, 0, ending, 7, 0, 0);
    record_end(raw);
    fact_thread(raw, 1, "main", 0, 0);
    for (uint32_t site = 1; site <= 4; site++) {
        record_begin(raw, TRACE_FACT_NAMED_SITE);
        PUT(raw, "4444", site, site == 4 ? TRACE_SITE_ZONE : 0, 10 * site, 0);
        raw_string(raw, (char[]){(char)('a' + site - 1), 0});
        raw_string(raw, "");
        raw_string(raw, "x.c");
        record_end(raw);
    }
}

static void fact_series(Raw *raw, uint32_t id, uint32_t kind, const char *name)
{
    record_begin(raw, TRACE_FACT_SERIES);
    PUT(raw, "444444", id, kind, TRACE_PLOT_WATT, TRACE_PLOT_FILL, 0x123456, 0);
    raw_string(raw, name);
    record_end(raw);
}

static void facts_of_marks(Raw *raw)
{
    fact_series(raw, 1, TRACE_SERIES_PLOT, "load");
    fact_series(raw, 2, TRACE_SERIES_FRAMES, "audio");
    record_begin(raw, TRACE_FACT_COUNTER);
    PUT(raw, "44888", 0, 1, 2, 0, 900);
    raw_string(raw, "page-faults");
    record_end(raw);
}

static void seven_bytes_of_text(Raw *raw, const char *text)
{
    WORDS(raw, 7);
    raw_string(raw, text);
}

#define TWO_AND_A_HALF UINT64_C(0x4004000000000000)

void lay_out_every_operation(bool is_big_endian)
{
    Raw raw = raw_version_3(is_big_endian, 0);
    facts_begin(&raw, TRACE_MODE_EVENTS, TRACE_ENDING_EXIT);
    facts_of_marks(&raw);
    record_begin(&raw, TRACE_FACT_COMMAND);
    PUT(&raw, "44", 2, 0);
    raw_string(&raw, "./app");
    raw_string(&raw, "two words");
    record_end(&raw);
    record_begin(&raw, TRACE_FACT_MODULE);
    PUT(&raw, "4488844", 1, 0, 0x7000, 0x7000, 0x8000, 62, 0);
    raw_zeros(&raw, 32);
    raw_string(&raw, "/nowhere/libx.so");
    record_end(&raw);
    record_begin(&raw, TRACE_FACT_SITE);
    PUT(&raw, "444488", 300000, 0, 1, 1, 0x1230, 0x1450);
    record_end(&raw);
    record_begin(&raw, TRACE_FACT_APP_INFO);
    raw_string(&raw, "build 12");
    record_end(&raw);
    record_begin(&raw, 99);
    record_end(&raw);
    chunk_end(&raw);

    chunk_begin(&raw, (struct trace_chunk){.type = 77});
    chunk_end(&raw);
    chunk_begin(&raw, (struct trace_chunk){.type = TRACE_CHUNK_EVENTS, .thread = 1, .time = 1000});
    WORDS(&raw, OP(INHERIT, 1, 0), 1, ENTER(4, 1), OP(VALUE, 2, 0), 5, 1, OP(COLOR, 1, 0), 0xff);
    WORDS(&raw, OP(TEXT, 3, 0));
    seven_bytes_of_text(&raw, "request");
    WORDS(&raw, OP(NAME, 255, 0), 3);
    seven_bytes_of_text(&raw, "special");
    WORDS(&raw, OP(COUNTERS, 2, 1), 64, 0, LEAVE(0), OP(MESSAGE, 4, 1), 0xabcdef);
    seven_bytes_of_text(&raw, "started");
    WORDS(&raw, OP(FRAME, 2, 1), 0, 0, OP(FRAME, 2, 0), 2, 1, OP(FRAME, 2, 0), 2, 2);
    WORDS(&raw, OP(PLOT, 3, 1), 1, 0, TWO_AND_A_HALF >> 32, OP(SAMPLE, 4, 0), 3, 0, 750, 0);
    WORDS(&raw, OP(SWITCH, 1, 1), 9, OP(ENTER, 1, 1), 300000, OP(ABANDON, 1, 1), 1);
    WORDS(&raw, OP(SWITCH, 1, 0), 0, 0xF0000000U | 60 << 22 | 1 << 14 | 2, 0xffffffff);
    WORDS(&raw, 0xE0000001U, ENTER(2, 0), OP(TIME, 2, 0), 501000, 0, LEAVE(0));
    chunk_end(&raw);
    chunk_begin(&raw, (struct trace_chunk){.type = TRACE_CHUNK_PENDING, .thread = 1});
    PUT(&raw, "844", 501001, 0, 0);
    raw_zeros(&raw, 48);
    PUT(&raw, "844", 400, 3, 0);
    raw_zeros(&raw, 48);
    chunk_end(&raw);
    raw_save(&raw, "trace.71.0.0.bin");
}

/* All calls that ended took 10 ticks. The number of calls and their self time are the nodes'. */
static void function_totals(Raw *raw, uint32_t site, uint64_t ended)
{
    record_begin(raw, TRACE_TOTALS_FUNCTION);
    PUT(raw, "44", site, 0);
    PUT(raw, "8888", 0, 0, 10 * ended, 0);
    PUT(raw, "88888", 0, 0, 0, ended ? 10 : UINT64_MAX, ended ? 10 : 0);
    for (size_t bucket = 0; bucket < TRACE_HISTOGRAM_BUCKETS; bucket++)
        PUT(raw, "8", bucket == 9 ? ended : 0);
    record_end(raw);
}

static void open_frame(Raw *raw, uint32_t site, uint32_t node, uint64_t start)
{
    PUT(raw, "4488844888", site, node, start, 1, 0, 0, 0, 0, 0, 0);
}

/* a has called b three times, and is inside a fourth call when a signal handler, c, runs. */
void lay_out_tree_totals(bool is_big_endian)
{
    Raw raw = raw_version_3(is_big_endian, TRACE_FILE_IN_PLACE);
    facts_begin(&raw, TRACE_MODE_TREE, TRACE_ENDING_UNKNOWN);
    fact_thread(&raw, 1, "main", 1100, 0);
    facts_of_marks(&raw);
    chunk_end(&raw);
    chunk_begin(&raw, (struct trace_chunk){.type = TRACE_CHUNK_TOTALS, .thread = 1});
    function_totals(&raw, 1, 0);
    function_totals(&raw, 2, 3);
    for (uint32_t node = 1; node <= 2; node++) {
        record_begin(&raw, TRACE_TOTALS_NODE);
        PUT(&raw, "4444888", node, node - 1, node, 0, node == 1 ? 1 : 4, 0, 10 + 10 * node);
        record_end(&raw);
    }
    record_begin(&raw, TRACE_TOTALS_COUNTERS);
    PUT(&raw, "448888888", 2, 0, 3, 192, 0, 0, 100, 0, 0);
    record_end(&raw);
    record_begin(&raw, TRACE_TOTALS_VALUES);
    PUT(&raw, "44888", 2, 0, 2, 11, 20);
    record_end(&raw);
    record_begin(&raw, TRACE_TOTALS_SERIES);
    PUT(&raw, "4488888", 2, 0, 1, TWO_AND_A_HALF, TWO_AND_A_HALF, TWO_AND_A_HALF, TWO_AND_A_HALF);
    record_end(&raw);
    chunk_end(&raw);
    chunk_begin(&raw, (struct trace_chunk){.type = TRACE_CHUNK_OPEN, .thread = 1});
    PUT(&raw, "4488", 2, 0, 1050, 5);
    raw_zeros(&raw, 120);
    open_frame(&raw, 1, 1, 1000);
    open_frame(&raw, 2, 2, 1050);
    chunk_end(&raw);
    chunk_begin(&raw, (struct trace_chunk){.type = TRACE_CHUNK_PENDING, .thread = 1});
    PUT(&raw, "844", 1060, 3, 0);
    raw_zeros(&raw, 48);
    PUT(&raw, "844", 1065, 0, 0);
    raw_zeros(&raw, 48);
    chunk_end(&raw);
    raw_save(&raw, "trace.summary.71.0.bin");
}

static Raw snapshot_file(bool is_big_endian, uint32_t number, uint64_t ticks)
{
    Raw raw = raw_version_3(is_big_endian, 0);
    chunk_begin(&raw, (struct trace_chunk){.type = TRACE_CHUNK_FACTS});
    record_begin(&raw, TRACE_FACT_SNAPSHOT);
    PUT(&raw, "444488", number, TRACE_TRIGGER_SLOW, 1, 2, ticks, 5);
    record_end(&raw);
    chunk_end(&raw);
    return raw;
}

static void ring_chunk(Raw *raw, uint32_t snapshot, uint32_t sequence, size_t calls)
{
    chunk_begin(raw, (struct trace_chunk){.type = TRACE_CHUNK_EVENTS,
                                          .flags = TRACE_CHUNK_RESTART,
                                          .thread = 1,
                                          .sequence = sequence,
                                          .time = 1000 + 100 * sequence,
                                          .snapshot = snapshot});
    WORDS(raw, OP(STACK, 2, 0), 0, 1, OP(RESUME, 1, 0), 0);
    while (calls--)
        WORDS(raw, ENTER(2, 5), LEAVE(5));
    chunk_end(raw);
}

/* Snapshot 1 ends inside chunk 1, and snapshot 2 inside chunk 2. The ring has chunk 3. */
void lay_out_snapshots(bool is_big_endian)
{
    Raw raw = raw_version_3(is_big_endian, TRACE_FILE_IN_PLACE);
    facts_begin(&raw, TRACE_MODE_RING, TRACE_ENDING_UNKNOWN);
    chunk_end(&raw);
    ring_chunk(&raw, 0, 3, 1);
    raw_save(&raw, "trace.71.0.0.bin");
    raw = snapshot_file(is_big_endian, 1, 1110);
    ring_chunk(&raw, 1, 1, 1);
    raw_save(&raw, "trace.snapshot.71.1.bin");
    raw = snapshot_file(is_big_endian, 2, 1210);
    ring_chunk(&raw, 2, 1, 2);
    ring_chunk(&raw, 2, 2, 1);
    raw_save(&raw, "trace.snapshot.71.2.bin");
}

Raw raw_legacy(bool is_big_endian, uint32_t version)
{
    Raw raw = {.is_big_endian = is_big_endian};
    raw_string(&raw, "MLTRACE");
    PUT(&raw, "44", version, 32);
    if (version > 1)
        PUT(&raw, "4488888448", 80, 0, 0, 0, 0, 1000, 14, 71, 0, 0);
    return raw;
}

void legacy_record(Raw *raw, uint64_t time, uint64_t function, uint32_t tid, uint32_t kind)
{
    PUT(raw, "88841111", time, function, 0, tid, kind, 0, 0, 0);
}

void legacy_marker(Raw *raw, uint64_t subject, uint64_t code, uint64_t payload)
{
    PUT(raw, "88841111", subject, code, payload, 71, 2, 0, 0, 0);
}

const char *lines_of(const StringList *list)
{
    char *joined = string_list_join(list, "\n");
    const char *lines = formatted("%s", joined);
    free(joined);
    return lines;
}
