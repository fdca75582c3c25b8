/* The one spelling of each source file's path. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_SOURCE_PATHS_H
#define ENGINE_SYMBOLS_SOURCE_PATHS_H

#include "engine/base/string_pool.h"

/* Interns `name`, as seen from the compiler's `folder`, without "." and ".." parts. */
uint32_t source_path_id(StringPool *paths, const char *folder, const char *name);

#endif
