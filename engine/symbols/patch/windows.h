/* Chooses the instructions that move into stubs. Private to engine/symbols/patch. */
#ifndef ENGINE_SYMBOLS_PATCH_WINDOWS_H
#define ENGINE_SYMBOLS_PATCH_WINDOWS_H

#include "engine/symbols/patch/code.h"

typedef enum {
    WINDOW_UNUSED,
    WINDOW_ENTRY,
    WINDOW_ENTRY_ISLAND, /* moved only to make room for the entry's island */
    WINDOW_EXIT,         /* holds an exit, or was moved for the sake of one */
    WINDOW_LANDING,      /* moved only for its landing hook */
} WindowRole;

/* Instructions that follow each other, and are replaced by a jump to their copy. */
typedef struct {
    uint32_t first, last;
    uint32_t function; /* the piece on whose behalf it moves */
    uint32_t island;   /* with a short jump: the address of the near jump that it leads to */
    uint8_t jump_size; /* 0 if only other stubs lead to it */
    uint8_t role;
    bool is_needed_by_others;
    bool has_landing; /* a hook comes first, since a call returns or an exception arrives there */
} Window;

typedef struct {
    ARRAY(Window) all;
    uint32_t *of_instruction; /* one more than the index of its window, or 0 */
} Windows;

/* Judges the functions that lack the room. */
void windows_place(Windows *windows, Code *code);
void windows_free(Windows *windows);

static inline Window *window_of(const Windows *windows, uint32_t instruction)
{
    uint32_t number = windows->of_instruction[instruction];
    return number ? &windows->all.items[number - 1] : NULL;
}

#endif
