/* Regular expressions that users type, through PCRE2. One Regex serves one thread at a time. */
#ifndef ENGINE_BASE_REGEX_H
#define ENGINE_BASE_REGEX_H

#include "engine/base/error.h"

typedef struct Regex Regex;

typedef enum {
    REGEX_EXACT_CASE,
    REGEX_SMART_CASE, /* case is ignored unless the pattern has a capital */
} RegexCase;

Regex *regex_compile(const char *pattern, RegexCase letter_case, Error *error);
/* Searches anywhere in `subject`. A NULL regex matches everything. */
bool regex_matches(Regex *regex, const char *subject);
const char *regex_pattern(const Regex *regex);
void regex_free(Regex *regex);

#endif
