/* Finds functions by a name that a user typed: see functions.h. */
#include "engine/query/functions.h"

#include "engine/base/nearest.h"
#include "engine/query/names.h"

/* From the most exact. "ns::Box<int>::get(ns::Key) const" is the example. */
typedef enum {
    AS_IT_IS,
    WITHOUT_QUALIFIERS, /* ns::Box<int>::get(ns::Key) */
    WITHOUT_PARAMETERS, /* ns::Box<int>::get */
    ABRIDGED,           /* ns::Box<int>::get(Key) const, as the browser writes overloads */
    SHORTENED,          /* ns::Box<…>::get */
    WITHOUT_TEMPLATES,  /* ns::Box::get */
    SPELLING_COUNT
} Spelling;

static size_t length_without(const char *name, Spelling spelling)
{
    const char *close = strrchr(name, ')');
    if (spelling == AS_IT_IS || !close || strstr(close, "::"))
        return strlen(name);
    if (spelling == WITHOUT_QUALIFIERS)
        return (size_t)(close + 1 - name);
    for (int depth = 0; close > name; close--) {
        depth += (*close == ')') - (*close == '(');
        if (depth == 0)
            return (size_t)(close - name);
    }
    return strlen(name);
}

static void spell(Text *spelled, const char *name, Spelling spelling)
{
    static const char dropped[] = "<…>";
    text_truncate(spelled, 0);
    if (spelling < ABRIDGED) {
        text_add_bytes(spelled, name, length_without(name, spelling));
        return;
    }
    char *abridged = name_abridged(name, spelling == ABRIDGED, spelling == ABRIDGED);
    for (const char *at = abridged; *at;) {
        if (spelling == WITHOUT_TEMPLATES && string_starts_with(at, dropped))
            at += strlen(dropped);
        else
            text_add_char(spelled, *at++);
    }
    free(abridged);
}

/* Whole, or after a scope or a return type. */
static bool is_spelled(const Text *spelled, const char *name, bool may_follow_scope)
{
    if (!string_ends_with(text_string(spelled), name))
        return false;
    size_t start = spelled->length - strlen(name);
    return start == 0 || (may_follow_scope && strchr(": ", spelled->data[start - 1]));
}

bool query_functions_named(const Profile *profile, const char *name, FunctionList *found,
                           Error *error)
{
    Nearest nearest = {.word = name};
    Text spelled = {0};
    *found = (FunctionList){0};
    for (int attempt = 0; attempt < 2 * SPELLING_COUNT && !found->count; attempt++) {
        for (FunctionId id = 0; id < profile->functions.count; id++) {
            const FunctionStats *stats = &profile->functions.items[id];
            if (!function_is_listed(stats))
                continue;
            spell(&spelled, stats->identity->name, (Spelling)(attempt % SPELLING_COUNT));
            if (is_spelled(&spelled, name, attempt >= SPELLING_COUNT))
                ARRAY_PUSH(found, id);
            else if (attempt == 2 * SPELLING_COUNT - 1)
                nearest_offer(&nearest, stats->identity->name);
        }
    }
    text_free(&spelled);
    if (found->count)
        return true;
    error_set(error, ERROR_NOT_FOUND, "no function named '%s' was called", name);
    if (nearest.best)
        return error_hint(error, "did you mean %s?", nearest.best);
    return error_hint(error, "`callsight analyze --top 0` lists those that were");
}
