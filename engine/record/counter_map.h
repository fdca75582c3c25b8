/* The counter map: the `counter*` directives of a config, resolved against a program and its
 * libraries, for the runtime to read. docs/formats.md gives its format. */
#ifndef ENGINE_RECORD_COUNTER_MAP_H
#define ENGINE_RECORD_COUNTER_MAP_H

#include "engine/config/config.h"
#include "engine/record/run/binaries.h"

#define COUNTER_MAP_NAME "callsight.counters"

typedef struct {
    uint64_t address; /* as linked */
    char *name;
    char *library; /* see run_binary_name; NULL in the program */
} CountedFunction;

typedef struct {
    char *build_id, *exe;
    PerfEvent events[MAX_CONFIG_EVENTS];
    size_t event_count;
    bool has_min; /* false is `auto` */
    uint64_t min_ns;
    ARRAY(CountedFunction) functions; /* by binary and address */
    StringList warnings;              /* rules that match nothing, and functions without hooks */
} CounterMap;

bool config_mentions_counters(const Config *config);

/* `root` is the project's folder, whose sources give the calls below a `counter-func`. Fails if the
 * config lacks events or says nothing to count, or no binary has hooks. Free the map either way. */
bool counter_map_resolve(CounterMap *map, const Config *config, const char *root,
                         const RunBinaries *binaries, Error *error);
/* Creates the folder if need be. */
bool counter_map_write(const CounterMap *map, const char *path, Error *error);
void counter_map_free(CounterMap *map);

#endif
