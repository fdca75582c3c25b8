/* What a session builds besides the profile. */
#include "engine/session/session.h"
#include "engine/timeline/index.h"

static void *create_timeline(Replay *replay, Catalog *catalog)
{
    if (!(replay_info(replay)->capabilities & CAN_SHOW_TIMELINE))
        return NULL;
    Timeline *timeline = timeline_create(catalog);
    replay_add_sink(replay, timeline_sink(timeline));
    return timeline;
}

/* It has a lock of its own, so every view shares the one that goes on growing. */
static void *publish_timeline(void *timeline)
{
    return timeline_share(timeline);
}

static void release_timeline(void *timeline)
{
    timeline_free(timeline);
}

const SessionIndex session_indexes[INDEX_COUNT] = {
    [INDEX_TIMELINE] = {create_timeline, publish_timeline, release_timeline, release_timeline},
};
