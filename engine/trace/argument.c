#include "engine/trace/argument.h"

#include "engine/base/utf8.h"
#include "runtime/format/arguments.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    WIDEST_NUMBER = 16,
    X87_BYTES = 10,
    LONG_EXPONENT_BIAS = 16383,
    LONG_EXPONENT_MOST = 0x7FFF
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Payload;

static uint64_t word_at(Payload payload, size_t start, size_t size)
{
    uint64_t word = 0;
    for (size_t i = MIN(start + size, payload.size); i-- > start;)
        word = word << 8 | payload.bytes[i];
    return word;
}

/* By long division, since it may have 128 bits. */
static void decode_integer(Payload payload, bool is_signed, Argument *argument)
{
    bool is_negative = is_signed && payload.bytes[payload.size - 1] >> 7;
    uint8_t magnitude[WIDEST_NUMBER];
    for (size_t i = 0, carry = is_negative; i < payload.size; i++, carry >>= 8) {
        carry += (uint8_t)(is_negative ? ~payload.bytes[i] : payload.bytes[i]);
        magnitude[i] = (uint8_t)carry;
    }
    char digits[48] = "", *first = digits + sizeof digits - 1;
    for (bool has_more = true; has_more;) {
        unsigned rest = 0;
        has_more = false;
        for (size_t i = payload.size; i-- > 0; rest %= 10) {
            rest = rest << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(rest / 10);
            has_more |= magnitude[i] != 0;
        }
        *--first = (char)('0' + rest);
    }
    argument->text = string_format("%s%s", is_negative ? "-" : "", first);
    argument->number = strtold(argument->text, NULL);
}

/* Both end in a sign and the same exponent. Only the x87 stores the leading one. */
static long double long_float(Payload payload)
{
    uint64_t top = word_at(payload, payload.size - 2, 2), exponent = top & LONG_EXPONENT_MOST;
    long double significand = payload.size == X87_BYTES
                                  ? ldexpl(word_at(payload, 0, 8), -63)
                                  : (exponent != 0) + ldexpl(word_at(payload, 6, 8), -64);
    long double value =
        exponent != LONG_EXPONENT_MOST
            ? ldexpl(significand, (int)MAX(exponent, (uint64_t)1) - LONG_EXPONENT_BIAS)
        : significand == 1 ? INFINITY
                           : NAN;
    return top > LONG_EXPONENT_MOST ? -value : value;
}

static bool reads_back(const char *text, long double value, size_t size)
{
    return (size == 4   ? strtof(text, NULL)
            : size == 8 ? strtod(text, NULL)
                        : strtold(text, NULL)) == value;
}

/* With few digits, where those say exactly which float it is. Its number is what they say. */
static bool decode_float(Payload payload, Argument *argument)
{
    uint64_t wide_bits = word_at(payload, 0, 8);
    uint32_t narrow_bits = (uint32_t)wide_bits;
    float narrow;
    double wide;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &wide_bits, sizeof wide);
    if (payload.size != 4 && payload.size != 8 && payload.size != X87_BYTES &&
        payload.size != WIDEST_NUMBER)
        return false;
    long double value = payload.size == 4 ? narrow : payload.size == 8 ? wide : long_float(payload);
    char text[64];
    for (int digits = payload.size == 4 ? FLT_DIG : DBL_DIG; digits <= LDBL_DIG + 3; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, value);
        if (reads_back(text, value, payload.size))
            break;
    }
    argument->kind = isfinite(value) ? ARGUMENT_NUMBER : ARGUMENT_WORD;
    argument->text = string_copy(isnan(value) ? "nan" : text);
    argument->number = strtold(text, NULL);
    return true;
}

/* A zero inside a std::string becomes the symbol for one. */
static char *text_of(Payload payload, bool is_cut)
{
    Text text = {0};
    for (size_t i = 0; i < payload.size; i++)
        text_add(&text, payload.bytes[i] ? (char[]){(char)payload.bytes[i], 0} : "␀");
    text_add(&text, is_cut ? "…" : "");
    return text_take(&text);
}

