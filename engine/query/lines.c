#include "engine/query/lines.h"

#include "engine/base/hash.h"
#include "engine/query/estimates.h"

static int compare_lines(const void *left, const void *right)
{
    const LineStats *a = left, *b = right;
    if (a->cpu_ns != b->cpu_ns)
        return COMPARE(b->cpu_ns, a->cpu_ns);
    int by_location = strcmp(a->line.location, b->line.location);
    return by_location ? by_location : COMPARE(a->function, b->function);
}

LineList query_lines(const Profile *profile, Regex *filter)
{
    LineList lines = {0};
    IdMap known = {0};
    ARRAY_EACH(line, &profile->lines) {
        const FunctionStats *stats = profile_function(profile, line->function);
        if (!stats || !regex_matches(filter, stats->identity->name))
            continue;
        /* All that was inlined into a line of the function's own body is one row. */
        static const char nothing[] = "";
        bool is_own = line->line.line == line->own_line &&
                      string_equal(line->line.file, stats->identity->file);
        const char *inlined =
            is_own || stats->identity->kind == FUNCTION_LIBRARY ? nothing : line->inlined;
        const void *strings[] = {line->line.location, line->line.file, inlined};
        uint64_t key = hash_bytes(hash_number(line->function), strings, sizeof strings);
        uint32_t index = id_map_get(&known, key);
        if (index >= lines.count) {
            index = (uint32_t)lines.count;
            id_map_put(&known, key, index);
            ARRAY_PUSH(&lines, (LineStats){line->function, line->line, inlined});
        }
        lines.items[index].cpu_ns += line->cpu_ns;
        lines.items[index].samples += line->samples;
    }
    id_map_free(&known);
    ARRAY_SORT(&lines, compare_lines);
    return lines;
}

static void add_part(FunctionLines *lines, IdMap *known, uint32_t number, LinePart part)
{
    uint32_t index = id_map_get(known, number);
    if (index >= lines->lines.count) {
        index = (uint32_t)lines->lines.count;
        id_map_put(known, number, index);
        ARRAY_PUSH(&lines->lines, (LineCost){number});
    }
    LineCost *line = &lines->lines.items[index];
    line->total += part.amount;
    line->self += part.callee == NO_ID ? part.amount : 0;
    ARRAY_EACH(same, &line->parts) {
        if (same->callee == part.callee && string_equal(same->inlined, part.inlined)) {
            same->amount += part.amount;
            same->calls += part.calls;
            return;
        }
    }
    ARRAY_PUSH(&line->parts, part);
}

/* Samples tell where a function's own CPU time went, and nothing of any other measure. */
static uint64_t sampled_self(const FunctionStats *stats, Measure measure)
{
    if (measure == MEASURE_WALL || measure == MEASURE_CPU)
        return function_self(stats, MEASURE_CPU);
    return measure == MEASURE_SAMPLES ? function_self(stats, measure) : 0;
}

static void add_own_code(FunctionLines *lines, IdMap *known, const Profile *profile)
{
    const FunctionStats *stats = profile_function(profile, lines->function);
    uint64_t self = sampled_self(stats, lines->measure), found_ns = 0;
    lines->without_line += function_self(stats, lines->measure);
    ARRAY_EACH(line, &profile->lines)
        found_ns += line->function == lines->function ? line->cpu_ns : 0;
    ARRAY_EACH(line, &profile->lines) {
        if (line->function != lines->function || !line->own_line || !self)
            continue;
        uint64_t amount = lines->measure == MEASURE_SAMPLES
                              ? line->samples
                              : (uint64_t)((double)self * share_of(line->cpu_ns, found_ns));
        bool is_own = string_equal(line->inlined, stats->identity->name);
        add_part(lines, known, line->own_line,
                 (LinePart){NO_ID, is_own ? "" : line->inlined, amount});
        lines->without_line = subtract_or_zero(lines->without_line, amount);
    }
}

