/* Building, parsing and matching text without stdio, which is not safe in a signal handler. */
#ifndef CALLSIGHT_OS_TEXT_H
#define CALLSIGHT_OS_TEXT_H

#include "system.h"

/* Always terminated; what does not fit is left out. */
struct text {
    char *next, *last;
};

INTERNAL struct text text_in(char *buffer, size_t size)
{
    struct text text;
    text.next = buffer;
    text.last = buffer + size - 1;
    *buffer = '\0';
    return text;
}

INTERNAL void text_add(struct text *text, const char *string)
{
    while (*string && text->next < text->last)
        *text->next++ = *string++;
    *text->next = '\0';
}

INTERNAL void text_add_number(struct text *text, uint64_t number)
{
    char digits[21];
    char *first = digits + sizeof digits - 1;
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    text_add(text, first);
}

INTERNAL char text_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

/* 16 if it is not a digit. */
INTERNAL unsigned text_digit(char letter)
{
    letter = text_lower(letter);
    if (letter >= '0' && letter <= '9')
        return (unsigned)(letter - '0');
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : 16;
}

/* Reads digits and moves past them. False if there are none, or too many. */
INTERNAL bool text_read_number(const char **cursor, unsigned base, uint64_t *number)
{
    const char *start = *cursor;
    bool fits = true;
    for (*number = 0; text_digit(**cursor) < base; ++*cursor) {
        unsigned digit = text_digit(**cursor);
        fits = fits && *number <= (UINT64_MAX - digit) / base;
        *number = *number * base + digit;
    }
    return fits && *cursor != start;
}

INTERNAL const char *text_skip_blanks(const char *string)
{
    while (*string == ' ' || *string == '\t' || *string == '\r' || *string == '\n')
        string++;
    return string;
}

/* Whether `string` is `word`, in any letter case and between any blanks. */
INTERNAL bool text_is(const char *string, const char *word)
{
    for (string = text_skip_blanks(string); *word; string++, word++)
        if (text_lower(*string) != *word)
            return false;
    return !*text_skip_blanks(string);
}

/* Matches one letter with the element at `pattern`. Returns the next element, or NULL. */
INTERNAL const char *glob_step(const char *pattern, const char *end, char letter)
{
    const char *item = pattern + 1;
    bool negated, found = false;
    if (*pattern != '[' || item == end)
        return *pattern == '?' || *pattern == letter ? item : NULL;
    negated = *item == '!' || *item == '^';
    for (item += negated; item < end; item++) {
        if (*item == ']' && item > pattern + 1 + negated)
            return found != negated ? item + 1 : NULL;
        if (item + 2 < end && item[1] == '-' && item[2] != ']') {
            found = found || (letter >= item[0] && letter <= item[2]);
            item += 2;
        } else {
            found = found || letter == *item;
        }
    }
    return letter == '[' ? pattern + 1 : NULL;
}

INTERNAL bool glob_matches(const char *pattern, const char *end, const char *name)
{
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        const char *next;
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (pattern < end && (next = glob_step(pattern, end, *name)) != NULL) {
            pattern = next;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

#endif
