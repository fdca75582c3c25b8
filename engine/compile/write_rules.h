/* Where a build in the copy may write. `callsight build` makes the rules and has the kernel enforce
 * them. The launcher holds its outputs against them too, since not every kernel can. */
#ifndef ENGINE_COMPILE_WRITE_RULES_H
#define ENGINE_COMPILE_WRITE_RULES_H

#include "engine/base/text.h"

typedef struct {
    char *path; /* absolute, with no link in it */
    bool is_writable;
} WriteRule;

/* The deepest rule above a file decides. A file under no rule may not be written. */
typedef ARRAY(WriteRule) WriteRules;

/* `path` may be relative, lead through links, and not exist yet. */
bool write_rules_allow(const WriteRules *rules, const char *path);
/* The rule for exactly that path, or NULL. */
const WriteRule *write_rules_find(const WriteRules *rules, const char *path);
bool write_rules_save(const WriteRules *rules, const char *state_folder, Error *error);
void write_rules_read(const char *state_folder, WriteRules *rules);
void write_rules_free(WriteRules *rules);

#endif
