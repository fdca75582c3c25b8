#include "engine/base/regex.h"

#include "engine/base/memory.h"
#include "engine/base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

/* Keeps a pattern such as (a+)+$ from freezing the browser. */
enum {
    MATCH_LIMIT = 100000
};

struct Regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    char *pattern;
};

Regex *regex_compile(const char *pattern, RegexCase letter_case, Error *error)
{
    uint32_t flags = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    if (letter_case == REGEX_SMART_CASE && !strpbrk(pattern, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        flags |= PCRE2_CASELESS;
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(problem, reason, sizeof reason);
        error_set(error, ERROR_USAGE, "bad pattern '%s' at column %zu: %s", pattern, offset + 1,
                  (const char *)reason);
        error_hint(error, "put a backslash before ( ) [ ] * + ? to match it as it is");
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* the interpreter serves where this fails */
    Regex *regex = NEW(Regex);
    *regex = (Regex){code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL),
                     string_copy(pattern)};
    if (!regex->match || !regex->context)
        memory_exhausted();
    pcre2_set_match_limit(regex->context, MATCH_LIMIT);
    return regex;
}

bool regex_matches(Regex *regex, const char *subject)
{
    return !regex || pcre2_match(regex->code, (PCRE2_SPTR)subject, strlen(subject), 0, 0,
                                 regex->match, regex->context) >= 0;
}

const char *regex_pattern(const Regex *regex)
{
    return regex->pattern;
}

void regex_free(Regex *regex)
{
    if (!regex)
        return;
    pcre2_match_context_free(regex->context);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex->pattern);
    free(regex);
}
