/* In C, GCC places a function in the system header that declares it, even where the program
 * defines it. Only the line table knows better. */
#ifndef ENGINE_SYMBOLS_MISPLACED_H
#define ENGINE_SYMBOLS_MISPLACED_H

#include <elfutils/libdw.h>

/* The row at which the body of such a function begins. NULL for any other. `declared` is the file
 * that the debug info gives it, or NULL. */
Dwarf_Line *misplaced_function_start(Dwarf_Die *function, const char *declared);
/* The index of the first row at or after `address`. */
size_t line_table_seek(Dwarf_Lines *table, size_t count, Dwarf_Addr address);

#endif
