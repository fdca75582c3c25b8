/* Draws whole stacks, one after another, as the calls of a thread: a frame that two neighbours
 * share stays open. */
#ifndef ENGINE_IMPORT_PAINTER_H
#define ENGINE_IMPORT_PAINTER_H

#include "engine/import/importer.h"

/* What a sample is drawn as where the input does not tell. */
#define NOMINAL_SAMPLE_NS UINT64_C(1000000)

/* Functions, outermost first. */
typedef ARRAY(uint32_t) ImportedStack;

/* Start as `Painter painter = {importer, track};`. */
typedef struct {
    Importer *importer;
    WriterThread *track;
    uint64_t now; /* may be moved on while nothing is open */
    ImportedStack open;
} Painter;

size_t stacks_shared_depth(const ImportedStack *a, const ImportedStack *b);

/* Gives the innermost frame `ns` of self time, and the samples. */
void painter_draw(Painter *painter, const ImportedStack *stack, uint64_t ns, uint64_t samples);
/* Ends all that is open, and frees what the painter holds. It can then draw again. */
void painter_lift(Painter *painter);

#endif
