/* Finds the same function in two builds, between which lines and even files may have moved. */
#ifndef ENGINE_QUERY_DIFF_MATCH_H
#define ENGINE_QUERY_DIFF_MATCH_H

#include "engine/query/diff/report.h"

/* One of the two is NULL for a function that only one report has. */
typedef struct {
    const ReportRow *base, *current;
} RowPair;

typedef ARRAY(RowPair) RowPairs;

/* Every row of both reports, once. Free the result with ARRAY_FREE. */
RowPairs diff_match_rows(const DiffReport *base, const DiffReport *current);

#endif
