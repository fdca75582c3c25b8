/* A constructor or destructor of a class with a virtual base is several functions of one name, and
 * one may only wrap another. As one row they would count each call twice. Private to
 * engine/symbols. */
#ifndef ENGINE_SYMBOLS_WRAPPERS_H
#define ENGINE_SYMBOLS_WRAPPERS_H

#include "engine/base/id_map.h"
#include "engine/symbols/imports.h"

/* All zeros, but for the first two, until it is first asked. */
typedef struct {
    const ElfFile *file;
    const SymbolTable *functions;
    IdMap by_name; /* a hash of each mangled name -> its index */
    SlotList slots;
} WrapperFinder;

/* Whether the function enters another variant of itself. */
bool wrapper_finder_test(WrapperFinder *finder, const FunctionSymbol *function);
void wrapper_finder_free(WrapperFinder *finder);

#endif
