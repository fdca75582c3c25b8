/* Which function of another library a call leads to. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_IMPORTS_H
#define ENGINE_SYMBOLS_IMPORTS_H

#include "engine/base/id_map.h"
#include "engine/symbols/symbol_table.h"

/* All zeros is a new one. */
typedef struct {
    IdMap symbol_of_slot;
    bool is_loaded;
} Imports;

/* The symbol of the call that returns to this address, or NULL. */
const char *imports_callee(Imports *imports, const ElfFile *file, uint64_t return_address);

/* Where the PLT entry at `address` keeps its target, or 0 if there is no such entry. */
uint64_t import_slot_of_stub(const ElfFile *file, uint64_t address);

typedef struct {
    uint64_t address;
    const char *symbol; /* that the loader looks up, or "" */
    uint64_t target; /* without a symbol: the address, or that of the function that chooses one */
} Slot;

typedef ARRAY(Slot) SlotList;

void slots_read(const ElfFile *file, SlotList *slots);
/* The indirect function, such as one with target_clones, that the stub at `address` stands for.
 * Its address is that of its resolver. False if there is none. */
bool stub_indirect_function(const ElfFile *file, const SymbolSection *symbols, uint64_t address,
                            FunctionSymbol *function);

#endif
