/* The parts that the lines of `perf script` have in common. */
#ifndef ENGINE_IMPORT_PERF_TEXT_H
#define ENGINE_IMPORT_PERF_TEXT_H

#include "engine/import/importer.h"

#define PERF_BRANCH_FIELDS "comm,pid,tid,time,event,flags,ip,addr,sym,symoff,dso"

/* "COMM PID/TID [CPU] MISC DATE TIME: PERIOD EVENT: REST", of which any may be absent. */
typedef struct {
    Span command, event, rest;
    uint32_t pid, tid, cpu;
    uint64_t time_ns, period; /* 0 where absent */
    bool has_ids, has_cpu, has_time;
} PerfHeading;

/* "ADDRESS SYMBOL+0xOFFSET (MODULE)". It needs the address. */
typedef struct {
    uint64_t address, offset;
    Span symbol, module;
    bool has_offset;
} PerfPlace;

/* A thread's name can pass for fields, as "pool 7" and "v 1.5: io" do. So a file has a layout: the
 * set of fields that fits most of its headings. Any reading of a line in that layout comes first.
 */
typedef uint32_t PerfLayout;
#define PERF_NO_LAYOUT UINT32_MAX
PerfLayout perf_usual_layout(Span opening);

/* False unless it has the time, or the event after a number, which tell it from any other line. */
bool perf_parse_heading(Span line, PerfLayout usual, PerfHeading *heading);
/* Takes one without those too. Then only the frames after it, or its own place, show that it is
 * one. */
bool perf_parse_any_heading(Span line, PerfLayout usual, PerfHeading *heading);
/* Leaves out the fields that follow a sample's place or its stack: registers, branches, the
 * instruction, the physical address and page sizes. */
Span perf_without_extras(Span line);
bool perf_parse_place(Span text, PerfPlace *place);
/* From the last address that is padded as perf pads them; empty if there is none. */
Span perf_last_place(Span line);

/* Finds or adds it, and gives it the heading's name. */
uint32_t perf_thread(Importer *importer, const PerfHeading *heading);
/* Code without a symbol goes by its module, as "[libz.so.1]". */
uint32_t perf_function(Importer *importer, const PerfPlace *place);

#endif
