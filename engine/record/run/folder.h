/* The trace folder while a program records into it, for a run or an attach. */
#ifndef ENGINE_RECORD_RUN_FOLDER_H
#define ENGINE_RECORD_RUN_FOLDER_H

#include "engine/base/text.h"
#include "engine/trace/write/claim.h"

#include <stdint.h>

/* All zeros is a closed one. */
typedef struct {
    TraceClaim claim;
    ClaimKind kind;
    StringList kept; /* under CLAIM_ADD, the earlier files; sorted */
    uint64_t next_review_ns;
    pid_t janitor; /* under CLAIM_ADD */
    int lifeline;
} RunFolder;

/* Close it either way. */
bool run_folder_open(RunFolder *folder, const char *path, ClaimKind kind, Error *error);
bool run_folder_make_room(RunFolder *folder, Error *error);
/* A descriptor, or 0. If we die, the folder is tidied once every copy of it is closed. */
int run_folder_lifeline(const RunFolder *folder);
/* Call it now and then, so that the earlier trace frees its space once the new one has content. */
void run_folder_tick(RunFolder *folder);
/* Whether the program has begun a trace, which may still be empty. */
bool run_folder_has_new_trace(const RunFolder *folder);
/* For a new trace with content: it replaces the earlier one for good. */
bool run_folder_commit(RunFolder *folder, Error *error);
void run_folder_close(RunFolder *folder);

#endif
