/* The files of callsight 0.3 to 0.5 name no program, so a run names it beside them. */
#ifndef ENGINE_TRACE_LEGACY_PROGRAM_H
#define ENGINE_TRACE_LEGACY_PROGRAM_H

#include "engine/symbols/binary.h"
#include "engine/trace/reader.h"

/* It holds for the process and its descendants. */
bool legacy_program_write(const char *folder, uint32_t pid, const Binary *program, Error *error);
/* Where neither samples nor a run name it, the catalog has to choose the program. */
ModuleId legacy_program_add_module(TraceReader *reader, uint32_t pid, uint64_t start_ns);
/* Such files list no sites, so all their events are read to give the catalog those. */
void legacy_resolve_sites(TraceReader *reader);

#endif