static char *printable(const char *bytes, size_t length)
{
    Text text = {0};
    text_add_printable(&text, bytes, length);
    return text_take(&text);
}

static char *reason_for(unsigned kind, uint64_t pointer)
{
    if (kind == TRACE_VALUE_UNREADABLE)
        return pointer ? string_format("<unreadable at 0x%" PRIx64 ">", pointer)
                       : string_copy("<behind a null pointer>");
    if (kind == TRACE_VALUE_FORBIDDEN)
        return string_copy("<unreadable in this sandbox>");
    if (kind == TRACE_VALUE_REMOVED)
        return string_copy("<optimised out>");
    return kind == TRACE_VALUE_UNKNOWN ? string_copy("<not available>") : NULL;
}

static bool decode_value(unsigned kind, Payload payload, Argument *argument)
{
    uint64_t word = word_at(payload, 0, 8);
    switch (kind) {
    case TRACE_VALUE_SIGNED:
    case TRACE_VALUE_UNSIGNED:
        if (payload.size && payload.size <= WIDEST_NUMBER)
            decode_integer(payload, kind == TRACE_VALUE_SIGNED, argument);
        break;
    case TRACE_VALUE_FLOAT:
        return decode_float(payload, argument);
    case TRACE_VALUE_BOOL:
        *argument =
            (Argument){NULL, ARGUMENT_BOOL, string_copy(word & 1 ? "true" : "false"), word & 1};
        break;
    case TRACE_VALUE_POINTER:
        *argument =
            (Argument){NULL, ARGUMENT_POINTER,
                       word ? string_format("0x%" PRIx64, word) : string_copy("NULL"), word};
        break;
    case TRACE_VALUE_ENUM:
        *argument =
            (Argument){NULL, ARGUMENT_WORD, printable((const char *)payload.bytes, payload.size)};
        break;
    case TRACE_VALUE_TEXT:
    case TRACE_VALUE_CUT_TEXT:
        *argument = (Argument){NULL, ARGUMENT_TEXT, text_of(payload, kind == TRACE_VALUE_CUT_TEXT)};
        break;
    default:
        *argument = (Argument){NULL, ARGUMENT_MISSING, reason_for(kind, word)};
    }
    return argument->text != NULL;
}

bool argument_decode(const char *bytes, size_t length, Argument *argument)
{
    const char *name_end = length > 1 ? memchr(bytes + 1, '\0', length - 1) : NULL;
    *argument = (Argument){0};
    if (!name_end || !decode_value((uint8_t)*bytes,
                                   (Payload){(const uint8_t *)name_end + 1,
                                             (size_t)(bytes + length - name_end - 1)},
                                   argument))
        return false;
    argument->name = printable(bytes + 1, (size_t)(name_end - bytes - 1));
    return true;
}

void argument_free(Argument *argument)
{
    free(argument->name);
    free(argument->text);
}

bool argument_has_number(const Argument *argument)
{
    return argument->kind <= ARGUMENT_POINTER;
}

bool argument_is_result(const Argument *argument)
{
    const char *name = argument->name + strspn(argument->name, "*");
    return string_starts_with(name, TRACE_RESULT_NAME) &&
           strchr(".-[", name[strlen(TRACE_RESULT_NAME)]);
}

void argument_show(const Argument *argument, Text *text)
{
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    if (argument->kind != ARGUMENT_TEXT) {
        text_add(text, argument->text);
        return;
    }
    text_add_char(text, '"');
    for (const char *at = argument->text; *at;) {
        size_t plain = strcspn(at, special);
        text_add_printable(text, at, plain);
        at += plain;
        if (*at)
            text_addf(text, "\\%c", letters[strchr(special, *at++) - special]);
    }
    text_add_char(text, '"');
}
