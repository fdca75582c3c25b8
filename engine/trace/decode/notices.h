/* Bounds that a capture reached and troubles that it had, and the words for them. */
#ifndef ENGINE_TRACE_DECODE_NOTICES_H
#define ENGINE_TRACE_DECODE_NOTICES_H

#include "engine/trace/info.h"
#include "runtime/format.h"

/* Found by the reader itself; the lower codes are trace_notice_code. */
enum {
    NOTICE_DROPPED = 1 << 16, /* value: events */
    NOTICE_GAP,
    NOTICE_UNBALANCED_ZONES,  /* value: ends */
    NOTICE_SUMMARY_TRUNCATED, /* value: calls */
    NOTICE_COUNTERS_SKIPPED,  /* value: functions */
    NOTICE_EXTRA_COUNTER,     /* text: its name */
    NOTICE_TOO_MANY_THREADS,
    NOTICE_SLOW_CALL_CUT,
};

typedef struct {
    uint32_t code, subject;
    uint64_t value;   /* 0 where the file does not say */
    const char *text; /* from catalog_intern, or NULL; for a counter, its or the function's name */
} Notice;

typedef struct {
    ARRAY(Notice) notices;
    IdMap by_identity;
} NoticeList;

/* Replaces one with the same code, subject and text. True if anything changed. */
bool notice_list_put(NoticeList *list, const Notice *notice);
/* Adds to the value of one with the same code, subject and text. */
void notice_list_add_up(NoticeList *list, const Notice *notice);
/* NULL if there is none. */
const Notice *notice_list_find(const NoticeList *list, uint32_t code);
void notice_list_free(NoticeList *list);

/* Whether calls are missing because of it. */
bool notice_cuts_trace(const Notice *notice);
/* One sentence, with the next step. NULL for a code from a later version that has no text. */
char *notice_describe(const Notice *notice);

#endif
