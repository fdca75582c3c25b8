/* What all readers of DWARF ask of its entries. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_DEBUG_ENTRIES_H
#define ENGINE_SYMBOLS_DEBUG_ENTRIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Start as `UnitWalk walk = {dwarf};`, where `dwarf` may be NULL. */
typedef struct {
    Dwarf *dwarf;
    Dwarf_CU *unit;
    Dwarf_Die root;     /* it has the unit's addresses */
    Dwarf_Die contents; /* the same, or for split debug info the root in the other file */
} UnitWalk;

bool unit_walk_next(UnitWalk *walk);
/* Where the compiler ran, and its name and flags. Each is "" if the unit does not say. */
const char *unit_folder(Dwarf_Die *unit);
const char *unit_producer(Dwarf_Die *unit);

/* Each looks through abstract origins and specifications. */
bool die_flag(Dwarf_Die *die, unsigned name);
Dwarf_Word die_number(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise);
bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target);
/* These three give NULL if there is none. */
const char *die_text(Dwarf_Die *die, unsigned name);
/* As it is linked, or else as it is written. */
const char *die_symbol(Dwarf_Die *die);
/* The path may be relative to the folder of `unit`, which is filled in. */
const char *die_file(Dwarf_Die *die, unsigned name, Dwarf_Die *unit);

#endif
