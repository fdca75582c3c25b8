/* The ELF note by which a binary shows that it holds the runtime. It survives `strip`. */
#ifndef CALLSIGHT_FORMAT_MARKER_H
#define CALLSIGHT_FORMAT_MARKER_H

#define TRACE_NOTE_SECTION ".note.callsight"
/* Holds the runtime's code, so that samples in it do not pass for the program's. */
#define TRACE_CODE_SECTION "callsight_text"
#define TRACE_NOTE_OWNER "callsight"

/* On x86-64, the room for counting that may come before a call of __fentry__: a jump over it, and
 * bytes by which it is known. */
#define TRACE_ROOM                                                                                 \
    "\xeb\x1e\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc" \
    "\xcc"                                                                                         \
    "\x0f\x1f\x84\x00room"
#define TRACE_ROOM_SIZE (sizeof TRACE_ROOM - 1)

enum {
    TRACE_NOTE_TYPE = 1
};

#endif
