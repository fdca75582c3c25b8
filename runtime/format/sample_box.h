/* The System V segment through which programs hand samples to `callsight run`, where the kernel
 * will not take them. TRACE_SAMPLES holds its id. It is never stored, so it has this machine's
 * layout.
 *
 * A program claims a free slot, fills it and marks it full. callsight reads it and frees it. */
#ifndef CALLSIGHT_FORMAT_SAMPLE_BOX_H
#define CALLSIGHT_FORMAT_SAMPLE_BOX_H

#include <stddef.h>
#include <stdint.h>

enum {
    TRACE_SAMPLE_BOX_MAGIC = 0x53424f31,
    TRACE_SAMPLE_SLOTS = 512,
    TRACE_SAMPLE_BYTES = 48 * 1024,
    TRACE_SAMPLE_REGISTERS = 33
};

enum trace_slot_state {
    TRACE_SLOT_FREE,
    TRACE_SLOT_CLAIMED,
    TRACE_SLOT_STACK, /* the bytes are the stack, from the stack pointer up */
    TRACE_SLOT_MAPS   /* a program has started, and they begin its /proc/self/maps */
};

struct trace_sample_slot {
    uint64_t time_ns, weight_ns;
    uint32_t pid, tid;
    uint32_t maps_pid; /* that sent the maps; another in a fork child */
    uint32_t size;
    char name[16];
    uint64_t registers[TRACE_SAMPLE_REGISTERS]; /* by DWARF's numbers */
    uint64_t bytes[TRACE_SAMPLE_BYTES / 8];
};

struct trace_sample_box {
    uint32_t magic;
    uint32_t only_system_calls; /* the kernel takes the other samples */
    uint64_t lost_ns;           /* for which there was no free slot */
    uint32_t states[TRACE_SAMPLE_SLOTS];
    struct trace_sample_slot slots[TRACE_SAMPLE_SLOTS]; /* the segment may end after any of them */
};

#define TRACE_SAMPLE_BOX_SIZE(slot_count)                                                          \
    (offsetof(struct trace_sample_box, slots) + (slot_count) * sizeof(struct trace_sample_slot))
/* How many a process maps under a limit on its memory, unless there are fewer. */
#define TRACE_SAMPLE_SLOTS_UNDER(limit) (4 + (limit) / 64 / sizeof(struct trace_sample_slot))

#endif
