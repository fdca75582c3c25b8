/* How a fallible function fails: it returns false (or NULL) and fills the caller's Error. */
#ifndef ENGINE_BASE_ERROR_H
#define ENGINE_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum {
    ERROR_NONE,
    ERROR_USAGE,       /* the request itself is wrong */
    ERROR_NOT_FOUND,   /* a file, program or name is missing */
    ERROR_BAD_INPUT,   /* it is there, but damaged or of the wrong kind */
    ERROR_UNSUPPORTED, /* this capture or machine cannot do it */
    ERROR_SYSTEM,      /* the operating system or another program failed */
    ERROR_CANCELLED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; /* the cause: lower case, no full stop */
    char hint[512];     /* the next step, or empty */
} Error;

/* All three return false, so that a caller can `return error_set(...)`. `error` may be NULL. */
bool error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
/* Appends ": " and the text of errno. */
bool error_from_errno(Error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2);

typedef struct {
    char text[sizeof(Error)];
} ErrorLine;

/* "cause; next step" */
ErrorLine error_line(const Error *error);

#endif
