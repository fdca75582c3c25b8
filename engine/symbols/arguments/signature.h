/* A function as the debug info describes it, and where its parameters come in. Private to this
 * folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_SIGNATURE_H
#define ENGINE_SYMBOLS_ARGUMENTS_SIGNATURE_H

#include "engine/symbols/arguments/locations.h"
#include "engine/symbols/binary.h"
#include "engine/symbols/elf_file.h"

typedef struct {
    const ElfFile *file;
    ElfFile *split_file;
    const Machine *machine;
    Dwarf_CFI *frames;
    Types types;
} DebugInfo;

/* False if there is none. The binary must be for a known machine. Close it either way. */
bool debug_info_open(DebugInfo *debug, Binary *binary);
void debug_info_close(DebugInfo *debug);

typedef struct {
    char *name;
    Dwarf_Die declared, type;
    Home home; /* at the entry; for the result, at the return */
    bool is_result;
} Parameter;

/* A body of the function: its own, or one that was inlined. */
typedef struct {
    Dwarf_Die die, host;
    bool is_from_clang;
} Body;

typedef ARRAY(Body) Bodies;

typedef struct {
    Body body;
    ARRAY(Parameter) parameters; /* the result is the last */
    bool may_have_lost_result;   /* the optimiser may have made it return nothing */
} Signature;

/* False if the debug info does not describe it. Free it either way. */
bool signature_read(Signature *signature, DebugInfo *debug, const BinaryFunction *function);
void signature_free(Signature *signature);

/* Outer ones come before those that they hold. */
Bodies signature_inlined_bodies(const Signature *signature, DebugInfo *debug);
/* Where the debug info puts a parameter during the call that returns to an address. */
Home parameter_home_in_call(const Parameter *parameter, const Body *body, const DebugInfo *debug,
                            uint64_t return_address);

#endif
