/* What only the parent of a traced program can see, kept beside the trace: how the program ended,
 * and when its threads were off the CPU. Times are CLOCK_MONOTONIC. */
#ifndef ENGINE_TRACE_SIDE_FILES_H
#define ENGINE_TRACE_SIDE_FILES_H

#include "engine/base/error.h"

#include <stddef.h>
#include <stdint.h>

#define SIDE_MAGIC_ENDING "MLENDED"
#define SIDE_MAGIC_SWITCHES "MLWAITS"

enum {
    SIDE_FILE_VERSION = 1
};

/* Records follow, in the writer's byte order. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t record_size;
} SideFileHeader;
_Static_assert(sizeof(SideFileHeader) == 16, "SideFileHeader");

typedef enum {
    ENDED_BY_ITSELF,
    ENDED_BY_TIMEOUT,
    ENDED_BY_USER, /* Ctrl-C, or a cancelled job */
} EndingCause;

/* The status of a process below the program, of which only the time of the stop is known. */
#define ENDING_STATUS_UNSEEN UINT32_MAX

/* The one record of trace.PID.ending. */
typedef struct {
    uint64_t end_ns;
    uint32_t pid;
    uint32_t cause;  /* EndingCause */
    uint32_t signal; /* that killed it, or 0 */
    uint32_t status; /* its exit status, if no signal killed it */
} EndingRecord;
_Static_assert(sizeof(EndingRecord) == 24, "EndingRecord");

/* A record of trace.PID.switches: one stretch off the CPU, of any thread of PID or of its
 * descendants. Those of one thread come roughly in order. One with tid 0 says that waits after
 * its from_ns may be missing. One that ends where it begins announces a wait that still goes on,
 * whose whole record follows if the recorder lives to see its end. */
typedef struct {
    uint64_t from_ns, to_ns;
    uint32_t tid;
    uint32_t was_preempted; /* 1 if it could have run */
} WaitRecord;
_Static_assert(sizeof(WaitRecord) == 24, "WaitRecord");

/* Tids of records of no length. A file with the first and without the second has lost its last
 * waits, unless its recorder is still at work. */
#define SWITCHES_BEGUN_TID UINT32_MAX
#define SWITCHES_ENDED_TID (UINT32_MAX - 1)

bool ending_file_write(const char *folder, const EndingRecord *ending, Error *error);

typedef struct SwitchFile SwitchFile;

/* That the file exists says that switches were recorded, even if there were none. */
SwitchFile *switch_file_create(const char *folder, uint32_t pid, Error *error);
/* Unbuffered, so that a live reader sees the records at once. */
bool switch_file_append(SwitchFile *file, const WaitRecord *records, size_t count, Error *error);
void switch_file_close(SwitchFile *file);

/* Waits reach the file later than the events around them reach theirs. So that a live reader can
 * let them catch up, the recorder holds a lock on the byte offsets that equal the times, in ns,
 * which it has not yet stored. Such a lock needs no room in the file, and ends with its holder. */
#define SWITCHES_ALL_STORED UINT64_MAX
void switch_file_set_stored_until(SwitchFile *file, uint64_t time_ns);
/* Gives up after half a second, as the recorder may be suspended. */
void switch_file_await(const char *path, uint64_t time_ns);
/* False in doubt. */
bool switch_file_is_abandoned(const char *path);

#endif
