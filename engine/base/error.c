#include "engine/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    if (!error)
        return false;
    /* Formatted aside, because an argument may be the previous message. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, sizeof message);
    error->kind = kind;
    error->hint[0] = '\0';
    return false;
}

bool error_from_errno(Error *error, const char *format, ...)
{
    int code = errno;
    char subject[768];
    char reason[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    return error_set(error, code == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "%s: %s", subject,
                     strerror_r(code, reason, sizeof reason));
}

bool error_hint(Error *error, const char *format, ...)
{
    if (!error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    return false;
}

ErrorLine error_line(const Error *error)
{
    ErrorLine line;
    snprintf(line.text, sizeof line.text, "%s%s%s", error->message, *error->hint ? "; " : "",
             error->hint);
    return line;
}
