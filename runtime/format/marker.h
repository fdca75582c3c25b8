/* The ELF note by which a binary shows that it holds the runtime. It survives `strip`. */
#ifndef CALLSIGHT_FORMAT_MARKER_H
#define CALLSIGHT_FORMAT_MARKER_H

#define TRACE_NOTE_SECTION ".note.callsight"
/* Holds the runtime's code, so that samples in it do not pass for the program's. */
#define TRACE_CODE_SECTION "callsight_text"
#define TRACE_NOTE_OWNER "callsight"

enum {
    TRACE_NOTE_TYPE = 1
};

#endif
