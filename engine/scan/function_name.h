/* One function has several spellings: its symbol, its demangled name, and what people type. */
#ifndef ENGINE_SCAN_FUNCTION_NAME_H
#define ENGINE_SCAN_FUNCTION_NAME_H

#include <stdbool.h>

/* The caller frees the result of each of these two. */

/* Demangled, and without the suffix of a compiler's clone (".part.0", " [clone .cold]"). */
char *function_full_name(const char *symbol_or_name);
/* "int ns::Queue<int>::pop(bool) const" gives "ns::Queue::pop". A lambda or a local class gives
 * the function around it. */
char *function_plain_name(const char *full_name);

/* "pop" and "Queue::pop" both name "ns::Queue::pop". */
bool plain_name_ends_with(const char *plain_name, const char *tail);
/* What follows the last "::". */
const char *plain_name_last_part(const char *plain_name);

#endif
