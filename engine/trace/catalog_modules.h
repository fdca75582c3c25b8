/* Finds the binary behind each module of a trace. Private to engine/trace. */
#ifndef ENGINE_TRACE_CATALOG_MODULES_H
#define ENGINE_TRACE_CATALOG_MODULES_H

#include "engine/trace/catalog.h"
#include "engine/trace/stored_names.h"

typedef struct {
    char *recorded_path;  /* NULL if the trace names no binary */
    char *build_id;       /* hex, or "" */
    char *path;           /* of the binary that was found, else as recorded */
    Binary *binary;       /* NULL if none fits */
    char *problem;        /* why none does */
    StoredModule *stored; /* or NULL */
    StoredNames *keeper;  /* that takes what the binary answers, or NULL */
    bool is_in_system_folder;
    bool is_traced; /* the main program, or a library with traced functions */
    bool sought_rules, has_rules;
    StringList rules; /* of the config that it was built with */
} Module;

typedef struct {
    char *exe, *sysroot, *addr2line;
    ARRAY(Module) modules;
    StoredNames names;
    bool exe_was_used, keeps_answers;
} ModuleSet;

ModuleSet *catalog_modules(Catalog *catalog);

void module_set_init(ModuleSet *set, const SymbolOptions *options);
void module_set_free(ModuleSet *set);
/* As catalog_add_module. The same binary gets the same id again. */
bool module_set_add(ModuleSet *set, const ModuleIdentity *identity, ModuleId *id, Error *error);
/* NULL for NO_ID. */
Module *module_set_get(const ModuleSet *set, ModuleId id);

#endif
