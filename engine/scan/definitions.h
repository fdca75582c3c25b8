/* The built-in scanner: finds function definitions by their shape, with no types and no macros. */
#ifndef ENGINE_SCAN_DEFINITIONS_H
#define ENGINE_SCAN_DEFINITIONS_H

#include "engine/scan/tokens.h"

typedef struct {
    char *name; /* with its namespaces and classes */
    uint32_t line;
    bool is_static;
    const Token *first, *last; /* from its parameters to its closing brace */
    bool is_template;          /* or a member of one */
} Definition;

typedef ARRAY(Definition) DefinitionList;

/* Adds them in the order of the file. They point into `code`. */
void definitions_find(const TokenList *code, DefinitionList *definitions);
void definitions_free(DefinitionList *definitions);

#endif
