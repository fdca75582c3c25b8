/* Finds functions by a name that a user typed: see functions.h. */
#include "engine/query/functions.h"

#include "engine/base/nearest.h"

typedef enum {
    AS_IT_IS,
    WITHOUT_PARAMETERS,
    WITHOUT_TEMPLATES,
    SPELLING_COUNT
} Spelling;

/* "ns::Box<int>::get(int) const" gives "ns::Box<int>::get", then "ns::Box::get". */
static void spell(Text *spelled, const char *name, Spelling spelling)
{
    size_t length = strlen(name);
    const char *close = spelling >= WITHOUT_PARAMETERS ? strrchr(name, ')') : NULL;
    for (int depth = 0; close && close > name && !strstr(close, "::"); close--) {
        depth += (*close == ')') - (*close == '(');
        if (depth == 0) {
            length = (size_t)(close - name);
            break;
        }
    }
    text_truncate(spelled, 0);
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        bool strips = spelling == WITHOUT_TEMPLATES && !strstr(text_string(spelled), "operator");
        depth += strips && name[i] == '<';
        if (depth == 0)
            text_add_char(spelled, name[i]);
        depth -= depth > 0 && name[i] == '>';
    }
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
