/* Reads the x86-64 instructions with which compiled functions begin, as far as moving one needs. */
#ifndef CALLSIGHT_FEATURES_MEMORY_INSTRUCTIONS_H
#define CALLSIGHT_FEATURES_MEMORY_INSTRUCTIONS_H

#include "../governor/stubs.h"

#if defined(__x86_64__) && defined(__LP64__)

enum instruction_flow {
    GOES_ON,
    GOES_IF,
    GOES_TO,
    GOES_AND_RETURNS,
    GOES_BACK
};

struct instruction {
    size_t size; /* 0 if it is not known */
    enum instruction_flow flow;
    uint8_t condition;
    size_t relative_at; /* where it has the distance to an operand in memory, or 0 */
    uintptr_t target;   /* of a direct branch, or that operand's address */
};

enum {
    X86_SHORT_JUMP = 0xeb,
    X86_TWO_BYTES = 0x0f,
    X86_GROUP_5 = 0xff,
    NO_OPERAND = -1
};

#define IS_ONE_OF(byte, bytes) (memchr(bytes, byte, sizeof(bytes) - 1) != NULL)

/* Passes the bytes that name a register and an operand. */
INTERNAL size_t operand_end(const uint8_t *code, size_t at, struct instruction *instruction)
{
    unsigned mode = code[at] >> 6, base = code[at] & 7;
    at++;
    if (mode == 0 && base == 5)
        instruction->relative_at = at;
    if (mode != 3 && base == 4)
        base = code[at++] & 7;
    return at + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

/* For an opcode that has such bytes, the size of the constant after them; else NO_OPERAND. */
INTERNAL int constant_after_operand(const uint8_t *opcode, int wide)
{
    if (opcode[0] == X86_TWO_BYTES)
        return opcode[1] >> 4 == 4 || opcode[1] >> 4 == 9 ||
                       IS_ONE_OF(opcode[1], "\x10\x11\x1e\x1f\x28\x29\x57\x6e\x6f\x7e\x7f\xaf\xb0"
                                            "\xb1\xb6\xb7\xbc\xbd\xbe\xbf\xc1\xd6\xef")
                   ? 0
                   : NO_OPERAND;
    if (IS_ONE_OF(*opcode, "\x6b\x80\x83\xc0\xc1\xc6"))
        return 1;
    if (IS_ONE_OF(*opcode, "\x69\x81\xc7"))
        return wide;
    if (IS_ONE_OF(*opcode, "\xf6\xf7"))
        return opcode[1] & 0x38 ? 0 : *opcode & 1 ? wide : 1;
    return (*opcode < 0x40 && (*opcode & 7) < 4) ||
                   IS_ONE_OF(*opcode, "\x63\x84\x85\x86\x87\x88\x89\x8a\x8b\x8d\xd1\xd3\xff")
               ? 0
               : NO_OPERAND;
}

/* Likewise for an opcode that has none. */
INTERNAL int constant_after_opcode(uint8_t opcode, int wide, bool is_64_bits)
{
    if (opcode >> 4 == 5 || IS_ONE_OF(opcode, "\x90\x98\x99\xc3\xc9"))
        return 0;
    if ((opcode < 0x40 && (opcode & 7) == 4) || opcode == 0xa8 || opcode == 0x6a)
        return 1;
    if (opcode >> 3 == 0xb8 >> 3)
        return is_64_bits ? 8 : wide;
    return (opcode < 0x40 && (opcode & 7) == 5) || opcode == 0xa9 ? wide : NO_OPERAND;
}

/* False if it is no direct branch. */
INTERNAL bool branch_read(const uint8_t *code, size_t at, struct instruction *instruction)
{
    bool is_near_if = code[at] == X86_TWO_BYTES && code[at + 1] >> 4 == 8;
    bool is_short = code[at] >> 4 == 7 || code[at] == X86_SHORT_JUMP;
    if (!is_near_if && !is_short && code[at] != X86_CALL && code[at] != X86_JUMP)
        return false;
    at += is_near_if;
    instruction->flow = code[at] == X86_CALL  ? GOES_AND_RETURNS
                        : code[at] > X86_CALL ? GOES_TO
                                              : GOES_IF;
    instruction->condition = code[at++] & 15;
    instruction->size = at + (is_short ? 1 : 4);
    instruction->target =
        (uintptr_t)code + instruction->size +
        (uintptr_t)(is_short ? (int8_t)code[at] : code_read_int((uintptr_t)code + at));
    return true;
}

INTERNAL struct instruction instruction_read(uintptr_t address)
{
    struct instruction instruction = {0, GOES_ON, 0, 0, 0};
    const uint8_t *code = (const uint8_t *)address;
    int wide = 4, constant;
    bool is_64_bits = false;
    size_t at;
    for (at = 0; at < 4 && IS_ONE_OF(code[at], "\x2e\x3e\x64\x66\x67\xf0\xf2\xf3"); at++)
        wide = code[at] == 0x66 ? 2 : wide;
    if (code[at] >> 4 == 4 && (code[at++] & 8)) {
        is_64_bits = true;
        wide = 4;
    }
    if (branch_read(code, at, &instruction))
        return instruction;
    if ((constant = constant_after_operand(code + at, wide)) != NO_OPERAND)
        instruction.size = operand_end(code, at + 1 + (code[at] == X86_TWO_BYTES), &instruction);
    else if ((constant = constant_after_opcode(code[at], wide, is_64_bits)) != NO_OPERAND)
        instruction.size = at + 1;
    else
        return instruction;
    instruction.size += (size_t)constant;
    if (instruction.relative_at)
        instruction.target = address + instruction.size +
                             (uintptr_t)code_read_int(address + instruction.relative_at);
    if (code[at] == X86_RETURN || (code[at] == X86_GROUP_5 && (code[at + 1] & 0x38) == 0x20))
        instruction.flow = GOES_BACK;
    if (code[at] == X86_GROUP_5 && (code[at + 1] & 0x38) == 0x10)
        instruction.flow = GOES_AND_RETURNS;
    return instruction;
}

#endif

#endif
