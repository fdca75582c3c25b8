/* Where to look for a function's calls, so that finding a rare one does not read the whole trace.
 * The steps are cut, as they arrive, into a few hundred eras. Each function has a bit for each era,
 * and each thread knows when its part of an era was. When eras run out, pairs of them merge.
 * All zeros is an empty index. */
#ifndef ENGINE_TIMELINE_ERAS_H
#define ENGINE_TIMELINE_ERAS_H

#include "engine/timeline/index.h"

enum {
    MAX_ERAS = 512
};

typedef struct {
    uint64_t words[MAX_ERAS / 64];
} EraSet;

typedef struct {
    uint32_t era;
    TimeSpan span;
} EraPart;

typedef ARRAY(EraPart) EraParts;

typedef struct {
    FunctionId function;
    uint32_t stamp; /* equals the index's once the function's bit is set for this era */
} EraSite;

typedef struct {
    ARRAY(EraSite) sites;
    ARRAY(EraSet) functions;
    ARRAY(EraParts) threads;
    uint32_t era, stamp, merges;
    uint64_t steps_in_era;
} Eras;

/* Before the batch's calls. It is not empty. */
void eras_add_batch(Eras *eras, const StepBatch *batch);
void eras_add_site(Eras *eras, const Catalog *catalog, SiteId site);
StretchList eras_stretches_with(const Eras *eras, const FunctionId *functions, size_t count);
void eras_free(Eras *eras);

/* Notes that a call begins, and returns its function. */
static inline FunctionId eras_add_call(Eras *eras, const Catalog *catalog, SiteId site)
{
    if (__builtin_expect(site >= eras->sites.count || eras->sites.items[site].stamp != eras->stamp,
                         0))
        eras_add_site(eras, catalog, site);
    return eras->sites.items[site].function;
}

#endif
