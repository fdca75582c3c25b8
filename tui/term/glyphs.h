/* From the characters in cells to what a terminal can show. */
#ifndef TUI_TERM_GLYPHS_H
#define TUI_TERM_GLYPHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes the character set from the environment, and says whether it is UTF-8.
 * Call it before drawing and before starting threads. */
bool glyphs_use_locale(void);
/* UTF-8 whatever the environment says, for pictures and tests. */
void glyphs_use_utf8(void);

/* A stand-in of one column. */
char glyph_in_ascii(uint32_t character);
/* Writes up to 4 bytes and no NUL, and returns how many. */
size_t utf8_encode(uint32_t character, char *bytes);

#endif
