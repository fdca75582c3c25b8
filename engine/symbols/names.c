#include "engine/symbols/names.h"

#include "engine/base/text.h"

#include <libiberty/demangle.h>

/* Other suffixes, such as "._omp_fn" and ".resolver", name code that is not the function. */
static const char *const clone_suffixes[] = {"isra",       "constprop", "part", "cold",  "lto_priv",
                                             "localalias", "clone",     "llvm", "__uniq"};

/* By the variant's digit. */
static const char *const wrapper_marks[] = {" [deleting]", " [complete]", " [base]"};

static bool is_clone_suffix(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(clone_suffixes); i++)
        if (strcmp(word, clone_suffixes[i]) == 0)
            return true;
    return false;
}

/* A number belongs to the word before it, and goes with that word or follows the name itself. */
static void cut_clone_suffixes(char *name)
{
    for (;;) {
        char *dot = strrchr(name, '.');
        if (!dot || dot == name)
            return;
        if (dot[1] && dot[1 + strspn(dot + 1, "0123456789")] == '\0') {
            *dot = '\0';
            char *word = strrchr(name, '.');
            if (word && !is_clone_suffix(word + 1)) {
                *dot = '.';
                return;
            }
        } else if (is_clone_suffix(dot + 1)) {
            *dot = '\0';
        } else {
            return;
        }
    }
}

char *symbol_display_name(const char *symbol)
{
    char *plain = string_copy_bytes(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0);
    cut_clone_suffixes(plain);
    if (!string_starts_with(plain, "_Z"))
        return plain;
    char *name = cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI);
    if (!name)
        return plain;
    /* `delete` enters a second destructor that calls the first; as one, they would count twice. */
    if (strstr(plain, "D0Ev") && is_gnu_v3_mangled_dtor(plain) == gnu_v3_deleting_dtor) {
        char *marked = string_format("%s%s", name, wrapper_marks[0]);
        free(name);
        name = marked;
    }
    free(plain);
    return name;
}

static int variant_of(const char *symbol)
{
    return (int)is_gnu_v3_mangled_ctor(symbol) + (int)is_gnu_v3_mangled_dtor(symbol);
}

/* The same two letters may stand in any name, so each place is tried. "CI" starts a constructor
 * that is inherited. */
char *symbol_variant_digit(char *symbol)
{
    int variant = string_starts_with(symbol, "_Z") ? variant_of(symbol) : 0;
    for (char *at = symbol + 1; variant && *at; at++) {
        char digit = *at;
        if (!strchr("CDI", at[-1]) || !strchr("012", digit))
            continue;
        *at = digit == '1' ? '2' : '1';
        int changed = variant_of(symbol);
        *at = digit;
        if (changed && changed != variant)
            return at;
    }
    return NULL;
}

char *symbol_wrapper_name(const char *symbol)
{
    char *copy = string_copy(symbol), *digit = symbol_variant_digit(copy),
         *name = symbol_display_name(symbol);
    char *marked =
        string_format("%s%s", name, digit && *digit != '0' ? wrapper_marks[*digit - '0'] : "");
    free(name);
    free(copy);
    return marked;
}

size_t symbol_unmarked_length(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(wrapper_marks); i++)
        if (string_ends_with(name, wrapper_marks[i]))
            return strlen(name) - strlen(wrapper_marks[i]);
    return strlen(name);
}
