#include "engine/config/subtree.h"

#include "engine/base/nearest.h"
#include "engine/config/config.h"

/* False for a zone, and for code without a symbol. */
static bool describe_seen(const Profile *run, FunctionId id, SeenFunction *seen)
{
    const Function *function = id < run->functions.count ? run->functions.items[id].identity : NULL;
    if (!function || function->kind != FUNCTION_CODE || strstr(function->name, "+0x"))
        return false;
    *seen = (SeenFunction){function->name, function->file};
    return true;
}

static void add_seen_calls(CallGraph *graph, const Profile *run)
{
    IdMap added = {0};
    ARRAY_EACH(node, &run->nodes) {
        FunctionId from =
            node == run->nodes.items ? NO_ID : run->nodes.items[node->parent].function;
        SeenFunction caller, callee;
        if (id_map_get(&added, id_pair(from, node->function)) == NO_ID &&
            describe_seen(run, from, &caller) && describe_seen(run, node->function, &callee)) {
            id_map_put(&added, id_pair(from, node->function), 0);
            call_graph_add_seen(graph, caller, callee);
        }
    }
    id_map_free(&added);
}

static void add_line(Subtree *subtree, const Pattern *name, uint32_t depth)
{
    char *start = name->regex ? string_format("include-func %s", name->text)
                              : config_line_for(RULE_INCLUDE_FUNC, name->text);
    char *line = depth == WHOLE_SUBTREE ? string_copy(start) : string_format("%s %u", start, depth);
    string_list_add_once(&subtree->config_lines, line);
    free(line);
    free(start);
}

/* A call that only the run saw gets a line of its own, so the config does not need the trace. */
static void add_lines_for_seen(Subtree *subtree, const IdMap *in_sources, uint32_t depth)
{
    ARRAY_EACH(function, &subtree->functions) {
        bool is_selected =
            depth == WHOLE_SUBTREE && id_map_get(in_sources, (uintptr_t)function->source) != NO_ID;
        if (function->needs_trace && !is_selected)
            add_line(subtree, &(Pattern){(char *)function->name},
                     depth == WHOLE_SUBTREE ? depth : depth - function->depth);
    }
}

static size_t count_files(const ReachedList *functions)
{
    IdMap files = {0};
    ARRAY_EACH(function, functions)
        if (function->source)
            id_map_put(&files, function->source->file, 0);
    size_t count = files.count;
    id_map_free(&files);
    return count;
}

static bool refuse_unknown(const SourceIndex *index, const char *name, Error *error)
{
    Nearest nearest = {.word = name};
    ARRAY_EACH(function, &index->functions)
        nearest_offer(&nearest, function->name);
    error_set(error, ERROR_NOT_FOUND, "no function '%s' is defined in the sources", name);
    if (nearest.best)
        return error_hint(error, "did you mean '%s'?", nearest.best);
    return error_hint(error, "`callsight select DIR --list` names them all");
}

bool subtree_find(Subtree *subtree, const SourceIndex *index, const Pattern *root, uint32_t depth,
                  const Profile *run, Error *error)
{
    *subtree = (Subtree){call_graph_create(index)};
    call_graph_reach(subtree->graph, root, depth, &subtree->functions);
    add_line(subtree, root, depth);
    if (run) {
        IdMap in_sources = {0};
        ARRAY_EACH(function, &subtree->functions)
            id_map_put(&in_sources, (uintptr_t)function->source, 0);
        add_seen_calls(subtree->graph, run);
        call_graph_reach(subtree->graph, root, depth, &subtree->functions);
        add_lines_for_seen(subtree, &in_sources, depth);
        id_map_free(&in_sources);
    }
    subtree->file_count = count_files(&subtree->functions);
    return subtree->functions.count || refuse_unknown(index, root->text, error);
}

void subtree_free(Subtree *subtree)
{
    call_graph_free(subtree->graph);
    ARRAY_FREE(&subtree->functions);
    string_list_free(&subtree->config_lines);
}
