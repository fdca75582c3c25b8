/* Tells a file's format, version and byte order from the bytes that all formats open with. */
#ifndef ENGINE_TRACE_DECODE_IDENTIFY_H
#define ENGINE_TRACE_DECODE_IDENTIFY_H

#include "engine/trace/decode/input.h"

/* Sets the format, or a problem, or neither if the header is not all there yet. */
void identify_file(InputFolder *folder, TraceFile *file);

#endif
