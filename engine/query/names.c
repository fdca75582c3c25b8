#include "engine/query/names.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/string_pool.h"

/* Beyond this, a number tells two functions apart better than their types do. */
enum {
    MAX_ADDED_BYTES = 48
};

/* The ways to write a name, from the shortest. Each function takes the first that is its alone. */
typedef enum {
    FORM_BARE,
    FORM_TEMPLATE,
    FORM_PARAMETERS,
    FORM_BOTH,
    FORM_DEEP_TEMPLATE,
    FORM_DEEP_BOTH,
    FORM_FILE,
    FORM_LINE,
    FORM_NUMBER,
} Form;

typedef struct {
    const char *text;
    DistinctParts parts;
} ShortName;

struct ShortNames {
    ARRAY(ShortName) names; /* by FunctionId */
    StringPool taken;
};

typedef ARRAY(FunctionId) IdList;

static char *abridged(const Function *function, int template_depth, bool with_parameters)
{
    if (function->kind != FUNCTION_CODE)
        return string_copy(function->name);
    return name_abridged(function->name, template_depth, with_parameters);
}

static char *name_in_form(const Function *function, FunctionId id, Form form)
{
    char *bare = abridged(function, 0, false), *name;
    const char *place = path_base_name(function->location);
    if (form == FORM_BARE)
        return bare;
    if (form == FORM_NUMBER)
        name = string_format("%s #%u", bare, id);
    else if (form == FORM_FILE || form == FORM_LINE)
        name = string_format("%s (%.*s)", bare, (int)strcspn(place, form == FORM_FILE ? ":" : ""),
                             place);
    else
        name = abridged(function, form >= FORM_DEEP_TEMPLATE ? 2 : form != FORM_PARAMETERS,
                        form != FORM_TEMPLATE && form != FORM_DEEP_TEMPLATE);
    if (strlen(name) > strlen(bare) + MAX_ADDED_BYTES) {
        free(name);
        return bare;
    }
    free(bare);
    return name;
}

/* Names those of `waiting` that this form tells apart, and leaves the others in the list. */
static void try_form(ShortNames *names, const Profile *profile, IdList *waiting, Form form,
                     StringPool *ambiguous)
{
    StringPool forms = {0};
    IdList form_of = {0}, uses = {0};
    ARRAY_EACH(id, waiting) {
        char *name = name_in_form(profile->functions.items[*id].identity, *id, form);
        uint32_t index = string_pool_id(&forms, name, strlen(name));
        ARRAY_PUSH(&form_of, index);
        ARRAY_EXTEND(&uses, index + 1);
        uses.items[index]++;
        free(name);
    }
    size_t kept = 0;
    for (size_t i = 0; i < form_of.count; i++) {
        const char *name = forms.strings.items[form_of.items[i]];
        bool is_own = uses.items[form_of.items[i]] == 1 &&
                      string_pool_find(ambiguous, name, strlen(name)) == NO_ID &&
                      string_pool_find(&names->taken, name, strlen(name)) == NO_ID;
        if (is_own || form == FORM_NUMBER) {
            names->names.items[waiting->items[i]].text = string_pool_add(&names->taken, name);
        } else {
            string_pool_add(ambiguous, name);
            waiting->items[kept++] = waiting->items[i];
        }
    }
    waiting->count = kept;
    ARRAY_FREE(&form_of);
    ARRAY_FREE(&uses);
    string_pool_free(&forms);
}

typedef struct {
    char *text; /* forwards or backwards */
    size_t *distinct_length;
} Spelling;

static int compare_spellings(const void *a, const void *b)
{
    return strcmp(((const Spelling *)a)->text, ((const Spelling *)b)->text);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static char *reversed(const char *text)
{
    char *copy = string_copy(text);
    for (size_t i = 0, length = strlen(text); i < length; i++)
        copy[i] = text[length - 1 - i];
    return copy;
}

/* In sorted order, the names that share the longest start with a name are its neighbours. */
static void find_distinct_parts(ShortNames *names, bool from_the_end)
{
    ARRAY(Spelling) sorted = {0};
    ARRAY_EACH(name, &names->names) {
        if (name->text && from_the_end)
            ARRAY_PUSH(&sorted, (Spelling){reversed(name->text), &name->parts.tail});
        else if (name->text)
            ARRAY_PUSH(&sorted, (Spelling){string_copy(name->text), &name->parts.head});
    }
    ARRAY_SORT(&sorted, compare_spellings);
    size_t before = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        char *text = sorted.items[i].text;
        size_t after = i + 1 < sorted.count ? common_length(text, sorted.items[i + 1].text) : 0;
        size_t shared = MAX(before, after);
        *sorted.items[i].distinct_length = shared < strlen(text) ? shared + 1 : SIZE_MAX;
        before = after;
        free(text);
    }
    ARRAY_FREE(&sorted);
}

ShortNames *short_names_create(const Profile *profile)
{
    ShortNames *names = NEW(ShortNames);
    ARRAY_EXTEND(&names->names, profile->functions.count);
    IdList waiting = {0};
    for (FunctionId id = 0; id < profile->functions.count; id++)
        if (profile->functions.items[id].identity)
            ARRAY_PUSH(&waiting, id);
    StringPool ambiguous = {0};
    for (Form form = FORM_BARE; waiting.count; form++)
        try_form(names, profile, &waiting, form, &ambiguous);
    string_pool_free(&ambiguous);
    ARRAY_FREE(&waiting);
    find_distinct_parts(names, false);
    find_distinct_parts(names, true);
    return names;
}

void short_names_free(ShortNames *names)
{
    if (!names)
        return;
    ARRAY_FREE(&names->names);
    string_pool_free(&names->taken);
    free(names);
}

const char *short_name(const ShortNames *names, FunctionId function)
{
    const char *text = function < names->names.count ? names->names.items[function].text : NULL;
    return text ? text : "";
}

DistinctParts short_name_distinct_parts(const ShortNames *names, FunctionId function)
{
    return function < names->names.count ? names->names.items[function].parts : (DistinctParts){0};
}

/* The line is left out for code, since editing moves it. */
uint64_t function_key(const Function *function)
{
    uint64_t key = hash_string(hash_string(HASH_SEED, function->name), function->file);
    return (function->kind == FUNCTION_ZONE ? hash_number(key + function->line) : key) | 1;
}

FunctionId function_with_key(const Profile *profile, uint64_t key)
{
    for (FunctionId id = 0; key && id < profile->functions.count; id++) {
        const Function *function = profile->functions.items[id].identity;
        if (function && function_key(function) == key)
            return id;
    }
    return NO_ID;
}
