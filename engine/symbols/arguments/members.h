/* Names the part of a variable that lies at an address, such as a lock inside a struct. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_MEMBERS_H
#define ENGINE_SYMBOLS_ARGUMENTS_MEMBERS_H

#include "engine/base/id_map.h"
#include "engine/base/text.h"

#include <elfutils/libdw.h>

/* The type of each variable that has a fixed address. All zeros has not been filled. */
typedef struct {
    bool is_filled;
    IdMap by_address;
    ARRAY(Dwarf_Die) types;
} Variables;

/* Adds such as "[3].lock" for the byte at `offset` in the variable at `start`. It does not look
 * into the types of the C and C++ libraries. Returns the offset that is left within that part. */
uint64_t variables_name_member(Variables *variables, Dwarf *dwarf, uint64_t start, uint64_t offset,
                               Text *path);
void variables_free(Variables *variables);

#endif
