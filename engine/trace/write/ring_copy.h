/* Takes a snapshot of a process's rings from outside. The process has no part in it, so it may be
 * busy, hung or dead. */
#ifndef ENGINE_TRACE_WRITE_RING_COPY_H
#define ENGINE_TRACE_WRITE_RING_COPY_H

#include "engine/base/error.h"
#include "runtime/format.h"

/* Writes the snapshot beside `process_file`, and gives its number. ERROR_UNSUPPORTED says that the
 * process keeps no ring. */
bool ring_copy(const char *process_file, uint32_t pid, enum trace_trigger trigger, uint32_t *number,
               Error *error);

#endif
