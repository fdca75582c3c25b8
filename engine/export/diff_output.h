/* A comparison as text, Markdown or JSON. `top` bounds the rows that pass the gate; 0 is all. */
#ifndef ENGINE_EXPORT_DIFF_OUTPUT_H
#define ENGINE_EXPORT_DIFF_OUTPUT_H

#include "engine/query/diff/diff.h"

#include <stdio.h>

void diff_write_text(const Diff *diff, size_t top, FILE *out);
void diff_write_markdown(const Diff *diff, size_t top, FILE *out);
void diff_write_json(const Diff *diff, size_t top, FILE *out);
/* A differential flame graph. Writes nothing, and fails, if a report has no call paths. */
bool diff_write_svg(const Diff *diff, FILE *out, Error *error);

#endif
