#include "engine/base/text_file.h"

#include "engine/base/files.h"
#include "engine/base/utf8.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

TextLine text_lines(const char *text)
{
    return (TextLine){.next = text + (string_starts_with(text, BYTE_ORDER_MARK) ? 3 : 0)};
}

bool text_next_line(TextLine *line)
{
    if (!*line->next)
        return false;
    line->start = line->next;
    line->length = strcspn(line->start, "\r\n");
    const char *end = line->start + line->length;
    size_t returns = strspn(end, "\r");
    line->next = end[returns] == '\n' ? end + returns + 1 : end + (*end != '\0');
    line->number++;
    return true;
}

bool error_at_line(Error *error, const char *path, uint32_t line)
{
    if (!error)
        return false;
    Error cause = *error;
    error_set(error, ERROR_BAD_INPUT, "%s:%u: %s", path, line, cause.message);
    return error_hint(error, "%s", cause.hint);
}

/* The first byte that is NUL or not UTF-8; that is the text's end if all is well. */
static const char *first_fault(const Text *text)
{
    const char *at = text_string(text), *end = at + text->length;
    for (uint32_t character; *at;) {
        size_t size = utf8_decode(at, (size_t)(end - at), &character);
        if (size == 1 && character == UTF8_REPLACEMENT)
            break;
        at += size;
    }
    return at;
}

bool text_file_read(const char *path, size_t limit, Text *text, Error *error)
{
    if (!file_read(path, limit, text, error))
        return false;
    const char *start = text_string(text), *fault = first_fault(text);
    if (fault == start + text->length)
        return true;
    if (strlen(start) < text->length)
        error_set(error, ERROR_BAD_INPUT, "this is UTF-16 or not text");
    else
        error_set(error, ERROR_BAD_INPUT, "the byte 0x%02x is not UTF-8", (unsigned char)*fault);
    error_hint(error, "save the file as UTF-8");
    uint32_t number = 1;
    for (TextLine line = text_lines(start); text_next_line(&line);)
        number += line.start + line.length < fault;
    return error_at_line(error, path, number);
}

/* The room is taken first, so that a full disk leaves the old text whole. */
static bool overwrite(const char *path, const Text *text, Error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    off_t old_size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END), size = (off_t)text->length;
    bool ok = old_size >= 0;
    if (ok && size > old_size)
        ok = write(fd, text->data + old_size, (size_t)(size - old_size)) == size - old_size;
    ok = ok && pwrite(fd, text_string(text), text->length, 0) == size;
    if ((old_size >= 0 && ftruncate(fd, ok ? size : old_size) != 0) || !ok)
        ok = error_from_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool text_file_save(const char *path, const Text *text, Error *error)
{
    struct stat status;
    /* Replacing is atomic, but the new file would lack other names, and could have other owners. */
    bool can_replace = stat(path, &status) == 0 && status.st_nlink == 1 &&
                       status.st_uid == geteuid() && status.st_gid == getegid() &&
                       access(path, W_OK) == 0;
    return can_replace ? file_write(path, text_string(text), text->length, error)
                       : overwrite(path, text, error);
}
