/* Knows a busy call path again without walking it. Each step of a walk waits for the one before,
 * but a walk that starts at the same place and reads the same words ends the same way. So those
 * words are kept, and compared. They are in the walk's order: each address is on the stack if all
 * words before it have matched. A trail never changes, so signal handlers may use it too. */
#ifndef CALLSIGHT_FEATURES_MEMORY_TRAILS_H
#define CALLSIGHT_FEATURES_MEMORY_TRAILS_H

#include "frame_rules.h"

enum {
    TRAIL_WORDS_MOST = 124
};

struct trail_word {
    const uintptr_t *address;
    uintptr_t value;
};

/* Only `count` of its words are there. */
struct trail {
    struct registers from;
    uint32_t tid, unloads;
    uint32_t count;
    bool starts_from_fp; /* else that register may hold anything */
    struct trace_heap_sums *sums;
    struct trail_word words[TRAIL_WORDS_MOST];
};

struct trail_maker {
    struct trail trail;
    struct registers at;
    uintptr_t fp_address; /* of the word that gave `at` its frame pointer, or 0 */
};

HOT bool trail_matches(const struct trail *trail, const struct registers *from)
{
    const struct trail_word *word = trail->words, *end = word + trail->count;
    if (trail->from.pc != from->pc || trail->from.sp != from->sp ||
        (trail->starts_from_fp && trail->from.fp != from->fp))
        return false;
    while (word < end && *word->address == word->value)
        word++;
    return word == end;
}

INTERNAL void trail_add_word(struct trail *trail, uintptr_t address)
{
    struct trail_word *word = &trail->words[trail->count++];
    word->address = (const uintptr_t *)address;
    word->value = *word->address;
}

/* Takes the walk's next step. False if the path is too deep or too unusual to have a trail. */
INTERNAL bool trail_add_frame(struct trail_maker *maker, const struct frame_rule *rule)
{
    if (rule->base < BASE_FROM_SP)
        return true;
    if (maker->trail.count + 2 > TRAIL_WORDS_MOST || rule->base == BASE_STORED_NEAR_FP ||
        rule->fp.at > SAVED_NEAR_BASE || !frame_rule_apply(rule, &maker->at))
        return false;
    if (rule->base == BASE_FROM_FP && maker->fp_address)
        trail_add_word(&maker->trail, maker->fp_address);
    else if (rule->base == BASE_FROM_FP)
        maker->trail.starts_from_fp = true;
    if (rule->fp.at == SAVED_NEAR_BASE)
        maker->fp_address = maker->at.sp + (uintptr_t)(intptr_t)rule->fp.offset;
    trail_add_word(&maker->trail, maker->at.sp + (uintptr_t)(intptr_t)rule->pc.offset);
    return true;
}

/* NULL without memory. Needs the lock. */
INTERNAL const struct trail *trail_keep(const struct trail *trail)
{
    size_t size = offsetof(struct trail, words) + trail->count * sizeof *trail->words;
    void *kept = memory_take(size);
    return kept ? memcpy(kept, trail, size) : NULL;
}

#endif
