/* Names and messages come from other programs, so any bytes must be safe to show. */
#ifndef ENGINE_BASE_UTF8_H
#define ENGINE_BASE_UTF8_H

#include "engine/base/text.h"

#include <stdint.h>
#include <stdio.h>

#define UTF8_REPLACEMENT 0xfffdU

/* Decodes one character of `length` (at least 1) bytes and returns its size.
 * A byte that is not valid UTF-8 has size 1 and gives UTF8_REPLACEMENT. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *character);
/* C0 and C1 controls, DEL, and the characters that reorder or break a line. */
bool utf8_is_control(uint32_t character);
/* Valid UTF-8 on one line: controls and bad bytes become \xNN. */
void text_add_printable(Text *text, const char *bytes, size_t length);
void utf8_write_printable(FILE *out, const char *string);
/* Whether the byte can be part of a name in C or C++, which may be in any script. */
bool is_identifier_byte(char byte);

#endif
