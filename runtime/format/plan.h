/* A plan for giving hooks to an x86-64 binary that has none. The engine makes it and keeps it in
 * its cache; the preloaded runtime maps the whole file near the binary and runs the stubs in it.
 * Both come from one build, so the format is free to change. Offsets are from the start of the
 * file, and addresses are the binary's link addresses. */
#ifndef CALLSIGHT_FORMAT_PLAN_H
#define CALLSIGHT_FORMAT_PLAN_H

#include <stddef.h>
#include <stdint.h>

#define PLAN_MAGIC "CSPLAN1"
#define PLAN_SUFFIX ".plan"

/* Names an abstract socket of `callsight run`. The runtime sends the loader's name for a binary,
 * which is empty for the program, and gets one of these bytes and then a path. Both end in NUL. */
#define PLAN_SERVER_VARIABLE "TRACE_PLANS"

enum plan_reply {
    PLAN_REPLY_PLAN = 'P',
    PLAN_REPLY_NONE = 'N',
    PLAN_REPLY_WRAPPER = 'W' /* this program only starts the one that is wanted */
};

/* What becomes of a function, from best to worst. */
enum plan_verdict {
    PLAN_TIMED,
    PLAN_EXIT_TOO_SHORT, /* this and the next are counted, but not timed */
    PLAN_EXIT_UNCLEAR,
    PLAN_NOT_SELECTED, /* this and the rest are left alone */
    PLAN_TOO_SHORT,
    PLAN_BRANCH_TO_ENTRY,
    PLAN_UNKNOWN_JUMPS,
    PLAN_NO_UNWIND_TABLE,
    PLAN_HAND_WRITTEN,
    PLAN_START_UP, /* from the start files that every link adds; not worth a word */
    PLAN_VERDICTS
};

/* The stubs begin with a jump to each hook, through an address that the runtime fills in. */
enum plan_hook {
    PLAN_HOOK_ENTER,
    PLAN_HOOK_EXIT,
    PLAN_HOOK_TAIL_CALL,
    PLAN_HOOK_LANDING, /* a call has returned, perhaps from a tail call to code without hooks */
    PLAN_HOOK_CATCH,   /* an exception has arrived */
    PLAN_HOOKS
};

enum {
    PLAN_PAGE = 4096,
    PLAN_NEAR_JUMP = 5,
    PLAN_SHORT_JUMP = 2,
    PLAN_COUNT_SIZE = 24, /* the room for counting at the start of an entry's stub */
    PLAN_MOVE_SIZE = 5,   /* of %r11 to or from -8(%rsp) */
    PLAN_NO_REGISTER = 16
};

struct plan_table {
    uint32_t offset, count;
};

struct plan_header {
    char magic[8];
    struct plan_table stubs;         /* bytes, in pages of their own */
    struct plan_table functions;     /* plan_function, by address */
    struct plan_table writes;        /* plan_write */
    struct plan_table hook_calls;    /* plan_hook_call, by offset */
    struct plan_table origins;       /* plan_origin, by offset */
    struct plan_table displacements; /* uint32_t: the offset of each that leads into the binary */
    struct plan_table addresses;     /* uint32_t: the offset of each 64-bit address in the binary */
    struct plan_table binary;        /* its build id as text, or else its path; with a NUL */
    uint32_t hook_addresses;         /* the offset of PLAN_HOOKS 64-bit words */
    uint32_t verdict_counts[PLAN_VERDICTS];
};

/* A count needs a register. Where none is free, the slot has room to keep %r11 below the stack.
 * Just before the slot is the way out of a count: it takes %r11 back, and goes to the hook. */
struct plan_function {
    uint32_t address;
    uint16_t verdict;
    uint16_t free_register; /* as x86 numbers them, or PLAN_NO_REGISTER */
    uint32_t slot;       /* jumps to the call of the entry hook, until a count is written over it */
    uint32_t entry_hook; /* the offset to which that call returns */
};

#define PLAN_SAVING_SIZE(function)                                                                 \
    ((function)->free_register == PLAN_NO_REGISTER ? PLAN_MOVE_SIZE : 0U)
#define PLAN_SLOT_SIZE(function) (PLAN_COUNT_SIZE + 2 * PLAN_SAVING_SIZE(function))
#define PLAN_MISS_SIZE(function) (PLAN_SAVING_SIZE(function) + PLAN_NEAR_JUMP)

/* A jump or a call that replaces the bytes at an address. A near one leads to an offset in the
 * plan, and a short one to the address of a near one. */
struct plan_write {
    uint32_t address, target;
    uint8_t opcode, size;
    uint8_t original[6];
};

#define PLAN_NO_WRITE UINT32_MAX

struct plan_hook_call {
    uint32_t offset; /* to which the hook returns */
    uint32_t hook;
    uint32_t function; /* an index of the table */
    uint32_t write;    /* that leads here, if the code works without it; else PLAN_NO_WRITE */
};

/* From this offset until the next, the registers mean what they would at `address`. */
struct plan_origin {
    uint32_t offset;
    uint32_t address : 31;
    uint32_t is_slot : 1;
};

/* Searches a table whose records begin with the number that they are sorted by. */
static __inline__ __attribute__((always_inline, no_instrument_function)) const void *
plan_last_up_to(const struct plan_header *plan, struct plan_table table, size_t size, uint64_t key)
{
    const char *records = (const char *)plan + table.offset;
    size_t low = 0, high = table.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)(const void *)(records + middle * size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? records + (low - 1) * size : NULL;
}

#endif
