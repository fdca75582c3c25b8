/* From the linker's name for a function to the one that people know. */
#ifndef ENGINE_SYMBOLS_NAMES_H
#define ENGINE_SYMBOLS_NAMES_H

/* Demangled, and without a symbol version or the suffixes of compiler-made clones (".isra.0",
 * ".cold"). The caller frees it. */
char *symbol_display_name(const char *symbol);

#endif
