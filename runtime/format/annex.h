/* The annex: one file of chunks that `callsight run` keeps ready for all processes of a run. Each
 * maps its first page at start-up. One that later cannot open files reaches the rest through that
 * mapping, and claims parts of it for its chunks. */
#ifndef CALLSIGHT_FORMAT_ANNEX_H
#define CALLSIGHT_FORMAT_ANNEX_H

#include "chunks.h"

/* "DESCRIPTOR:PATH". The descriptor is -1 unless the program inherits one. */
#define TRACE_ANNEX_VARIABLE "TRACE_ANNEX"

enum {
    TRACE_ANNEX_MAGIC = 0x31584e41,
    TRACE_ANNEX_UNIT = 4096
};

/* The file's first page. Positions count units from the start of the file. */
struct trace_annex {
    struct trace_file_header file;
    uint32_t magic;
    uint32_t claimed;         /* the chunks end here */
    uint32_t ready;           /* the file has real blocks up to here; 0 once the run is over */
    uint32_t wanted;          /* a writer waits for `ready` to get here */
    uint32_t stuck_at;        /* while `ready` is this, waiting is in vain */
    uint32_t claimers;        /* writers that may be touching what is not yet claimed */
    uint32_t is_run_filtered; /* the run itself is under a seccomp filter, as in a container */
    uint32_t run_pid;
    uint64_t folder_inode;
};
TRACE_ASSERT_SIZE(trace_annex, 104);

#endif
