/* The rules that a binary was built with, kept inside it so that a report can name them. They are
 * lines of text in an ELF note, which is not loaded and which `strip` keeps. */
#ifndef ENGINE_SYMBOLS_SELECTION_NOTE_H
#define ENGINE_SYMBOLS_SELECTION_NOTE_H

#include "engine/symbols/elf_file.h"

/* Adds the note to a linked binary. Any other file is left as it is. */
bool selection_note_write(const char *path, const StringList *rules, Error *error);

/* Adds the note's lines. The build fragments write no note, so for their binaries it adds the
 * exclusions that the compiler recorded in the debug info. False if the file tells neither. */
bool selection_note_read(const ElfFile *file, StringList *rules);

#endif
