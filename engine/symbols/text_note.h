/* Lines of text in an ELF note, which is not loaded and which `strip` keeps. */
#ifndef ENGINE_SYMBOLS_TEXT_NOTE_H
#define ENGINE_SYMBOLS_TEXT_NOTE_H

#include "engine/symbols/elf_file.h"

/* Adds the note to a linked binary. Any other file is left as it is. */
bool text_note_write(const char *path, const char *owner, const StringList *lines, Error *error);
/* Adds the lines of the note with that owner. False if there is none. */
bool text_note_read(const ElfFile *file, const char *owner, StringList *lines);

#endif
