/* Writes a trace as version 2 files, for readers that were made for callsight 0.5. */
#ifndef ENGINE_TRACE_LEGACY_CONVERT_CONVERT_H
#define ENGINE_TRACE_LEGACY_CONVERT_CONVERT_H

#include "engine/trace/reader.h"

/* Lists the functions that have no address in the program, and marks a folder as converted. */
#define CONVERTED_NAMES_FILE "callsight.names"

typedef struct {
    TraceSource source;
    const char *destination;
    bool replace; /* a trace there that no earlier conversion wrote */
} ConvertOptions;

typedef struct {
    uint64_t calls, files, bytes;
    const char *program; /* that names the addresses; "" if unknown. Lives as long as the catalog */
    StringList losses;   /* what this trace has and version 2 cannot hold, as phrases */
    StringList warnings; /* of the source */
} Conversion;

/* On failure, the destination is as it was. Free the result either way. */
bool convert_to_version_2(const ConvertOptions *options, Catalog *catalog, const Progress *progress,
                          Conversion *result, Error *error);
void conversion_free(Conversion *result);

#endif
