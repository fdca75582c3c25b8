/* What one thread did, as 32-bit words. An enter or an exit is one word:
 *
 *     bits 31..14   bits 13..0
 *     0             delta        exit
 *     site          delta        enter; site < TRACE_SHORT_SITES
 *
 *     bits 31..28   27..0
 *     0xE           amount                       time += amount << 14
 *     0xF           type:6 length:8 delta:14     an operation, then `length` words
 */
#ifndef CALLSIGHT_FORMAT_EVENTS_H
#define CALLSIGHT_FORMAT_EVENTS_H

#include "chunks.h"

#define TRACE_WORD_ADVANCE 0xE0000000U
#define TRACE_WORD_OPERATION 0xF0000000U

enum {
    TRACE_DELTA_BITS = 14,
    TRACE_DELTA_MASK = 0x3FFF,
    TRACE_SHORT_SITES = 0x38000,
    TRACE_ADVANCE_MASK = 0x0FFFFFFF,
    TRACE_LENGTH_SHIFT = 14,
    TRACE_LENGTH_LONG = 0xFF, /* the next word is the length, and is not counted in it */
    TRACE_TYPE_SHIFT = 22,
    TRACE_TYPE_MASK = 0x3F,
    TRACE_TEXT_MAX = 2048
};

/* The operands follow each name. A u64 or f64 is two words, the low half first. Text is a word
 * that holds its length in bytes, then the bytes, never swapped, padded to a whole word. */
enum trace_operation {
    TRACE_OP_TIME = 0,     /* u64 time: sets the clock */
    TRACE_OP_ENTER = 1,    /* site: for any site, however large */
    TRACE_OP_ABANDON = 2,  /* count: that many innermost frames end here, unfinished */
    TRACE_OP_INHERIT = 3,  /* site...: open frames, outermost first, that are not calls */
    TRACE_OP_SWITCH = 4,   /* stack: 0 is the thread's own */
    TRACE_OP_STACK = 5,    /* stack, site...: restates open frames at a restart */
    TRACE_OP_RESUME = 6,   /* stack: ends a restart, and names the current stack */
    TRACE_OP_DROPPED = 7,  /* u64 count: events lost just before this chunk */
    TRACE_OP_COUNTERS = 8, /* u64 value...: of the call that the next exit ends */
    TRACE_OP_VALUE = 9,    /* u64 value: of the innermost open zone */
    TRACE_OP_TEXT = 10,    /* text: of the innermost open zone */
    TRACE_OP_COLOR = 11,   /* 0xRRGGBB: of the innermost open zone */
    TRACE_OP_FRAME = 12,   /* series (0 is the main set), trace_frame_mark */
    TRACE_OP_PLOT = 13,    /* series, f64 value */
    TRACE_OP_MESSAGE = 14, /* 0xRRGGBB or 0, text */
    TRACE_OP_SAMPLE = 15,  /* u64 count, u64 weight in ns or 0: credited to the current stack */
    TRACE_OP_NAME = 16,    /* text: a name for this one call of the innermost open zone */
    /* text, as arguments.h lays it out: a value of the innermost call */
    TRACE_OP_ARGUMENT = 17,
    /* u64 address or 0, u64 1 for a lock, text: what the innermost call has waited on */
    TRACE_OP_AWAITED = 20,
    /* u64 lock, u64 address that the call which took it returns to, u64 ticks: others have waited
     * that long for this release */
    TRACE_OP_RELEASE = 21,
    /* u64 lock, u64 ticks, text: the innermost call has waited that long for a marked lock */
    TRACE_OP_MARKED_WAIT = 22,
    /* u64 from, u64 to: the thread was in the runtime, so no sleep then was the program's */
    TRACE_OP_STALL = 23
};

enum trace_frame_mark {
    TRACE_FRAME_BOUNDARY = 0,
    TRACE_FRAME_BEGIN = 1,
    TRACE_FRAME_END = 2
};

/* An event of a signal handler that interrupted a hook, waiting for that hook to finish. */
struct trace_pending_event {
    uint64_t time;
    uint32_t site; /* 0 is an exit */
    uint32_t spare;
    uint64_t writer[6]; /* the runtime's own */
};
TRACE_ASSERT_SIZE(trace_pending_event, 64);

#endif
