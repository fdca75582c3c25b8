/* A quick look into a trace folder, which opens no binary and stops at the first call. */
#ifndef ENGINE_TRACE_PROBE_H
#define ENGINE_TRACE_PROBE_H

#include "engine/base/array.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

#include <stdint.h>

typedef ARRAY(uint32_t) ProcessIds;

/* Whether it holds a call, a sample or a mark. A file that we may not read is taken to.
 * If the trace is empty because it was cut, `obstacle` says by what; else its kind is ERROR_NONE.
 */
bool trace_has_content(const char *folder, Error *obstacle);
/* The paths of the programs that ran, in the order of their first starts. */
StringList trace_programs(const char *folder);
/* Those that are still recording into it. */
ProcessIds trace_recording_processes(const char *folder);
bool trace_is_being_recorded(const char *folder);

#endif
