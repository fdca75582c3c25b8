/* Reads the files of callsight 0.3 to 0.5: events and summaries, versions 1 and 2. */
#ifndef ENGINE_TRACE_LEGACY_LEGACY_H
#define ENGINE_TRACE_LEGACY_LEGACY_H

#include "engine/trace/decode/state.h"

typedef struct LegacyReader LegacyReader;

LegacyReader *legacy_create(void);
void legacy_free(LegacyReader *legacy);

/* Reads the header of a new file, and the records at its ends that say how to read the rest. */
void legacy_examine(TraceReader *reader, TraceFile *file);
/* To be told of each file that is gone. True if its process has no other. */
bool legacy_lost_last_file(const TraceFile *file);
/* Adds the threads that the names of new files give. */
void legacy_update_info(TraceReader *reader);
uint64_t legacy_bytes_due(const TraceReader *reader);
bool legacy_read(TraceReader *reader, Error *error);

#endif
