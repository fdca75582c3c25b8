/* A piece of the input, which need not end in NUL, and the small steps of parsing one. */
#ifndef ENGINE_IMPORT_SPAN_H
#define ENGINE_IMPORT_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* No time or weight is larger, so that the sum of two cannot overflow. */
#define MAX_IMPORTED_NS (UINT64_C(1) << 62)

typedef struct {
    const char *at, *end;
} Span;

static inline Span span_of(const char *string)
{
    return (Span){string, string + strlen(string)};
}

static inline size_t span_length(Span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool span_is_empty(Span span)
{
    return span.at == span.end;
}

static inline bool span_equal(Span a, Span b)
{
    return span_length(a) == span_length(b) &&
           (span_is_empty(a) || memcmp(a.at, b.at, span_length(a)) == 0);
}

static inline bool span_is(Span span, const char *string)
{
    return span_equal(span, span_of(string));
}

static inline bool span_starts_with(Span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

/* NULL if it is not there. */
static inline const char *span_find(Span span, const char *part)
{
    return span_is_empty(span) ? NULL : memmem(span.at, span_length(span), part, strlen(part));
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline Span span_trim(Span span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/* Each removes a word or a line from `rest`; it is empty if there is none. */
static inline Span span_take_word(Span *rest)
{
    *rest = span_trim(*rest);
    const char *start = rest->at;
    while (rest->at < rest->end && !is_blank(*rest->at))
        rest->at++;
    return (Span){start, rest->at};
}

static inline Span span_take_line(Span *rest)
{
    const char *newline = span_find(*rest, "\n");
    Span line = {rest->at, newline ? newline : rest->end};
    rest->at = newline ? newline + 1 : rest->end;
    return line;
}

static inline Span span_take_last_word(Span *rest)
{
    *rest = span_trim(*rest);
    const char *end = rest->end;
    while (rest->at < rest->end && !is_blank(rest->end[-1]))
        rest->end--;
    return (Span){rest->end, end};
}

/* Each accepts the whole span or nothing. */
bool span_to_hex(Span span, uint64_t *value);
/* A decimal number without a sign, times 10 to the `shift`: exact, then rounded. It may have an
 * exponent. Fails above MAX_IMPORTED_NS. */
bool span_to_scaled(Span span, int shift, uint64_t *value);

#endif
