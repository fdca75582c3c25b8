/* The inside of a Selection, for the files that implement it. */
#ifndef ENGINE_CONFIG_SELECTION_STATE_H
#define ENGINE_CONFIG_SELECTION_STATE_H

#include "engine/base/string_pool.h"
#include "engine/config/selection.h"

struct Selection {
    Config config;
    char *root;
    /* What `include-func` reaches: "NAME", and for a static function "NAME\tFILE" and "NAME\t". */
    StringPool reached;
};

/* Whether `include-func` needs the sources at all. */
bool config_follows_calls(const Config *config);

/* The spellings of one function that rules are matched against. */
typedef struct {
    const char *symbol;
    char *full, *plain;
} Spellings;

Spellings spellings_of(const char *symbol_or_name);
void spellings_free(Spellings *spellings);
/* For the rules about names. What a depth reaches is not considered. */
bool rule_matches_name(const Rule *rule, const Spellings *name);

#endif
