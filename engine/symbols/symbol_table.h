/* The symbols of an ELF file, and its functions sorted by address. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_SYMBOL_TABLE_H
#define ENGINE_SYMBOLS_SYMBOL_TABLE_H

#include "engine/symbols/elf_file.h"

typedef struct {
    const ElfFile *file;
    Elf_Data *data;
    size_t names_section, count;
} SymbolSection;

/* `type` is SHT_SYMTAB or SHT_DYNSYM. The count is 0 if the file, which may be NULL, has none. */
SymbolSection symbol_section_of(const ElfFile *file, uint32_t type);
/* The name, or "" for a damaged entry. */
const char *symbol_section_get(const SymbolSection *section, size_t index, GElf_Sym *symbol);
/* Whether `name`, without any version after it, is `wanted`. */
bool symbol_is_named(const char *name, const char *wanted);

typedef struct {
    uint64_t address;
    const char *name;
    uint32_t size;
    uint32_t obscurity; /* among the names of one address, the lowest is kept */
} FunctionSymbol;

typedef ARRAY(FunctionSymbol) SymbolTable;

/* `others` takes the names that are not kept, sorted too. */
void symbol_table_load(SymbolTable *table, SymbolTable *others, const SymbolSection *section);
/* The function that covers the address, or NULL. */
const FunctionSymbol *symbol_table_find(const SymbolTable *table, uint64_t address);

#endif
