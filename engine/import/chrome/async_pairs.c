#include "engine/import/chrome/async_pairs.h"

enum {
    MAX_SEARCHED = 256,
    MIN_SWEPT = 1024
};

/* The edges of one key are a list, latest first. */
typedef struct WaitingEdge {
    AsyncEdge edge;
    uint32_t earlier;
    bool is_paired;
} WaitingEdge;

static void keep(AsyncPairs *pairs, AsyncEdge edge)
{
    uint32_t earlier = id_map_get(&pairs->latest, edge.key);
    while (earlier < pairs->edges.count && pairs->edges.items[earlier].is_paired)
        earlier = pairs->edges.items[earlier].earlier;
    id_map_put(&pairs->latest, edge.key, (uint32_t)pairs->edges.count);
    ARRAY_PUSH(&pairs->edges, (WaitingEdge){edge, earlier});
    pairs->waiting++;
}

/* So that memory follows the slices that are open at once. */
static void sweep(AsyncPairs *pairs)
{
    AsyncPairs swept = {0};
    ARRAY_EACH(waiting, &pairs->edges)
        if (!waiting->is_paired)
            keep(&swept, waiting->edge);
    ARRAY_FREE(&pairs->edges);
    id_map_free(&pairs->latest);
    *pairs = swept;
}

static bool spool_if_pair(const AsyncEdge *one, const AsyncEdge *other, Spool *spool)
{
    const AsyncEdge *begin = one->is_beginning ? one : other;
    const AsyncEdge *end = one->is_beginning ? other : one;
    if (one->is_beginning == other->is_beginning || (end->name && end->name != begin->name) ||
        end->slice.event.time < begin->slice.event.time)
        return false;
    Slice whole = begin->slice;
    whole.event.value = (uint64_t)end->slice.event.time - (uint64_t)whole.event.time;
    slice_add_text(&whole, &end->slice.texts[0]);
    slice_spool(&whole, spool);
    return true;
}

static bool find_partner(AsyncPairs *pairs, const AsyncEdge *edge, Spool *spool)
{
    uint32_t at = id_map_get(&pairs->latest, edge->key);
    WaitingEdge *later = NULL;
    for (int left = MAX_SEARCHED; left && at != NO_ID; left--) {
        WaitingEdge *waiting = &pairs->edges.items[at];
        at = waiting->earlier;
        if (waiting->is_paired || !spool_if_pair(&waiting->edge, edge, spool)) {
            later = waiting;
            continue;
        }
        waiting->is_paired = true;
        pairs->waiting--;
        if (later)
            later->earlier = at;
        else if (at != NO_ID)
            id_map_put(&pairs->latest, edge->key, at);
        return true;
    }
    return false;
}

void async_pairs_add(AsyncPairs *pairs, Importer *importer, const AsyncEdge *edge)
{
    size_t before = pairs->waiting;
    if (!find_partner(pairs, edge, importer->spool))
        keep(pairs, *edge);
    importer_count_open_calls(importer, before, pairs->waiting);
    if (pairs->edges.count > MIN_SWEPT + 2 * pairs->waiting)
        sweep(pairs);
}

void async_pairs_finish(AsyncPairs *pairs, Importer *importer)
{
    uint64_t stray_ends = 0;
    ARRAY_EACH(waiting, &pairs->edges) {
        if (!waiting->is_paired && waiting->edge.is_beginning)
            slice_spool(&waiting->edge.slice, importer->spool);
        stray_ends += !waiting->is_paired && !waiting->edge.is_beginning;
    }
    if (stray_ends)
        importer_notice(importer, "%s had no beginning", counted(stray_ends, "async end").text);
    ARRAY_FREE(&pairs->edges);
    id_map_free(&pairs->latest);
}
