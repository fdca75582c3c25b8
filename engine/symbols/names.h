/* From the linker's name for a function to the one that people know. */
#ifndef ENGINE_SYMBOLS_NAMES_H
#define ENGINE_SYMBOLS_NAMES_H

#include <stddef.h>

/* Demangled, and without a symbol version or the suffixes of compiler-made clones (".isra.0",
 * ".cold"). The caller frees it. */
char *symbol_display_name(const char *symbol);
/* The same, but NULL unless it is a mangled name of C++ or Rust. */
char *symbol_demangled(const char *symbol);
/* The display name with a mark, for a constructor or destructor that only wraps another variant of
 * itself.
 */
char *symbol_wrapper_name(const char *symbol);
/* How much of a name comes before any such mark. */
size_t symbol_unmarked_length(const char *name);
/* In the symbol of a constructor or destructor, the digit that tells its variant; else NULL. */
char *symbol_variant_digit(char *symbol);

#endif
