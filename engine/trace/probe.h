/* A quick look into a trace folder, which opens no binary and stops at the first call. */
#ifndef ENGINE_TRACE_PROBE_H
#define ENGINE_TRACE_PROBE_H

#include "engine/base/array.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

#include <stdint.h>

typedef ARRAY(uint32_t) ProcessIds;

typedef struct {
    bool has_content; /* a call, a sample or a mark; a file that we may not read is taken to */
    Error obstacle;   /* what cut a trace that is empty; else its kind is ERROR_NONE */
    bool has_compiled_hooks;
    StringList programs; /* the paths of those that ran, in the order of their first starts */
} TraceGlance;

/* The caller frees `programs`. */
TraceGlance trace_glance(const char *folder);
/* The first two members of that alone. `obstacle` may be NULL. */
bool trace_has_content(const char *folder, Error *obstacle);
/* Those that are still recording into it. */
ProcessIds trace_recording_processes(const char *folder);
bool trace_is_being_recorded(const char *folder);

#endif
