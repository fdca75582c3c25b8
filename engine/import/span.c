#include "engine/import/span.h"

enum {
    MAX_HEX_DIGITS = 16,
    MAX_EXPONENT_DIGITS = 3
};

bool span_to_hex(Span span, uint64_t *value)
{
    if (span_is_empty(span) || span_length(span) > MAX_HEX_DIGITS)
        return false;
    uint64_t sum = 0;
    for (const char *at = span.at; at < span.end; at++) {
        if (!is_digit(*at) && (*at < 'a' || *at > 'f'))
            return false;
        sum = sum << 4 | (uint64_t)(is_digit(*at) ? *at - '0' : *at - 'a' + 10);
    }
    *value = sum;
    return true;
}

static Span take_digits(Span *rest)
{
    const char *start = rest->at;
    while (rest->at < rest->end && is_digit(*rest->at))
        rest->at++;
    return (Span){start, rest->at};
}

static bool take(Span *rest, char wanted)
{
    bool is_there = !span_is_empty(*rest) && *rest->at == wanted;
    rest->at += is_there;
    return is_there;
}

static bool take_exponent(Span *rest, int *shift)
{
    if (!take(rest, 'e') && !take(rest, 'E'))
        return true;
    bool is_negative = !take(rest, '+') && take(rest, '-');
    Span digits = take_digits(rest);
    if (span_is_empty(digits) || span_length(digits) > MAX_EXPONENT_DIGITS)
        return false;
    int exponent = 0;
    for (const char *at = digits.at; at < digits.end; at++)
        exponent = exponent * 10 + (*at - '0');
    *shift += is_negative ? -exponent : exponent;
    return true;
}

static unsigned digit_at(Span whole, Span fraction, size_t place)
{
    if (place < span_length(whole))
        return (unsigned)(whole.at[place] - '0');
    place -= span_length(whole);
    return place < span_length(fraction) ? (unsigned)(fraction.at[place] - '0') : 0;
}

bool span_to_scaled(Span span, int shift, uint64_t *value)
{
    Span whole = take_digits(&span), fraction = {span.at, span.at};
    if (take(&span, '.'))
        fraction = take_digits(&span);
    if (span_is_empty(whole) || !take_exponent(&span, &shift) || !span_is_empty(span))
        return false;
    int64_t places = (int64_t)span_length(whole) + shift;
    uint64_t sum = 0;
    for (int64_t place = 0; place < places; place++) {
        if (sum >= MAX_IMPORTED_NS / 10)
            return false;
        sum = sum * 10 + digit_at(whole, fraction, (size_t)place);
    }
    *value = sum + (places >= 0 && digit_at(whole, fraction, (size_t)places) >= 5);
    return true;
}
