/* Source lines from DWARF, one compilation unit at a time. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_LINES_H
#define ENGINE_SYMBOLS_LINES_H

#include "engine/symbols/binary.h"
#include "engine/symbols/elf_file.h"

typedef struct Lines Lines;

/* NULL if the debug info cannot be read. The file must outlive the result. */
Lines *lines_open(const ElfFile *file);
void lines_close(Lines *lines);

bool lines_of_function(Lines *lines, uint64_t address, SourcePlace *place);
bool lines_of_instruction(Lines *lines, uint64_t address, SourcePlace *place);
/* Where the innermost inlined body around the address was called. */
bool lines_of_inlined_call(Lines *lines, uint64_t address, SourcePlace *place);
/* See binary_own_source. */
bool lines_of_outer_call(Lines *lines, uint64_t address, SourcePlace *place);
/* See binary_inlined_functions. */
const char *lines_inlined_names(Lines *lines, uint64_t address);
/* See binary_find_member. It moves `address` back to the start of that part. */
const char *lines_member_name(Lines *lines, uint64_t start, uint64_t *address);

#endif
