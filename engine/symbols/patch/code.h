/* All the x86-64 code of a binary, decoded once, with what the planner learns about it. The steps
 * of plan.c fill it in, in the order of this file. Private to engine/symbols/patch. */
#ifndef ENGINE_SYMBOLS_PATCH_CODE_H
#define ENGINE_SYMBOLS_PATCH_CODE_H

#include "engine/base/id_map.h"
#include "engine/symbols/binary.h"
#include "engine/symbols/elf_file.h"
#include "runtime/format/plan.h"

typedef enum {
    FLOW_NEXT,
    FLOW_FILLER, /* a no-op or int3, as compilers put between blocks and functions */
    FLOW_JUMP_IF,
    FLOW_CALL,
    FLOW_CALL_INDIRECT,
    /* The instruction after any of the rest is not reached from it. */
    FLOW_JUMP,
    FLOW_JUMP_INDIRECT,
    FLOW_RETURN,
    FLOW_STOP,
    FLOW_UNDECODED,
} Flow;

typedef enum {
    INSN_STAYS = 1 << 0, /* it would not do the same at another address */
    INSN_READS_FLAGS = 1 << 1,
    INSN_WRITES_FLAGS = 1 << 2,
    INSN_TAKES_ADDRESS = 1 << 3, /* a `lea` of its target */

    INSN_BRANCHED_TO = 1 << 4, /* by a direct branch of its own function */
    INSN_PINNED = 1 << 5,      /* reached in a way that cannot be redirected */
    INSN_LABEL = 1 << 6,       /* pinned, because a table or a pointer leads here */
    INSN_CALLED = 1 << 7,
    INSN_CATCHES = 1 << 8, /* pinned, because exceptions arrive here */

    INSN_EXIT = 1 << 9,              /* a return or a tail call */
    INSN_PADDING = 1 << 10,          /* filler that never runs */
    INSN_MAY_CALL_PATCHED = 1 << 11, /* a call through a pointer, or to a library of the user's */
} InstructionMark;

typedef struct {
    uint32_t address;
    uint32_t target; /* of a direct branch or of an operand that is relative to %rip; else 0 */
    uint16_t marks;
    uint8_t length;
    uint8_t flow : 4;
    uint8_t relative_at : 4; /* where the displacement from %rip is, or 0 */
} Instruction;

/* The code of one symbol, or between two. A function is one piece and its cold parts. */
typedef struct {
    uint64_t address;
    const uint8_t *bytes;
    const char *symbol; /* NULL between symbols */
    uint32_t size;
    uint32_t first, end; /* of the instructions */
    uint32_t function;   /* the piece that it is a cold part of, else itself */
    uint32_t next_part;  /* the function's next cold part, or NO_ID */
    bool is_cold, is_linkage_table;
    bool has_offset_table;
    uint32_t label_pointers;
    enum plan_verdict verdict; /* kept in the function's own piece */
} Piece;

/* A constant of a binary that is not position-independent, which may be an address in its code. */
typedef struct {
    uint32_t instruction, value;
} CodeConstant;

typedef struct {
    const ElfFile *file;
    uint32_t start, end; /* of all code */
    ARRAY(Instruction) instructions;
    ARRAY(Piece) pieces;
    ARRAY(CodeConstant) constants;
    ARRAY(uint32_t)
    blocks; /* for each 64 bytes, the first instruction that starts in or after them */
} Code;

bool code_decode(Code *code, const ElfFile *file, Binary *binary, Error *error);
void code_free(Code *code);

/* The instruction that starts exactly there, or NO_ID. */
uint32_t code_instruction_at(const Code *code, uint64_t address);
/* The piece that covers the address, or NULL. */
Piece *code_piece_at(const Code *code, uint64_t address);

typedef enum {
    FLAGS_READ,
    FLAGS_DEAD,
    FLAGS_MAYBE_READ, /* after a jump */
} FlagUse;

/* What becomes of the status flags as they are before an instruction. */
FlagUse code_flag_use(const Code *code, const Piece *piece, uint32_t index);

/* A register whose value before an instruction is never used, or PLAN_NO_REGISTER. The calling
 * convention does not tell: a compiler that sees a function leave one alone keeps values there. */
unsigned code_free_register(const Code *code, uint32_t index);

typedef enum {
    JUMP_BY_OFFSET,  /* to a sum, as through a table of offsets */
    JUMP_BY_TABLE,   /* through `*table`, a table of addresses at a fixed place */
    JUMP_BY_POINTER, /* to a value that was just loaded, and not from the stack */
    JUMP_BY_UNKNOWN,
} JumpSource;

/* Where an indirect jump gets its target from, as far as its own block shows. */
JumpSource code_jump_source(const Code *code, const Piece *piece, uint32_t jump, uint64_t *table);

static inline Piece *code_function_of(const Code *code, const Piece *piece)
{
    return &code->pieces.items[piece->function];
}

static inline Piece *code_next_part(const Code *code, const Piece *part)
{
    return part->next_part == NO_ID ? NULL : &code->pieces.items[part->next_part];
}

static inline bool piece_is_function(const Piece *piece)
{
    return piece->symbol && !piece->is_cold;
}

/* A function keeps the gravest of its verdicts. */
static inline void code_judge(const Code *code, const Piece *piece, enum plan_verdict verdict)
{
    Piece *function = code_function_of(code, piece);
    function->verdict = MAX(function->verdict, verdict);
}

static inline uint32_t instruction_end(const Instruction *instruction)
{
    return instruction->address + instruction->length;
}

static inline bool instruction_is_call(const Instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
}

static inline bool instruction_is_direct_jump(const Instruction *instruction)
{
    return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_JUMP_IF;
}

static inline bool instruction_is_reached_from_afar(const Instruction *instruction)
{
    return instruction->marks & (INSN_BRANCHED_TO | INSN_PINNED);
}

static inline const uint8_t *instruction_bytes(const Piece *piece, const Instruction *instruction)
{
    return piece->bytes + (instruction->address - piece->address);
}

#endif
