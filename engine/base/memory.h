/* Allocation that never returns NULL. Sizes that come from input are bounded where the input is
 * read, so running out is a fault of the machine, which only the front end can report. */
#ifndef ENGINE_BASE_MEMORY_H
#define ENGINE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
/* The result of a three-way comparison, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Zeroed. Release all of these with free(). */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *block, size_t size) __attribute__((returns_nonnull));
#define NEW(type) ((type *)memory_alloc(1, sizeof(type)))

/* Aborts, unless the program defines its own. */
_Noreturn void memory_exhausted(void);

#endif
