/* Finds calls of the hooks in machine code. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_HOOKS_H
#define ENGINE_SYMBOLS_HOOKS_H

#include "engine/symbols/symbol_table.h"

/* A hook's own address, or that of a table slot which the loader fills with it. */
typedef struct {
    uint64_t address;
    unsigned kind; /* HookCalls */
} HookTarget;

typedef struct {
    const ElfFile *file;
    ARRAY(HookTarget) targets;
    unsigned defined, imported; /* HookCalls bits */
    unsigned untraceable;       /* hooks whose callers cannot be told from the code */
} HookFinder;

/* `symbols` is the fullest table that there is for `file`. */
void hook_finder_init(HookFinder *finder, const ElfFile *file, const SymbolSection *symbols);
void hook_finder_free(HookFinder *finder);
/* The HookCalls made by that stretch of code. */
unsigned hook_finder_scan(const HookFinder *finder, uint64_t address, uint64_t size);

#endif
