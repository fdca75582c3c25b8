/* Whether the terminal's own background is light. */
#ifndef TUI_TERM_BACKDROP_H
#define TUI_TERM_BACKDROP_H

#include <stdbool.h>

/* As far as $COLORFGBG tells, which some terminals set. */
bool backdrop_seems_light(void);
/* What asks a terminal of that type; "" where it would be printed instead. */
const char *backdrop_question(const char *terminal_type);
/* Reads an answer such as "rgb:ffff/ffff/dddd". False if it is no colour. */
bool backdrop_parse(const char *answer, bool *is_light);

#endif
