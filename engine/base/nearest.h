/* "Did you mean": offer every known word, then read the best. */
#ifndef ENGINE_BASE_NEAREST_H
#define ENGINE_BASE_NEAREST_H

#include <stddef.h>

/* Start as `Nearest nearest = {.word = typed};`. `best` stays NULL if nothing is close. */
typedef struct {
    const char *word;
    const char *best;
    size_t distance;
} Nearest;

/* `candidate` must outlive the result. */
void nearest_offer(Nearest *nearest, const char *candidate);

#endif
