/* Before LLVM 15 a function's address cannot be written without its type, which is what remains of
 *
 *     define dso_local noundef i32 @name(%"class.A"* noundef align 8 %0, ...) #3 {
 *
 * without attributes and names. */
#include "engine/compile/llvm_pads.h"

#include <string.h>

#define HOOK "@__cyg_profile_func_exit("

static bool is_clause(const char *line)
{
    const char *word = line + strspn(line, " ");
    return word > line &&
           (string_equal(word, "cleanup") || string_starts_with(word, "cleanup,") ||
            string_starts_with(word, "catch ") || string_starts_with(word, "filter "));
}

bool llvm_pad_ends_at(const char *line, const char *next)
{
    return is_clause(line) && !is_clause(next);
}

/* The first of `stops` that stands outside quotes and brackets, or the end. */
static const char *find_outside(const char *at, const char *stops)
{
    bool is_quoted = false;
    for (int depth = 0; *at && (is_quoted || depth > 0 || !strchr(stops, *at)); at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted)
            depth += (strchr("([{<", *at) != NULL) - (strchr(")]}>", *at) != NULL);
    }
    return at;
}

/* A type has a space before a function's parameters and before an address space. */
static const char *word_end(const char *word)
{
    const char *end = find_outside(word, " ,)");
    while (string_starts_with(end, " (") || string_starts_with(end, " addrspace("))
        end = find_outside(end + 1, " ,)");
    return end;
}

static void add_parameter_types(const char *list, Text *result)
{
    while (*list && *list != ')') {
        text_add_bytes(result, list, (size_t)(word_end(list) - list));
        list = find_outside(list, ",)");
        if (*list == ',') {
            text_add(result, ", ");
            list += strspn(list, ", ");
        }
    }
}

void llvm_pad_add_call(const char *definition, bool has_typed_pointers, Text *result)
{
    const char *type = definition, *name = definition;
    while (*name && *name != '@') {
        type = name;
        name = word_end(name);
        name += *name != '\0';
    }
    const char *parameters = find_outside(name, "(");
    int name_length = (int)(parameters - name);
    if (!*parameters)
        return;
    if (!has_typed_pointers) {
        text_addf(result, "\n  call void " HOOK "ptr null, ptr %.*s)", name_length, name);
        return;
    }
    text_addf(result, "\n  call void " HOOK "i8* null, i8* bitcast (%.*s(", (int)(name - type),
              type);
    add_parameter_types(parameters + 1, result);
    text_addf(result, ")* %.*s to i8*))", name_length, name);
}

void llvm_pad_declare_hook(const char *module, bool has_typed_pointers, Text *result)
{
    const char *pointer = has_typed_pointers ? "i8*" : "ptr";
    if (!strstr(module, HOOK))
        text_addf(result, "declare void " HOOK "%s, %s) nounwind\n", pointer, pointer);
}
