/* Report formats. The file engine/export/formats/NAME.c defines `const Exporter exporter_NAME`,
 * and that adds it. */
#ifndef ENGINE_EXPORT_EXPORT_H
#define ENGINE_EXPORT_EXPORT_H

#include "engine/calls/replay.h"
#include "engine/query/functions.h"

#include <stdio.h>

typedef struct {
    const Profile *profile;
    size_t top;          /* rows a table; 0 is all */
    FunctionOrder order; /* of the first table */
    bool has_order;      /* the user chose it; otherwise text leads with CPU time */
    bool has_measure;    /* otherwise each format has a default: see export_measure */
    Measure measure;
    Regex *filter; /* on function names; NULL is all */
    /* Formats that list single calls replay the trace again, with the profile's own options. */
    const ReplayOptions *replay;
    Catalog *catalog;
    const Progress *progress;
    const Profile *const *runs; /* of `run --repeat`, the last included; else none */
    size_t run_count;
} ExportRequest;

/* What a format does with a measure that the user chose. */
typedef enum {
    MEASURE_IS_REFUSED,
    MEASURE_RANKS_ROWS,
    MEASURE_WEIGHS_PATHS,
} MeasureUse;

typedef struct {
    const char *name;
    const char *summary;
    unsigned needs; /* Capability bits */
    bool is_binary; /* not for a terminal */
    bool needs_call_lines;
    MeasureUse measure_use;
    bool shows_notices; /* else the front end prints them */
    /* What to know before it is written, or NULL; the caller frees it. May be NULL itself. */
    char *(*caution)(const ExportRequest *request);
    bool (*write)(const ExportRequest *request, FILE *out, Error *error);
} Exporter;

/* NULL past the last, or for an unknown name. */
const Exporter *exporter_at(size_t index);
const Exporter *exporter_find(const char *name);

/* The one that was chosen, else the profile's leading one. */
Measure export_measure(const ExportRequest *request);

/* Refuses, with the reason, a format that the capture cannot fill. */
bool export_write(const Exporter *exporter, const ExportRequest *request, FILE *out, Error *error);

#endif
