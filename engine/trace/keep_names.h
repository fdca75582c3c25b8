/* Makes a trace folder stand alone: it then opens after a rebuild, and on another machine. */
#ifndef ENGINE_TRACE_KEEP_NAMES_H
#define ENGINE_TRACE_KEEP_NAMES_H

#include "engine/base/error.h"

#include <stdint.h>

/* Stores the names and lines of all that the trace refers to, in trace.PID.names. It decodes no
 * event, and the next report needs no debug info, so a run and its report take hardly longer.
 * `exe` is as in SymbolOptions. */
bool trace_keep_names(const char *folder, uint32_t pid, const char *exe, Error *error);

#endif
