/* Arguments and results: the plan that tells the runtime where they are, and how it records them.
 * Both are little-endian, like the two machines that have them. */
#ifndef CALLSIGHT_FORMAT_ARGUMENTS_H
#define CALLSIGHT_FORMAT_ARGUMENTS_H

#include "chunks.h"

#define TRACE_PROBES_MAGIC 0x31475241U
#define TRACE_RESULT_NAME "return"

enum {
    TRACE_VALUE_TEXT_MAX = 256, /* bytes of a string, or of the name of an enum's constant */
    TRACE_VALUE_NAME_MAX = 120,
    TRACE_PROBE_VALUES_MAX = 64,
    TRACE_PLACE_HOPS_MAX = 7
};

/* The text of TRACE_OP_ARGUMENT is one of these as a byte, the value's name, a zero, and then what
 * is said here. */
enum trace_value_kind {
    TRACE_VALUE_SIGNED = 1,      /* 1 to 16 bytes */
    TRACE_VALUE_UNSIGNED = 2,    /* likewise */
    TRACE_VALUE_BOOL = 3,        /* a byte, of which the lowest bit counts */
    TRACE_VALUE_FLOAT = 4,       /* IEEE 754 in 4, 8 or 16 bytes, or the x87's format in 10 */
    TRACE_VALUE_POINTER = 5,     /* 8 bytes */
    TRACE_VALUE_ENUM = 6,        /* the constant's name */
    TRACE_VALUE_TEXT = 7,        /* its bytes */
    TRACE_VALUE_CUT_TEXT = 8,    /* its first bytes */
    TRACE_VALUE_REMOVED = 9,     /* nothing: the optimiser has not kept it */
    TRACE_VALUE_UNKNOWN = 10,    /* nothing: it is not known where it was */
    TRACE_VALUE_UNREADABLE = 11, /* 8 bytes: the pointer that led nowhere */
    TRACE_VALUE_FORBIDDEN = 12   /* nothing: a seccomp filter leaves no safe way to read it */
};

/* The registers at a hook are this many words. General ones go by their DWARF numbers. On x86-64,
 * xmm0 to xmm7 follow with two words each; on AArch64, d8 to d15 stand in for x8 to x15. */
enum {
    TRACE_REGISTER_WORDS = 32,
    TRACE_FIRST_XMM_WORD = 16
};

enum trace_origin {
    TRACE_ORIGIN_CONSTANT, /* `number` */
    TRACE_ORIGIN_LINKED,   /* `number`, a link address */
    TRACE_ORIGIN_REGISTER, /* the register from byte `shift` on, plus `number` */
    TRACE_ORIGIN_FRAME,    /* the memory at the register plus `number`, which is on the stack */
    TRACE_ORIGIN_MEMORY    /* the same, anywhere */
};

/* Gives up to 8 bytes. The origin gives `size` of them. Each hop then takes what it has for a
 * pointer, and reads at that offset from it; with `is_address`, the last one only adds. */
struct trace_place {
    uint64_t number;
    uint8_t origin, word, shift, size;
    uint8_t extends_sign, hop_count, is_address, last_size;
    uint32_t hops[TRACE_PLACE_HOPS_MAX + 1];
};
TRACE_ASSERT_SIZE(trace_place, 48);

/* What the places of a text hold. */
enum trace_text_form {
    TRACE_TEXT_TERMINATED, /* its address, and the most bytes that it can have */
    TRACE_TEXT_COUNTED,    /* its address and its length */
    TRACE_TEXT_LIBCXX      /* the address of a std::string of libc++ */
};

/* `count` items, `offset` bytes into the plan. */
struct trace_span {
    uint32_t offset, count;
};

struct trace_constant {
    uint64_t value;
    struct trace_span name;
};

struct trace_probe_value {
    struct trace_place first, second; /* of a number: its first 8 bytes, and any others */
    struct trace_span name, constants;
    uint8_t kind, size, text_form;
    uint8_t bit_offset, bit_count; /* of a bit field */
    uint8_t spare[3];
};
TRACE_ASSERT_SIZE(trace_probe_value, 120);

enum trace_moment {
    TRACE_AT_ENTRY,      /* __fentry__ */
    TRACE_AT_RETURN,     /* __return__ */
    TRACE_AT_ENTER_HOOK, /* the hooks that are called between prologue and epilogue */
    TRACE_AT_EXIT_HOOK
};

/* What to record at one hook call, which returns to `hook`. 0 stands for any other. */
struct trace_probe {
    uint64_t hook;
    struct trace_span values;
    uint32_t moment, reads_memory;
};

struct trace_probed_function {
    uint64_t address;
    struct trace_span module; /* as in TRACE_ONLY */
    struct trace_span probes;
    uint32_t has_result, spare;
};

struct trace_probes {
    uint32_t magic, size;
    struct trace_span functions;
};

#endif
