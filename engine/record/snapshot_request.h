/* `callsight snapshot PID`: saves the rings of a running process. */
#ifndef ENGINE_RECORD_SNAPSHOT_REQUEST_H
#define ENGINE_RECORD_SNAPSHOT_REQUEST_H

#include "engine/base/text.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    uint32_t number;
    char *folder;
} SavedSnapshot;

typedef ARRAY(SavedSnapshot) SavedSnapshots;

/* A process without a ring, such as a wrapper, stands for the nearest below it that have one.
 * Free `saved` either way. */
bool snapshot_request(pid_t pid, SavedSnapshots *saved, Error *error);
void saved_snapshots_free(SavedSnapshots *saved);

#endif
