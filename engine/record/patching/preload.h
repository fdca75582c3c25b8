/* The runtime as a library to preload. It is built into callsight, so it needs no compiler. */
#ifndef ENGINE_RECORD_PATCHING_PRELOAD_H
#define ENGINE_RECORD_PATCHING_PRELOAD_H

#include "engine/base/error.h"

/* Unpacks it into the cache, and returns "LD_PRELOAD=" with it before the user's own entries. */
char *preload_variable(Error *error);

#endif
