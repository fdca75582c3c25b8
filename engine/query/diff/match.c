/* Rows are matched in passes, each less strict than the last. A pass sorts the rows that are still
 * unmatched into groups, and pairs up a group in line order if it has as many on both sides. */
#include "engine/query/diff/match.h"

#include "engine/base/files.h"

typedef enum {
    SAME_FILE,      /* first, since a moved function may land on the old line of its namesake */
    SAME_LOCATION,  /* a namesake in the file was added or removed */
    SAME_FILE_NAME, /* built in another folder */
    SAME_NAME,      /* moved to another file; only for a name that is left once a side */
    PASS_COUNT
} Pass;

typedef struct {
    const ReportRow *row;
    bool is_current;
    const char *place; /* the part of the location that this pass compares */
    size_t place_length;
    unsigned long line;
} Candidate;

typedef ARRAY(Candidate) Candidates;

static void set_place(Candidate *candidate, Pass pass)
{
    const char *location = candidate->row->location;
    const char *place = pass == SAME_FILE_NAME ? path_base_name(location) : location;
    const char *end = strrchr(place, ':');
    candidate->line = end ? strtoul(end + 1, NULL, 10) : 0;
    if (!end)
        end = strstr(place, "+0x");
    candidate->place = place;
    candidate->place_length = end && pass != SAME_LOCATION ? (size_t)(end - place) : strlen(place);
    if (pass == SAME_NAME)
        candidate->place_length = 0;
}

static int compare_groups(const Candidate *a, const Candidate *b)
{
    int order = strcmp(a->row->function, b->row->function);
    if (!order)
        order = COMPARE(a->place_length, b->place_length);
    return order ? order : memcmp(a->place, b->place, a->place_length);
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    int order = compare_groups(a, b);
    if (!order)
        order = COMPARE(a->is_current, b->is_current);
    if (!order)
        order = COMPARE(a->line, b->line);
    return order ? order : strcmp(a->row->location, b->row->location);
}

static void match_pass(Candidates *unmatched, Pass pass, RowPairs *pairs)
{
    ARRAY_EACH(candidate, unmatched)
        set_place(candidate, pass);
    ARRAY_SORT(unmatched, compare_candidates);
    Candidate *items = unmatched->items;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < unmatched->count; first = end) {
        size_t in_base = 0;
        for (; end < unmatched->count && !compare_groups(&items[first], &items[end]); end++)
            in_base += !items[end].is_current;
        if (end - first == 2 * in_base && (pass != SAME_NAME || in_base == 1)) {
            for (size_t i = first; i < first + in_base; i++)
                ARRAY_PUSH(pairs, (RowPair){items[i].row, items[i + in_base].row});
        } else {
            memmove(&items[kept], &items[first], (end - first) * sizeof *items);
            kept += end - first;
        }
    }
    unmatched->count = kept;
}

RowPairs diff_match_rows(const DiffReport *base, const DiffReport *current)
{
    Candidates unmatched = {0};
    ARRAY_EACH(row, &base->rows)
        ARRAY_PUSH(&unmatched, (Candidate){.row = row});
    ARRAY_EACH(row, &current->rows)
        ARRAY_PUSH(&unmatched, (Candidate){.row = row, .is_current = true});
    RowPairs pairs = {0};
    for (Pass pass = 0; pass < PASS_COUNT; pass++)
        match_pass(&unmatched, pass, &pairs);
    ARRAY_EACH(left, &unmatched)
        ARRAY_PUSH(&pairs, left->is_current ? (RowPair){NULL, left->row} : (RowPair){left->row});
    ARRAY_FREE(&unmatched);
    return pairs;
}
