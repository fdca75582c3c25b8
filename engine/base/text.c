#include "engine/base/text.h"

#include <stdio.h>

static char *make_room(Text *text, size_t extra)
{
    text->data = array_reserve(text->data, &text->capacity, text->length + extra + 1, 1);
    return text->data + text->length;
}

void text_add_bytes(Text *text, const void *bytes, size_t length)
{
    char *end = make_room(text, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(Text *text, char c)
{
    text_add_bytes(text, &c, 1);
}

void text_vaddf(Text *text, const char *format, va_list arguments)
{
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    if (length < 0)
        memory_exhausted();
    text_add_bytes(text, formatted, (size_t)length);
    free(formatted);
}

void text_addf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(text, format, arguments);
    va_end(arguments);
}

void text_add_shell_word(Text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (word[0] && !word[strspn(word, plain)]) {
        text_add(text, word);
        return;
    }
    text_add_char(text, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_add_char(text, *word);
    }
    text_add_char(text, '\'');
}

void text_truncate(Text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->data[length] = '\0';
    }
}

const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

char *text_take(Text *text)
{
    char *string = text->data ? text->data : string_copy("");
    *text = (Text){0};
    return string;
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

void string_list_take(StringList *list, char *string)
{
    ARRAY_RESERVE(list, list->count + 2);
    list->items[list->count++] = string;
    list->items[list->count] = NULL;
}

void string_list_add(StringList *list, const char *string)
{
    string_list_take(list, string_copy(string));
}

void string_list_add_all(StringList *list, const StringList *others)
{
    ARRAY_EACH(string, others)
        string_list_add(list, *string);
}

StringList string_list_copy(const StringList *list)
{
    StringList copy = {0};
    string_list_add_all(&copy, list);
    return copy;
}

void string_list_addf(StringList *list, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    string_list_take(list, text_take(&text));
}

bool string_list_has(const StringList *list, const char *string)
{
    ARRAY_EACH(item, list)
        if (strcmp(*item, string) == 0)
            return true;
    return false;
}

void string_list_add_once(StringList *list, const char *string)
{
    if (!string_list_has(list, string))
        string_list_add(list, string);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void string_list_sort(StringList *list)
{
    ARRAY_SORT(list, compare_strings);
}

void string_list_split(StringList *list, const char *string, const char *separators)
{
    for (string += strspn(string, separators); *string; string += strspn(string, separators)) {
        size_t length = strcspn(string, separators);
        string_list_take(list, string_copy_bytes(string, length));
        string += length;
    }
}

char *string_list_join(const StringList *list, const char *separator)
{
    Text text = {0};
    for (size_t i = 0; i < list->count; i++) {
        text_add(&text, i ? separator : "");
        text_add(&text, list->items[i]);
    }
    return text_take(&text);
}

void string_list_free(StringList *list)
{
    ARRAY_EACH(item, list)
        free(*item);
    ARRAY_FREE(list);
}

char *string_copy(const char *string)
{
    return string ? memory_copy(string, strlen(string) + 1) : NULL;
}

char *string_copy_bytes(const char *bytes, size_t length)
{
    char *copy = memory_alloc(1, length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *string_format(const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    return text_take(&text);
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool string_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool secret_matches(const char *secret, const char *guess, size_t guess_size)
{
    size_t size = strlen(secret);
    volatile unsigned difference = size != guess_size;
    for (size_t i = 0; i < guess_size && size; i++)
        difference |= (unsigned char)(secret[i % size] ^ guess[i]);
    return difference == 0;
}
