/* The x86-64 assembly that GCC and Clang write, in AT&T syntax, cut into lines and operands. */
#ifndef ENGINE_COMPILE_ASSEMBLER_ASSEMBLY_H
#define ENGINE_COMPILE_ASSEMBLER_ASSEMBLY_H

#include "engine/base/id_map.h"
#include "engine/base/text.h"

typedef enum {
    LINE_EMPTY,
    LINE_LABEL,
    LINE_DIRECTIVE,
    LINE_INSTRUCTION,
} AssemblyLineKind;

typedef struct {
    AssemblyLineKind kind;
    const char *word;          /* the label, the directive or the mnemonic */
    const char *source, *last; /* the operands before the last one, and that one; "" if none */
    size_t start, end;         /* in the text, with its line end */
    bool is_inline;            /* from an asm statement */
} AssemblyLine;

typedef struct {
    ARRAY(AssemblyLine) lines;
    IdMap labels;
    char *words;
} Assembly;

/* Registers have their DWARF numbers. */
enum {
    REGISTER_NONE = -1,
    REGISTER_RAX = 0,
    REGISTER_RDX = 1,
    REGISTER_RBP = 6,
    REGISTER_RSP = 7,
    REGISTER_XMM0 = 17,
    REGISTER_XMM1 = 18,
    REGISTER_COUNT = 33,
    REGISTERS_KEPT_BY_CALLS = 1 << 3 | 1 << REGISTER_RBP | 0xF << 12,
};

void assembly_read(Assembly *assembly, const char *text);
void assembly_free(Assembly *assembly);
/* The index of a label's line, or NO_ID. */
uint32_t assembly_find_label(const Assembly *assembly, const char *label);

/* The register that an operand names, at 64 or 32 bits or as a vector; else REGISTER_NONE. */
int register_named(const char *operand);
/* "%rbx" and so on, for the general registers. */
const char *register_name(int number);

#endif
