/* The files that users write by hand: the config, themes, keymaps and token files. They are UTF-8,
 * and may have a byte order mark and any line ends. */
#ifndef ENGINE_BASE_TEXT_FILE_H
#define ENGINE_BASE_TEXT_FILE_H

#include "engine/base/text.h"

#include <stdint.h>

/* Fills an empty `text` with the file as it was saved, so that an edit can keep its form. Refuses
 * anything but UTF-8, and names the line. Free the text either way. */
bool text_file_read(const char *path, size_t limit, Text *text, Error *error);
/* Saves as an editor does: links, owner and mode stay, and a read-only file is refused. */
bool text_file_save(const char *path, const Text *text, Error *error);

/*     for (TextLine line = text_lines(text); text_next_line(&line);) */
typedef struct {
    const char *start, *next;
    size_t length;   /* without the line end */
    uint32_t number; /* from 1 */
} TextLine;

/* The place before the first line, which starts after any byte order mark. */
TextLine text_lines(const char *text);
bool text_next_line(TextLine *line);

/* Puts "PATH:LINE: " before the message, and returns false. */
bool error_at_line(Error *error, const char *path, uint32_t line);

#endif
