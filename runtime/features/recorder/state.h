/* The flight recorder's part of state.h. */
#ifndef CALLSIGHT_FEATURES_RECORDER_STATE_H
#define CALLSIGHT_FEATURES_RECORDER_STATE_H

#include "../../os/system.h"

enum {
    TIME_LIMITS_MOST = 16,
    SNAPSHOTS_MOST = 1000
};

struct time_limit {
    uint64_t ns;
    const char *functions;
};

struct trigger_settings {
    uint64_t ring_size;
    uint64_t armed_ns; /* on CLOCK_MONOTONIC; 0 is from the start */
    uint32_t snapshots;
    bool keeps_slowest;
    const char *functions;
    uint32_t limit_count;
    struct time_limit limits[TIME_LIMITS_MOST];
};

struct kept_snapshot {
    uint64_t duration; /* what a call must outlast to take its place */
    uint64_t size;
    uint32_t number;           /* 0 until it is stored */
    struct trace_chunk *cover; /* if it has no file: the padding that can hide it */
    size_t room;
};

struct recorder {
    struct ring *rings, *oldest_retired, *newest_retired;
    uint32_t slot_count, retired_count;
    bool rings_are_full, has_lost_snapshot;

    struct kept_snapshot *kept;
    uint32_t kept_count, last_number, is_saving;
    uint32_t bar; /* the least `duration` once all places are taken, in units of 1 << BAR_SHIFT */
};

/* A mapped part of the process file. */
struct extent {
    struct extent *next;
    void *start;
    size_t size;
};

struct demand {
    struct trace_control *control;
    int segment;
    uint32_t request; /* that is being recorded for, or 0 */
    struct extent *old_extents;
};

#endif
