/* Steps through the records of a facts or totals chunk. */
#ifndef ENGINE_TRACE_CHUNKED_RECORDS_H
#define ENGINE_TRACE_CHUNKED_RECORDS_H

#include "engine/trace/decode/input.h"

/* Start with the first three fields. */
typedef struct {
    TraceFile *file;
    const char *bytes;
    size_t size;

    uint32_t type;     /* of the current record */
    size_t start, end; /* its place in `bytes` */
    size_t text;       /* where its next string begins */
} Records;

/* False at the end, or at a record that does not fit, which is then the file's problem. */
bool records_next(Records *records);
/* Copies the record's struct in the host's byte order: see swap_fields for `layout`.
 * False, with a problem, if the record is too short. */
bool records_unpack(Records *records, void *fields, size_t size, const char *layout);
/* The next of the strings after the struct; "" past the last. */
const char *records_string(Records *records);

#endif
