/* What the catalog's files share. Private to engine/trace. */
#ifndef ENGINE_TRACE_CATALOG_STATE_H
#define ENGINE_TRACE_CATALOG_STATE_H

#include "engine/base/string_pool.h"
#include "engine/trace/module_answers.h"

enum {
    FIRST_BLOCK_BITS = 8
};

/* An array that grows by blocks of doubling size, so that no item ever moves. */
typedef struct {
    char *blocks[33 - FIRST_BLOCK_BITS];
    uint32_t count;
} Shelf;

struct Catalog {
    ModuleSet modules;
    Shelf functions, sites;
    /* Entries whose hashes collide take the next key. */
    IdMap function_by_hash, site_by_hash, function_by_label;
    ARRAY(IdMap) function_by_address; /* for each module, after one for code of no module */
    IdMap outer_line_by_address;
    ARRAY(SourceLine) outer_lines; /* their line is 0 where nothing was inlined */
    StringPool strings;
    StringList notices;
    char *current_folder;
    uint32_t announced_sites;
    IdMap asked_for_twins; /* of functions */
    uint32_t merged_count;
};

/* Takes over `string`. */
const char *catalog_keep(Catalog *catalog, char *string);
/* "module+0xOFFSET". `module` may be NULL. */
const char *catalog_offset_label(Catalog *catalog, const Module *module, uint64_t address);
SourceLine catalog_source_line(Catalog *catalog, const Module *module, const SourcePlace *place);
FunctionId catalog_function_at(Catalog *catalog, ModuleId module_id, uint64_t address);

#endif
