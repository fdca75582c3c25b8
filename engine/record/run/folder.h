/* The trace folder during a run. The earlier trace is only put aside until the new one has begun,
 * so a run that records nothing costs nothing. Private to runs. */
#ifndef ENGINE_RECORD_RUN_FOLDER_H
#define ENGINE_RECORD_RUN_FOLDER_H

#include "engine/base/text.h"

typedef struct {
    char *path, *aside;
    StringList kept; /* earlier files that stay in place; sorted */
    int lock;
    bool was_created, is_ours, has_new_trace;
} RunFolder;

/* Creates it if need be, and checks that it can be written. Runs can share it only if all of them
 * `keep` what is there. Close it either way. */
bool run_folder_open(RunFolder *folder, const char *path, bool keep, Error *error);
bool run_folder_make_room(RunFolder *folder, bool keep, Error *error);
/* Once this is true, what was put aside is gone. */
bool run_folder_has_new_trace(RunFolder *folder);
/* Without a new trace, puts all back as it was. */
void run_folder_close(RunFolder *folder);

#endif
