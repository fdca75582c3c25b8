/* A temporary folder that goes away however the command ends. */
#ifndef ENGINE_PROCESS_SCRATCH_H
#define ENGINE_PROCESS_SCRATCH_H

#include "engine/base/error.h"

#include <sys/types.h>

/* All zeros is one that has not been needed yet. */
typedef struct {
    char *folder;
    pid_t janitor;
    int lifeline;
} Scratch;

/* Makes the folder at the first call. NULL on failure. */
const char *scratch_folder(Scratch *scratch, Error *error);
void scratch_remove(Scratch *scratch);

#endif
