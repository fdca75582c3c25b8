/* The ELF note by which a binary shows that it holds the runtime. It survives `strip`. */
#ifndef CALLSIGHT_FORMAT_MARKER_H
#define CALLSIGHT_FORMAT_MARKER_H

#define TRACE_NOTE_SECTION ".note.callsight"
#define TRACE_NOTE_OWNER "callsight"

enum {
    TRACE_NOTE_TYPE = 1
};

#endif