static void add_allocations(FunctionLines *lines, IdMap *known, const Profile *profile)
{
    const char *file = profile_function(profile, lines->function)->identity->file;
    ARRAY_EACH(line, &profile->memory.lines) {
        uint64_t amount = line->amounts.of[lines->measure];
        if (line->function != lines->function || !amount || !line->line.line ||
            !string_equal(line->line.file, file))
            continue;
        add_part(lines, known, line->line.line, (LinePart){NO_ID, "", amount});
        lines->without_line = subtract_or_zero(lines->without_line, amount);
    }
}

static void add_calls(FunctionLines *lines, IdMap *known, const EdgeCosts *graph)
{
    const char *file = profile_function(graph->profile, lines->function)->identity->file;
    CallEdges edges = query_callee_edges(graph, lines->function);
    ARRAY_EACH(edge, &edges) {
        uint64_t placed = 0;
        ARRAY_EACH(call, &edge->lines) {
            if (!call->is_in_caller || !string_equal(call->line.file, file))
                continue;
            add_part(lines, known, call->line.line,
                     (LinePart){edge->callee, "", call->amount, call->calls});
            placed += call->amount;
        }
        lines->without_line += subtract_or_zero(edge->amount, placed);
    }
    call_edges_free(&edges);
}

static int compare_parts(const void *left, const void *right)
{
    const LinePart *a = left, *b = right;
    return a->amount != b->amount ? COMPARE(b->amount, a->amount) : COMPARE(a->callee, b->callee);
}

static int compare_line_numbers(const void *left, const void *right)
{
    return COMPARE(((const LineCost *)left)->line, ((const LineCost *)right)->line);
}

FunctionLines query_function_lines(const EdgeCosts *graph, FunctionId function)
{
    FunctionLines lines = {function, graph->measure,
                           .whole = profile_total(graph->profile, graph->measure)};
    const FunctionStats *stats = profile_function(graph->profile, function);
    if (!stats)
        return lines;
    IdMap known = {0};
    add_own_code(&lines, &known, graph->profile);
    add_allocations(&lines, &known, graph->profile);
    add_calls(&lines, &known, graph);
    id_map_free(&known);
    ARRAY_SORT(&lines.lines, compare_line_numbers);
    uint64_t incl = edge_costs_total(graph, function);
    ARRAY_EACH(line, &lines.lines) {
        ARRAY_SORT(&line->parts, compare_parts);
        ARRAY_EACH(part, &line->parts)
            line->is_estimated |=
                part->callee == NO_ID
                    ? !measure_spec(graph->measure)->is_of_memory
                    : total_is_estimated(profile_function(graph->profile, part->callee),
                                         graph->measure);
        /* In a recursion, a line's calls contain the line itself. */
        line->total = incl ? MIN(line->total, incl) : line->total;
        lines.has_self |= line->self > 0;
        lines.largest = MAX(lines.largest, line->total);
    }
    return lines;
}

void function_lines_free(FunctionLines *lines)
{
    ARRAY_EACH(line, &lines->lines)
        ARRAY_FREE(&line->parts);
    ARRAY_FREE(&lines->lines);
}

Figure format_own_line_cost(const FunctionLines *lines, uint64_t amount)
{
    Figure figure = format_measure(lines->measure, amount);
    return measure_spec(lines->measure)->is_of_memory ? figure : estimated_figure(figure);
}

const LineCost *function_line_cost(const FunctionLines *lines, uint32_t line)
{
    if (!lines->lines.count)
        return NULL;
    return bsearch(&(LineCost){line}, lines->lines.items, lines->lines.count, sizeof(LineCost),
                   compare_line_numbers);
}

static int compare_ranks(const LineCost *a, const LineCost *b, bool by_self)
{
    int order = by_self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
    return order ? order : COMPARE(a->line, b->line);
}

const LineCost *function_line_ranked_next(const FunctionLines *lines, const LineCost *line,
                                          bool by_self, bool backward)
{
    const LineCost *next = NULL;
    int direction = backward && line ? -1 : 1;
    ARRAY_EACH(other, &lines->lines)
        if ((!line || direction * compare_ranks(other, line, by_self) > 0) &&
            (!next || direction * compare_ranks(other, next, by_self) < 0))
            next = other;
    return next;
}
