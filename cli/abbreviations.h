/* Shortened long options, as the Python tool's argparse took them. */
#ifndef CLI_ABBREVIATIONS_H
#define CLI_ABBREVIATIONS_H

#include "engine/base/text.h"

/* Adds the options of that command that `prefix` may stand for. */
void abbreviation_candidates(const char *command, const char *prefix, StringList *names);
/* Whether `word` is `option` ("--help") or its start, with at least one letter. */
bool abbreviates(const char *word, const char *option);

#endif
