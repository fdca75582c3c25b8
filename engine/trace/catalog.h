/* Gives every function and call site of a trace a small id, and a name.
 *
 * Ids count up from 0 and stay the same for the catalog's life, so one catalog can serve several
 * replays of a folder. One thread at a time adds to it. Entries and their strings never move, so
 * another thread may call the getters for ids that it was handed. */
#ifndef ENGINE_TRACE_CATALOG_H
#define ENGINE_TRACE_CATALOG_H

#include "engine/base/id_map.h"
#include "engine/base/text.h"

typedef uint32_t ModuleId;
typedef uint32_t FunctionId;
typedef uint32_t SiteId;

typedef enum {
    FUNCTION_CODE,
    FUNCTION_ZONE,      /* marked by hand */
    FUNCTION_SYNTHETIC, /* stands for something else, such as "[untraced]" */
    FUNCTION_LIBRARY,   /* of the system: samples see it, and its calls that waited are timed */
} FunctionKind;

/* Code with one name and one location is one function, whatever its clones and copies.
 * No string is NULL, and all are valid UTF-8 without control characters. */
typedef struct {
    const char *name;     /* demangled; "module+0xOFFSET" without a symbol */
    const char *location; /* "file:line" as reports show it; else "module+0xOFFSET"; else "" */
    const char *file;     /* a path that an editor can open, or "" */
    const char *module;   /* the binary's path, or "" */
    uint32_t line;
    uint32_t color; /* 0xRRGGBB of a zone; 0 is none */
    FunctionKind kind;
    const char *unit; /* the file that was compiled, or "" */
    const char *host; /* of a zone, the __func__ of the function that holds it, or ""; else unset */
} Function;

/* A function as called from one place. Addresses are link addresses. */
typedef struct {
    FunctionId function;
    ModuleId module, call_module; /* NO_ID where unknown */
    uint64_t address, return_address;
    bool is_inlined;
    uint64_t caller_start; /* of the function that holds the call; 0 if unknown or in a library */
} Site;

typedef struct {
    const char *location, *file; /* as in Function */
    uint32_t line;
} SourceLine;

typedef struct {
    const char *exe;       /* names the main program's functions, in place of the recorded path */
    const char *sysroot;   /* recorded paths are looked up under it first */
    const char *addr2line; /* resolves through this program, in place of libdw */
} SymbolOptions;

/* Refuses a sysroot or an addr2line that is not there, as adding a module would. */
bool symbol_options_check(const SymbolOptions *options, Error *error);

typedef struct {
    const char *path; /* as recorded; NULL if the trace names no binary */
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_main_program;
    bool is_sampled; /* its path has links resolved, so a known build id counts for more */
} ModuleIdentity;

typedef struct Catalog Catalog;

/* Copies the options, which may be NULL. */
Catalog *catalog_create(const SymbolOptions *options);
void catalog_free(Catalog *catalog);

/* Without stored names, fails if the main program was rebuilt since the run, or cannot be chosen.
 * Any other binary that is missing or differs then gives a notice, and names such as module+offset.
 */
bool catalog_add_module(Catalog *catalog, const ModuleIdentity *identity, ModuleId *module,
                        Error *error);
/* `address` is anywhere inside the function. In module NO_ID it is a run-time address. */
SiteId catalog_code_site(Catalog *catalog, ModuleId module, uint64_t address, ModuleId call_module,
                         uint64_t return_address);
/* The same for a function that was inlined: `hook_address` follows the hook call in its body. */
SiteId catalog_inlined_site(Catalog *catalog, ModuleId module, uint64_t address,
                            ModuleId call_module, uint64_t hook_address);
/* For zones and imports. Strings may be NULL or hold any bytes; `location` is made here.
 * A `file` such as "module+0xOFFSET", without a line, is that location itself. */
SiteId catalog_named_site(Catalog *catalog, const Function *function);

/* An instruction that a sample found, and the call that led to its function. */
typedef struct {
    ModuleId module;
    uint64_t address;
    ModuleId call_module;
    uint64_t return_address;
} SampledCode;

bool catalog_is_our_code(Catalog *catalog, const SampledCode *code);
/* Whether it lies in the system's folders and has no traced function. */
bool catalog_is_system_library(const Catalog *catalog, ModuleId module);
/* NO_ID for code between functions, such as the linker's stubs. */
SiteId catalog_sampled_site(Catalog *catalog, const SampledCode *code);
/* Named as its caller names it, else by its symbol, else "[libc.so.6]". */
SiteId catalog_library_site(Catalog *catalog, const SampledCode *code);
/* The same function, for a call that the runtime has seen wait. */
SiteId catalog_wait_site(Catalog *catalog, const char *name, const SampledCode *code);
/* Whether the call that returns there names a function of another binary. */
bool catalog_calls_import(Catalog *catalog, ModuleId module, uint64_t return_address);
/* "cache", "cache+24", or "". */
const char *catalog_variable_name(Catalog *catalog, ModuleId module, uint64_t address);
/* The function of the program that holds a return address, or NO_ID. */
FunctionId catalog_function_returned_to(Catalog *catalog, ModuleId module, uint64_t address);

/* A printable copy that lives as long as the catalog. */
const char *catalog_intern(Catalog *catalog, const char *bytes, size_t length);

const Function *catalog_function(const Catalog *catalog, FunctionId function);
const Site *catalog_site(const Catalog *catalog, SiteId site);

/* These are for the thread that adds. */
size_t catalog_function_count(const Catalog *catalog);
size_t catalog_site_count(const Catalog *catalog);
const StringList *catalog_notices(const Catalog *catalog);
/* Adds the rules of the configs that the traced binaries were built with; false if none tells. */
bool catalog_config_rules(Catalog *catalog, StringList *rules);

#endif
