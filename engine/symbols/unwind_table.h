/* How to step from an instruction of a binary to its caller, from .eh_frame or .debug_frame.
 * Registers have DWARF's numbers. A rule is worked out once, since libdw takes long over it. */
#ifndef ENGINE_SYMBOLS_UNWIND_TABLE_H
#define ENGINE_SYMBOLS_UNWIND_TABLE_H

#include "engine/base/error.h"

#include <stdint.h>

/* The registers that a caller's own rule may need, apart from the stack pointer. */
typedef enum {
    KEPT_RETURN_ADDRESS,
    KEPT_FRAME_POINTER,
    KEPT_BASE_POINTER, /* the dynamic linker's trampolines find their frames through it */
    KEPT_REGISTER_COUNT
} KeptRegister;

#if defined(__aarch64__)
#define KEPT_REGISTERS ((const uint8_t[]){30, 29, 19})
enum {
    REGISTER_SP = 31,
    REGISTER_PC = 32
};
#else
#define KEPT_REGISTERS ((const uint8_t[]){16, 6, 3})
enum {
    REGISTER_SP = 7,
    REGISTER_PC = 16
};
#endif

enum {
    REGISTER_COUNT = 33,
    BASE_FRAME = REGISTER_COUNT, /* the caller's stack pointer */
    BASE_ZERO,
    BASE_UNKNOWN
};

/* A register or one of the BASE_ values, plus an offset; or the word in memory there. */
typedef struct {
    int32_t offset;
    uint8_t base;
    bool is_loaded;
} UnwindValue;

typedef struct {
    UnwindValue frame, kept[KEPT_REGISTER_COUNT];
    bool is_outermost;
    bool is_signal_return; /* its caller was interrupted, and made no call */
} UnwindRule;

typedef struct UnwindTable UnwindTable;

UnwindTable *unwind_table_open(const char *path, Error *error);
/* The code that the kernel maps into every process of our own kind. NULL if there is none. */
UnwindTable *unwind_table_open_vdso(void);
void unwind_table_close(UnwindTable *table);

/* In lower-case hex; "" if there is none. */
const char *unwind_table_build_id(const UnwindTable *table);
/* The link address of the code that is mapped from this offset in the file. */
uint64_t unwind_table_address_of(const UnwindTable *table, uint64_t file_offset);
/* NULL if the binary has no rule there. The rule lasts until the next call. */
const UnwindRule *unwind_table_rule(UnwindTable *table, uint64_t address);

#endif
