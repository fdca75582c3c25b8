/* The parts that the lines of `perf script` have in common. */
#ifndef ENGINE_IMPORT_PERF_TEXT_H
#define ENGINE_IMPORT_PERF_TEXT_H

#include "engine/import/importer.h"

#define PERF_BRANCH_FIELDS "comm,pid,tid,time,event,flags,ip,addr,sym,symoff,dso"

/* "COMM PID/TID [CPU] TIME: PERIOD EVENT: REST". It needs the time, or a number and the event. */
typedef struct {
    Span command, event, rest;
    uint32_t pid, tid;
    uint64_t time_ns, period; /* 0 where absent */
} PerfHeading;

/* "ADDRESS SYMBOL+0xOFFSET (MODULE)". It needs the address. */
typedef struct {
    uint64_t address, offset;
    Span symbol, module;
    bool has_offset;
} PerfPlace;

bool perf_parse_heading(Span line, PerfHeading *heading);
bool perf_parse_place(Span text, PerfPlace *place);

/* Finds or adds it, and gives it the heading's name. */
uint32_t perf_thread(Importer *importer, const PerfHeading *heading);
/* Code without a symbol goes by its module, as "[libz.so.1]". */
uint32_t perf_function(Importer *importer, const PerfPlace *place);

#endif
