/* The coarse index from a function to the stretches that hold its calls. */
#include "engine/timeline/eras.h"

enum {
    FIRST_ERA_STEPS = 1024
};

static bool has_era(const EraSet *set, uint32_t era)
{
    return set->words[era / 64] >> era % 64 & 1;
}

static void add_era(EraSet *set, uint32_t era)
{
    set->words[era / 64] |= UINT64_C(1) << era % 64;
}

/* Bit n of the result is set if bit 2n or 2n + 1 was. */
static uint64_t merge_bit_pairs(uint64_t bits)
{
    bits = (bits | bits >> 1) & 0x5555555555555555;
    bits = (bits | bits >> 1) & 0x3333333333333333;
    bits = (bits | bits >> 2) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    return (bits | bits >> 16) & 0xffffffff;
}

static void add_part(EraParts *parts, EraPart part)
{
    if (parts->count && ARRAY_LAST(parts)->era == part.era)
        ARRAY_LAST(parts)->span.to_ns = part.span.to_ns;
    else
        ARRAY_PUSH(parts, part);
}

static void merge_eras(Eras *eras)
{
    ARRAY_EACH(set, &eras->functions) {
        EraSet merged = {0};
        for (size_t i = 0; i < COUNT_OF(set->words); i++)
            merged.words[i / 2] |= merge_bit_pairs(set->words[i]) << (i % 2 * 32);
        *set = merged;
    }
    ARRAY_EACH(parts, &eras->threads) {
        size_t count = parts->count;
        parts->count = 0;
        for (size_t i = 0; i < count; i++)
            add_part(parts, (EraPart){parts->items[i].era / 2, parts->items[i].span});
    }
    eras->era /= 2;
    eras->merges++;
}

void eras_add_batch(Eras *eras, const StepBatch *batch)
{
    if (!eras->stamp || eras->steps_in_era >= (uint64_t)FIRST_ERA_STEPS << eras->merges) {
        eras->stamp++;
        eras->steps_in_era = 0;
        if (++eras->era == MAX_ERAS)
            merge_eras(eras);
    }
    eras->steps_in_era += batch->count;
    ARRAY_EXTEND(&eras->threads, (size_t)batch->thread + 1);
    TimeSpan span = {batch->steps[0].time, batch->steps[batch->count - 1].time};
    add_part(&eras->threads.items[batch->thread], (EraPart){eras->era, span});
}

void eras_add_site(Eras *eras, const Catalog *catalog, SiteId site)
{
    FunctionId function = catalog_site(catalog, site)->function;
    ARRAY_EXTEND(&eras->sites, (size_t)site + 1);
    ARRAY_EXTEND(&eras->functions, (size_t)function + 1);
    eras->sites.items[site] = (EraSite){function, eras->stamp};
    add_era(&eras->functions.items[function], eras->era);
}

StretchList eras_stretches_with(const Eras *eras, const FunctionId *functions, size_t count)
{
    EraSet wanted = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t word = 0; functions[i] < eras->functions.count && word < MAX_ERAS / 64; word++)
            wanted.words[word] |= eras->functions.items[functions[i]].words[word];
    StretchList stretches = {0};
    for (ThreadId thread = 0; thread < eras->threads.count; thread++)
        ARRAY_EACH(part, &eras->threads.items[thread])
            if (has_era(&wanted, part->era))
                ARRAY_PUSH(&stretches, (Stretch){thread, part->span});
    return stretches;
}

void eras_free(Eras *eras)
{
    ARRAY_EACH(parts, &eras->threads)
        ARRAY_FREE(parts);
    ARRAY_FREE(&eras->threads);
    ARRAY_FREE(&eras->functions);
    ARRAY_FREE(&eras->sites);
}
