/* The bytes of an import, unpacked if they are gzipped, through a window of a fixed size. */
#ifndef ENGINE_IMPORT_SOURCE_H
#define ENGINE_IMPORT_SOURCE_H

#include "engine/base/progress.h"
#include "engine/import/span.h"

#include <stdio.h>

typedef struct {
    Span unread; /* a parser may move its start */
    uint64_t line_number;
    bool is_gzipped;
    bool is_damaged; /* the gzip data was, so the input ended early */
    Error failure;   /* of reading, or a cancellation; the input then ends too */

    FILE *stream;
    const Progress *progress;
    uint64_t bytes_read, size;
    char *window;
    struct Unpacker *unpacker;
    bool has_ended, ends_lines_with_cr;
} Source;

/* Afterwards `unread` holds the first megabyte or more, with a whole line if one fits. */
void source_open(Source *source, FILE *stream, const Progress *progress);
void source_close(Source *source);

/* Adds to `unread`, which moves. False at the end, or if the window is full. */
bool source_read_more(Source *source);
/* The next line without its end, valid until the next call. False at the end. A line that is too
 * long is given as a single NUL, which is valid in no format. */
bool source_next_line(Source *source, Span *line);

#endif
