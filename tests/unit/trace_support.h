/* Trace files laid out by hand, field by field and in either byte order, and a transcript of what
 * the reader makes of them. Nothing here shares code with the product's writers. */
#ifndef TESTS_UNIT_TRACE_SUPPORT_H
#define TESTS_UNIT_TRACE_SUPPORT_H

#include "engine/trace/reader.h"
#include "runtime/format.h"
#include "tests/support/support.h"

typedef struct {
    Text bytes;
    bool is_big_endian;
    uint64_t process;     /* for the chunks that follow */
    uint32_t pid;         /* for its facts */
    size_t chunk, record; /* where the open ones begin */
} Raw;

/* `widths` has a digit for each value: its size in bytes. */
void raw_put(Raw *raw, const char *widths, const uint64_t *values);
#define PUT(raw, widths, ...) raw_put(raw, widths, (const uint64_t[]){__VA_ARGS__})
/* With its NUL. */
void raw_string(Raw *raw, const char *string);
void raw_zeros(Raw *raw, size_t count);
/* Writes it under traces/, over the bytes of a file that is there, and frees it. */
void raw_save(Raw *raw, const char *name);

Raw raw_version_3(bool is_big_endian, uint32_t flags);
/* Uses type, flags, thread, sequence, time and snapshot. */
void chunk_begin(Raw *raw, struct trace_chunk header);
void chunk_end(Raw *raw);
void record_begin(Raw *raw, uint32_t type);
void record_end(Raw *raw);

/* Opens a facts chunk with a process whose ticks are 2 ns and start at 1000, a thread 1 (tid 71,
 * "main"), and the sites 1 to 4, named a to d. */
void facts_begin(Raw *raw, uint32_t mode, uint32_t ending);
void fact_thread(Raw *raw, uint32_t id, const char *name, uint64_t end_ticks, uint64_t dropped);
void fact_notice(Raw *raw, uint32_t code, uint64_t value);

#define ENTER(site, delta) ((uint64_t)(site) << 14 | (delta))
#define LEAVE(delta) (delta)
#define OP(type, length, delta)                                                                    \
    (0xF0000000U | (uint64_t)TRACE_OP_##type << 22 | (uint64_t)(length) << 14 | (delta))
void raw_words(Raw *raw, const uint64_t *words, size_t count);
#define WORDS(raw, ...)                                                                            \
    raw_words(raw, (const uint64_t[]){__VA_ARGS__},                                                \
              sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
/* A whole event chunk of thread 1. */
#define EVENTS(raw, chunk_sequence, chunk_flags, ticks, ...)                                       \
    (chunk_begin(raw, (struct trace_chunk){.type = TRACE_CHUNK_EVENTS,                             \
                                           .flags = (chunk_flags),                                 \
                                           .thread = 1,                                            \
                                           .sequence = (chunk_sequence),                           \
                                           .time = (ticks)}),                                      \
     WORDS(raw, __VA_ARGS__), chunk_end(raw))

/* These fill traces/ with one of everything that their kind of file can hold. */
void lay_out_every_operation(bool is_big_endian);
void lay_out_tree_totals(bool is_big_endian);
void lay_out_snapshots(bool is_big_endian);

/* The header of an old event file with times in ns from 1000; version 1 or 2. */
Raw raw_legacy(bool is_big_endian, uint32_t version);
void legacy_record(Raw *raw, uint64_t time, uint64_t function, uint32_t tid, uint32_t kind);
void legacy_marker(Raw *raw, uint64_t subject, uint64_t code, uint64_t payload);

typedef struct {
    Catalog *catalog;
    TraceReader *reader;
    const TraceInfo *info;
} Reading;

/* Opens traces/, and fails the test if it cannot. Old files are named from the test program. */
Reading reading_open(uint32_t snapshot);
Catalog *catalog_for_tests(void);
/* What the next read delivers, such as "[71] +a@0 -@10". */
const char *reading_next(Reading *reading);
void reading_close(Reading *reading);
/* All of them, a line each. */
const char *lines_of(const StringList *list);

#endif
