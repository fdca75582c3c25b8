/* Rewrites the counter map before a run, since its addresses belong to one build. */
#include "engine/base/files.h"
#include "engine/record/counter_map.h"
#include "engine/record/run/step.h"

#include <unistd.h>

static bool rewrite_map(const Run *run, const Config *config, const char *path, Error *error)
{
    CounterMap map;
    Error cause;
    char *root = path_folder(config->path);
    bool ok = true;
    if (counter_map_resolve(&map, config, root, &run->binaries, &cause)) {
        ARRAY_EACH(warning, &map.warnings)
            run_note(run, "%s", *warning);
        ok = counter_map_write(&map, path, error);
    } else {
        run_note(run, "nothing is counted: %s; %s", cause.message, cause.hint);
        unlink(path);
    }
    counter_map_free(&map);
    free(root);
    return ok;
}

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    const char *config_path = run->options->config;
    if (!config_path || !path_exists(config_path) ||
        capture_text(&run->capture, CAPTURE_COUNTER_MAP))
        return true;
    Config config;
    char *path = path_join(run->folder, COUNTER_MAP_NAME);
    bool ok = config_load(&config, config_path, error);
    if (ok && config_mentions_counters(&config))
        ok = rewrite_map(run, &config, path, error);
    else if (ok)
        unlink(path); /* the config no longer asks for it */
    free(path);
    config_free(&config);
    return ok;
}

const RunStep run_step_counters = {.prepare = prepare};
