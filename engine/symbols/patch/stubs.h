/* Turns windows into the bytes of a plan. Private to engine/symbols/patch. */
#ifndef ENGINE_SYMBOLS_PATCH_STUBS_H
#define ENGINE_SYMBOLS_PATCH_STUBS_H

#include "engine/symbols/patch/windows.h"

/* Fills `plan`, which is empty, as runtime/format/plan.h describes. */
void stubs_write_plan(const Code *code, const Windows *windows, Text *plan);

#endif
