/* Follows values through a prologue or an epilogue.
 *
 * Source hooks, and all of Clang's, are called after the prologue has moved the arguments out of
 * their registers, and before the epilogue moves the result into its own. Debug info says little
 * about either moment. But those few instructions do next to nothing except copy. So they are
 * played here on bytes that each remember where they were at the start. An instruction that does
 * anything else makes its destination unknown, so a value is found exactly or not at all. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_MOVES_H
#define ENGINE_SYMBOLS_ARGUMENTS_MOVES_H

#include "engine/symbols/arguments/home.h"
#include "engine/symbols/elf_file.h"

typedef struct Moves Moves;

/* The end of one way through the code: its first call, or a return. */
typedef struct {
    uint64_t next; /* the address after that instruction */
    bool is_return;
    Moves *moves;
} Passage;

typedef ARRAY(Passage) Passages;

/* Plays every way from `start`. Gives none if any of them cannot be followed. */
Passages passages_from(const ElfFile *file, const Machine *machine, uint64_t start);
void passages_free(Passages *passages);

/* Whether the code from `start` to `end` is seen to copy any of the bytes that are at `spot` at its
 * start. It may use them in other ways too. */
bool code_copies_from(const ElfFile *file, const Machine *machine, uint64_t start, uint64_t end,
                      Spot spot, size_t size);

typedef ARRAY(uint64_t) ReturnAddresses;

/* Adds those of the calls in a stretch of code. */
void find_calls(const ElfFile *file, const Machine *machine, uint64_t start, uint64_t end,
                ReturnAddresses *found);

/* Where a value that was at `spot` at the start is at the end, in a place that a call preserves. */
Spot moves_find_later(const Moves *moves, Spot spot, size_t size, bool is_bool);
/* Where the value that is at `spot` at the end was at the start, in such a place. */
Spot moves_find_earlier(const Moves *moves, Spot spot, size_t size, bool is_bool);
/* Whether the frame pointer has been set from the stack pointer. */
bool moves_set_frame_pointer(const Moves *moves);

/* The rest is for the machines' decoders. An operand is a Spot, in which a register's `number`
 * counts only for a source. */

typedef enum {
    GOES_ON,
    CALLS,
    RETURNS,
    JUMPS,
    MAY_JUMP,
    IS_NOT_UNDERSTOOD
} Control;

typedef struct {
    Control control;
    unsigned length; /* 0 if there is no instruction */
    uint64_t target;
} Played;

Played play_x86(Moves *moves, const uint8_t *code, size_t size, uint64_t address);
Played play_arm(Moves *moves, const uint8_t *code, uint64_t address);

/* Copies `size` bytes, or extends those of a source that has a size of its own. */
void moves_copy(Moves *moves, Spot to, Spot from, size_t size);
/* Leaves only the lowest bit of a register. */
void moves_keep_bit(Moves *moves, int reg);
bool moves_constant(const Moves *moves, int reg, int64_t *value);
/* The constant in the program's read-only data at a link address, if there is one. */
Spot moves_read_only(const Moves *moves, uint64_t address, size_t size);

#endif
