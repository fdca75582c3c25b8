/* The files of callsight 0.3 to 0.5: docs/formats.md. Each _LAYOUT is for swap_fields. */
#ifndef ENGINE_TRACE_LEGACY_FORMAT_H
#define ENGINE_TRACE_LEGACY_FORMAT_H

#include "runtime/format.h"

#include <stddef.h>

/* How a file of any version opens. The oldest end before `header_size`. */
typedef struct {
    char magic[8];
    uint32_t version, record_size;
    uint32_t header_size, flags;
} FileOpening;
_Static_assert(sizeof(FileOpening) == 24, "FileOpening");
#define OPENING_LAYOUT "11111111 4444"

typedef struct {
    FileOpening opening;
    uint64_t load_bias, tick_hz, t0_ticks, t0_ns, hook_ns;
} LegacyHeader;
_Static_assert(sizeof(LegacyHeader) == 64, "LegacyHeader");
#define LEGACY_HEADER_LAYOUT OPENING_LAYOUT " 88888"

typedef struct {
    LegacyHeader common;
    uint32_t pid, sequence;
    uint64_t reserved;
} LegacyEventHeader;
_Static_assert(sizeof(LegacyEventHeader) == 80, "LegacyEventHeader");
#define LEGACY_EVENT_HEADER_LAYOUT LEGACY_HEADER_LAYOUT " 44 8"

typedef enum {
    LEGACY_ENTER = 0,
    LEGACY_EXIT = 1,
    LEGACY_MARKER = 2,
    LEGACY_COUNTERS = 3, /* of the exit before it */
} LegacyKind;

/* The other codes are those of trace_notice_code. */
typedef enum {
    MARKER_ANCHOR = 6,
    MARKER_COUNTER_EVENT = 7,
    MARKER_COUNTER_OWN_COUNT = 8,
    MARKER_COUNTER_READ_NS = 9,
    MARKER_DROPPED = 100,     /* from `serve`: the device's count so far */
    MARKER_SERVER_FULL = 101, /* from `serve`: the bound in bytes */
} LegacyMarker;

typedef struct {
    union {
        struct {
            uint64_t time, function, return_address;
        };
        struct {
            uint64_t subject, code, payload; /* of a marker */
        };
        uint64_t counters[TRACE_COUNTER_SLOTS];
    };
    uint32_t tid;
    uint8_t kind;
    uint8_t spare[3];
} LegacyRecord;
_Static_assert(sizeof(LegacyRecord) == 32, "LegacyRecord");

typedef struct {
    LegacyHeader common;
    uint32_t pid, tid;
    uint64_t records, span, truncated;
    uint32_t counter_count, spare; /* version 1 ends before these */
    uint32_t counter_types[TRACE_COUNTER_SLOTS], more_spare;
    uint64_t counter_configs[TRACE_COUNTER_SLOTS], own_counts[TRACE_COUNTER_SLOTS];
    uint64_t read_ns, skipped, shared_reads;
} LegacySummaryHeader;
_Static_assert(sizeof(LegacySummaryHeader) == 192, "LegacySummaryHeader");
#define LEGACY_SUMMARY_HEADER_LAYOUT LEGACY_HEADER_LAYOUT " 44 888 44 4444 8"

typedef struct {
    uint64_t function, calls, inclusive, self, min, max;
    uint32_t histogram[TRACE_HISTOGRAM_BUCKETS];
    struct {
        uint64_t calls, inclusive[TRACE_COUNTER_SLOTS], self[TRACE_COUNTER_SLOTS];
    } counters; /* not in version 1 */
} LegacySummaryRecord;
_Static_assert(sizeof(LegacySummaryRecord) == 744, "LegacySummaryRecord");

enum {
    SUMMARY_1_HEADER_SIZE = offsetof(LegacySummaryHeader, counter_count),
    SUMMARY_1_RECORD_SIZE = offsetof(LegacySummaryRecord, counters)
};

#endif
