/* Where the calling conventions of x86-64 (System V) and AArch64 put parameters and results.
 * Private to this folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_CONVENTION_H
#define ENGINE_SYMBOLS_ARGUMENTS_CONVENTION_H

#include "engine/symbols/arguments/home.h"
#include "engine/symbols/arguments/types.h"

/* Start with the first two set. Give it the result first, if there is one, and then each parameter
 * in turn. After a type whose passing it cannot tell, all homes are unknown. */
typedef struct {
    const Machine *machine;
    Types *types;
    size_t generals, vectors, stack_size;
    bool is_lost;
} Convention;

/* At the return. */
Home convention_result(Convention *convention, Dwarf_Die *type);
/* At the function's first instruction. */
Home convention_parameter(Convention *convention, Dwarf_Die *type);

#endif
