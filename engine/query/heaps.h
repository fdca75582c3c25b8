/* The call paths of a heap, in order, and the words for them. */
#ifndef ENGINE_QUERY_HEAPS_H
#define ENGINE_QUERY_HEAPS_H

#include "engine/base/regex.h"
#include "engine/base/units.h"
#include "engine/query/names.h"

typedef enum {
    HEAP_AT_PEAK,
    HEAP_AT_EXIT,
    HEAP_ALLOCATED,
    HEAP_VIEW_COUNT
} HeapView;

typedef ARRAY(const HeapPath *) HeapPathList;

Blocks heap_blocks(const HeapAmounts *amounts, HeapView view);
/* What a view is ordered by: the count of all allocations, or the bytes that were live. */
uint64_t heap_rank(const HeapAmounts *amounts, HeapView view);
/* Those that have blocks in the view and a function that matches, the largest first. */
HeapPathList query_heap_paths(const Profile *profile, const HeapStats *heap, HeapView view,
                              Regex *filter);
/* "live at the peak", "live at exit", "live now" or "allocated". */
const char *heap_view_title(const Profile *profile, const HeapStats *heap, HeapView view);
/* "copy (text.c:12) [in strdup] < parse < main" */
void describe_heap_path(Text *text, const Profile *profile, const ShortNames *names,
                        const HeapPath *path, size_t most_callers);
/* The same from one of its calls outwards: " < parse < main". */
void describe_heap_calls(Text *text, const Profile *profile, const ShortNames *names, uint32_t call,
                         size_t most);
/* The innermost call of `path` that `other` does not share, or else its outermost. */
uint32_t heap_path_parting(const Profile *profile, const HeapPath *path, const HeapPath *other);
/* "1.20M allocations of 3.10 GB in all; peak 12.0 MB at 1.20 s; 4 KB in 2 blocks live at exit" */
char *heap_summary(const Profile *profile, const HeapStats *heap, Figure (*format)(uint64_t count));
/* The time that its plot covers ends here. */
uint64_t heap_end_ns(const Profile *profile, const HeapStats *heap);
/* The most bytes that were live in each of `count` equal parts of that time. */
void heap_plot_columns(const Profile *profile, const HeapStats *heap, double *columns,
                       size_t count);

#endif
