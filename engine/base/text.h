/* Strings: a builder, an owning list, and small helpers. Every `char *` returned is the caller's.
 */
#ifndef ENGINE_BASE_TEXT_H
#define ENGINE_BASE_TEXT_H

#include "engine/base/array.h"
#include "engine/base/error.h"

#include <stdarg.h>

/* All zeros is empty. `data` ends in NUL once anything was added. */
typedef struct {
    char *data;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const void *bytes, size_t length);
void text_add_char(Text *text, char c);
void text_addf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vaddf(Text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* As one word of a POSIX shell, quoted only if it must be. */
void text_add_shell_word(Text *text, const char *word);
void text_truncate(Text *text, size_t length);
/* Never NULL. */
const char *text_string(const Text *text);
/* Hands the string over, and leaves `text` empty. */
char *text_take(Text *text);
void text_free(Text *text);

/* Owns its strings. `items` ends in NULL once anything was added, so it serves as an argv. */
typedef ARRAY(char *) StringList;

void string_list_add(StringList *list, const char *string);
void string_list_add_all(StringList *list, const StringList *others);
StringList string_list_copy(const StringList *list);
void string_list_addf(StringList *list, const char *format, ...) PRINTF_LIKE(2);
/* Takes ownership of `string`. */
void string_list_take(StringList *list, char *string);
bool string_list_has(const StringList *list, const char *string);
void string_list_add_once(StringList *list, const char *string);
void string_list_sort(StringList *list);
/* Adds the non-empty parts of `string` between any of the `separators`. */
void string_list_split(StringList *list, const char *string, const char *separators);
char *string_list_join(const StringList *list, const char *separator);
void string_list_free(StringList *list);

/* NULL gives NULL. */
char *string_copy(const char *string);
char *string_copy_bytes(const char *bytes, size_t length);
char *string_format(const char *format, ...) PRINTF_LIKE(1);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
/* NULL equals only NULL. */
bool string_equal(const char *a, const char *b);
/* Its time does not tell how much of a guess was right. */
bool secret_matches(const char *secret, const char *guess, size_t guess_size);

#endif
