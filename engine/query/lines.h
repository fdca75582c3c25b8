/* What source lines cost. */
#ifndef ENGINE_QUERY_LINES_H
#define ENGINE_QUERY_LINES_H

#include "engine/base/regex.h"
#include "engine/query/call_edges.h"

typedef ARRAY(LineStats) LineList;

/* Where samples found CPU time, costliest first. A line that was inlined in several places of a
 * function comes once. The filter is on the function's name. Free the result with ARRAY_FREE. */
LineList query_lines(const Profile *profile, Regex *filter);

/* A part of a line's cost: a function that it calls, code that was inlined there, or its own. */
typedef struct {
    FunctionId callee;   /* or NO_ID */
    const char *inlined; /* or "" */
    uint64_t amount, calls;
} LinePart;

typedef struct {
    uint32_t line;
    uint64_t self, total;  /* self is an estimate from samples, and has what was inlined */
    bool is_estimated;     /* some of its total is */
    ARRAY(LinePart) parts; /* heaviest first */
} LineCost;

/* The lines of one function's body, in one measure. */
typedef struct {
    FunctionId function;
    Measure measure;
    ARRAY(LineCost) lines; /* in the order of the file */
    uint64_t whole;        /* of the profile */
    uint64_t largest;      /* of their totals */
    bool has_self;         /* on some line */
    uint64_t without_line; /* the rest of the function's cost */
} FunctionLines;

FunctionLines query_function_lines(const EdgeCosts *graph, FunctionId function);
void function_lines_free(FunctionLines *lines);
/* An amount of a line's own code, with the mark of an estimate if samples gave it. */
Figure format_own_line_cost(const FunctionLines *lines, uint64_t amount);
/* NULL if that line has no cost and no calls. */
const LineCost *function_line_cost(const FunctionLines *lines, uint32_t line);
/* The costliest line if `line` is NULL, else the one that ranks next after it, or with `backward`
 * before it. NULL if there is none. */
const LineCost *function_line_ranked_next(const FunctionLines *lines, const LineCost *line,
                                          bool by_self, bool backward);

#endif
