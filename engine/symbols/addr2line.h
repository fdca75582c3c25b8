/* Source lines from a program that behaves like binutils' addr2line. Starting it is slow, so
 * addresses are announced first and looked up together. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_ADDR2LINE_H
#define ENGINE_SYMBOLS_ADDR2LINE_H

#include "engine/symbols/binary.h"

typedef struct Addr2line Addr2line;

/* An address in inlined code has a chain of frames, each inlined into the next. */
typedef enum {
    FRAME_INNERMOST,
    FRAME_SECOND,
    FRAME_OUTERMOST,
    FRAME_CHOICES
} FrameChoice;

/* `command` is a program, or a program and its first arguments. Fails if there is none such. */
Addr2line *addr2line_create(const char *command, const char *binary_path, Error *error);
void addr2line_free(Addr2line *tool);

void addr2line_expect(Addr2line *tool, uint64_t address);
bool addr2line_find(Addr2line *tool, uint64_t address, FrameChoice frame, SourcePlace *place);
/* How the program failed, or NULL. */
const char *addr2line_problem(const Addr2line *tool);

#endif
