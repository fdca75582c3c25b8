/* Every instruction of a linked binary that calls a hook, and the function that it reports. */
#ifndef ENGINE_SYMBOLS_HOOK_SITES_H
#define ENGINE_SYMBOLS_HOOK_SITES_H

#include "engine/base/error.h"
#include "engine/base/string_pool.h"
#include "engine/symbols/branches.h"
#include "runtime/format/marker.h"

typedef struct {
    const char *name;        /* its symbol, where it has one */
    const char *file, *unit; /* NULL if unknown */
    const char *producer;    /* the compiler and its flags, or NULL */
} HookOwner;

typedef struct {
    uint64_t address, file_offset;
    Branch branch;
    bool is_source_hook; /* then the owner may be a function inlined here */
    uint32_t owner;      /* NO_ID if unknown, or if Clang compiled it */
} HookSite;

typedef struct {
    uint64_t address, size;
    const char *name;
    bool is_thumb;
} CodeSymbol;

typedef struct {
    ARRAY(HookSite) calls; /* by address */
    ARRAY(HookOwner) owners;
    ARRAY(CodeSymbol) functions; /* by address */
    StringPool strings;
} HookSites;

/* Fails with ERROR_UNSUPPORTED for a machine whose instructions are not known, or a binary
 * without symbols. A file that is not ELF has no calls. Free the result either way. */
bool hook_sites_find(HookSites *found, const char *path, Error *error);
void hook_sites_free(HookSites *found);

/* Whether some unit of the binary was compiled with a flag that holds `text`. Quick. */
bool hook_sites_have_flag(const char *path, const char *text);

/* The second half of hook_sites_find: gives the calls their owners from the debug info. */
struct ElfFile;
void hook_sites_attribute(HookSites *found, const struct ElfFile *file);

#endif
