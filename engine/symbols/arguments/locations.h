/* Where the debug info says that a parameter is. Private to this folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_LOCATIONS_H
#define ENGINE_SYMBOLS_ARGUMENTS_LOCATIONS_H

#include "engine/symbols/arguments/home.h"
#include "engine/symbols/arguments/types.h"

typedef struct {
    const Machine *machine;
    Dwarf_CFI *frames;  /* may be NULL */
    Dwarf_Die function; /* that owns the machine frame */
    uint64_t address;
    bool is_entry; /* of the function. Otherwise the address lies in a call. */
    /* A location that is given for the whole function holds only once the prologue has put the
     * value there. Clang calls its hook before that, and optimised code may never do it. */
    bool trusts_fixed_locations;
} Moment;

/* A parameter that was never kept is SPOT_REMOVED. */
Home location_of(Dwarf_Die *parameter, const Moment *moment);

#endif
