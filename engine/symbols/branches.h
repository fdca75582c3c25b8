/* The call and tail-jump instructions of each machine: where one leads, and what undoes it. */
#ifndef ENGINE_SYMBOLS_BRANCHES_H
#define ENGINE_SYMBOLS_BRANCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_BRANCH_BYTES = 6
};

typedef struct {
    uint64_t target;
    bool is_indirect; /* `target` is where the address is kept */
    uint8_t size;
    uint8_t undone[MAX_BRANCH_BYTES]; /* a call becomes no operation, and a jump a return */
} Branch;

typedef struct {
    unsigned alignment; /* of instructions */
    /* Reads MAX_BRANCH_BYTES at most, which lie at `address`. False if they are no branch. */
    bool (*decode)(const uint8_t *code, uint64_t address, Branch *branch);
} InstructionSet;

/* `machine` is ELF's number. NULL for one that is not known. */
const InstructionSet *instruction_set_of(unsigned machine, bool is_big_endian, bool is_thumb);

#endif
