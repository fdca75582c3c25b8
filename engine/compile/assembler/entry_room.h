/* Leaves room before each call of __fentry__, in which the runtime can count the function's calls.
 */
#ifndef ENGINE_COMPILE_ASSEMBLER_ENTRY_ROOM_H
#define ENGINE_COMPILE_ASSEMBLER_ENTRY_ROOM_H

#include "engine/base/text.h"

/* `text` is x86-64 assembly. Returns false, and adds nothing, if it has no such call. */
bool entry_rooms_add(const char *text, Text *result);

#endif
