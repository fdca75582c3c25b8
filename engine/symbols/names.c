#include "engine/symbols/names.h"

#include "engine/base/text.h"
#include "engine/symbols/llvm_demangler.h"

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

/* libiberty spells names as gdb and perf do, and as stored reports and configs have them. It cannot
 * read C++20's constraints, C++23's `this` parameters or a symbol over 1 KB, which LLVM can. */
static char *demangle_cxx(const char *symbol)
{
    char *name = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
    return name ? name : llvm_demangle(symbol);
}

/* The same two characters may stand in any name, but there another digit gives another name. They
 * may also belong to the constructor around a local class. Then the symbol is still a constructor's
 * when an operator's code takes their place. */
static bool tells_variant(const char *symbol, size_t digit, const char *name)
{
    char *trial = string_copy(symbol);
    trial[digit] = symbol[digit] == '1' ? '2' : '1';
    char *other_name = llvm_demangle(trial);
    trial[digit - 1] = 'p';
    trial[digit] = 'l';
    bool tells = string_equal(other_name, name) && !llvm_is_constructor_or_destructor(trial);
    free(other_name);
    free(trial);
    return tells;
}

/* "CI" starts a constructor that is inherited. */
char *symbol_variant_digit(char *symbol)
{
    if (!string_starts_with(symbol, "_Z") || !llvm_is_constructor_or_destructor(symbol))
        return NULL;
    char *name = llvm_demangle(symbol), *at = symbol + 1;
    while (*at && !(strchr("CDI", at[-1]) && strchr("012", *at) &&
                    tells_variant(symbol, (size_t)(at - symbol), name)))
        at++;
    free(name);
    return *at ? at : NULL;
}

static char *without_suffixes(const char *symbol)
{
    char *plain = string_copy_bytes(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0);
    cut_clone_suffixes(plain);
    return plain;
}

char *symbol_demangled(const char *symbol)
{
    if (!string_starts_with(symbol, "_Z") && !string_starts_with(symbol, "_R"))
        return NULL;
    /* Rust's older symbols are valid C++ too, but would keep their escapes and their hash. */
    char *plain = without_suffixes(symbol), *name = rust_demangle(plain, 0);
    if (!name && plain[1] == 'Z')
        name = demangle_cxx(plain);
    /* `delete` enters a second destructor that calls the first; as one, they would count twice. */
    const char *digit = name && strstr(plain, "D0") ? symbol_variant_digit(plain) : NULL;
    if (digit && *digit == '0') {
        char *marked = string_format("%s%s", name, wrapper_marks[0]);
        free(name);
        name = marked;
    }
    free(plain);
    return name;
}

char *symbol_display_name(const char *symbol)
{
    char *name = symbol_demangled(symbol);
    return name ? name : without_suffixes(symbol);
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
