/* Turns switches, which come from each CPU's buffer in turn, into waits. Private to the recorder.
 */
#ifndef ENGINE_RECORD_SWITCHES_PAIRING_H
#define ENGINE_RECORD_SWITCHES_PAIRING_H

#include "engine/base/array.h"
#include "engine/base/id_map.h"
#include "engine/trace/side_files.h"

typedef enum {
    SWITCH_IN,
    SWITCH_BLOCKED,
    SWITCH_PREEMPTED,
    SWITCH_LOST, /* the kernel dropped some before this time */
} SwitchKind;

typedef struct {
    uint64_t time_ns;
    uint32_t tid;
    SwitchKind kind;
    bool is_announced;
} Switch;

/* All zeros is a new one. */
typedef struct {
    ARRAY(Switch) switches;  /* the caller adds these, in any order */
    ARRAY(WaitRecord) waits; /* and takes these */
    ARRAY(Switch) latest;    /* of each thread */
    IdMap latest_by_tid;
    uint64_t first_loss_ns; /* 0: none */
} SwitchPairing;

/* Pairs the switches before `horizon_ns`, the time at which the reading of the buffers began.
 * A later one is kept for the next round, as its first half may lie in a buffer read before.
 * A wait that has lasted long by then is announced, once, by a record of no length. */
void switch_pairing_advance(SwitchPairing *pairing, uint64_t horizon_ns);
/* Also ends the waits that are still open. */
void switch_pairing_finish(SwitchPairing *pairing, uint64_t end_ns);
void switch_pairing_free(SwitchPairing *pairing);

#endif
