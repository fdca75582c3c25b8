/* Four kinds of line matter:
 *
 *     define i32 @name(i32 %0) #3 !dbg !9 {
 *     attributes #3 = { nounwind "instrument-function-entry"="__cyg_profile_func_enter" }
 *     !9 = distinct !DISubprogram(name: "name", file: !1)
 *     !1 = !DIFile(filename: "a.c", directory: "/src")
 *
 * Each group of attributes gets a twin without the marks, and a function changes groups. */
#include "engine/compile/llvm_ir.h"

#include "engine/base/files.h"
#include "engine/base/id_map.h"
#include "engine/compile/llvm_pads.h"

#include <ctype.h>

#define HOOK_MARK "\"instrument-function-"

typedef struct {
    StringList lines;
    IdMap metadata_lines; /* !N -> its line */
    IdMap naked_groups; /* #N -> its line. A hook would destroy the arguments of such a function. */
    IdMap coroutine_groups;
    unsigned long group_count;
} Module;

/* LLVM escapes a quote, a backslash and any odd byte as \XX, or a backslash as two. */
static char *read_quoted(const char *quote)
{
    Text text = {0};
    for (const char *at = quote + 1; *at && *at != '"'; at++) {
        if (*at == '\\' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            text_add_char(&text, (char)strtol((char[]){at[1], at[2], 0}, NULL, 16));
            at += 2;
        } else {
            at += at[0] == '\\' && at[1] == '\\';
            text_add_char(&text, *at);
        }
    }
    return text_take(&text);
}

/* What follows `part`, where it stands outside quotes; else NULL. */
static const char *after(const char *line, const char *part)
{
    bool is_quoted = false;
    for (; line && *line; line++) {
        if (!is_quoted && *line == *part && string_starts_with(line, part))
            return line + strlen(part);
        is_quoted ^= *line == '"';
    }
    return NULL;
}

static const char *metadata_named_by(const Module *module, const char *line, const char *field)
{
    const char *number = after(line, field);
    uint32_t index =
        number ? id_map_get(&module->metadata_lines, strtoul(number, NULL, 10)) : NO_ID;
    return index == NO_ID ? NULL : module->lines.items[index];
}

static char *file_of(const Module *module, const char *definition)
{
    const char *subprogram = metadata_named_by(module, definition, "!dbg !");
    const char *file = metadata_named_by(module, subprogram, " file: !");
    const char *name_field = after(file, "filename: "), *folder_field = after(file, "directory: ");
    if (!name_field || !folder_field)
        return NULL;
    char *name = read_quoted(name_field), *folder = read_quoted(folder_field);
    char *path = path_join(folder, name);
    free(name);
    free(folder);
    return path;
}

/* Returns whether the function has hooks in the shape that it has here. */
static bool add_definition(const Module *module, const char *line, HookFilter filter, Text *result)
{
    const char *name = after(line, "@"), *group = after(name, " #");
    if (!group) {
        text_add(result, line);
        return false;
    }
    char *symbol = *name == '"' ? read_quoted(name) : string_copy_bytes(name, strcspn(name, "("));
    char *file = file_of(module, line), *rest;
    unsigned long number = strtoul(group, &rest, 10);
    /* A first byte of 1 marks a name that was given by asm("..."). */
    bool is_hooked = id_map_get(&module->naked_groups, number) == NO_ID &&
                     filter.keeps_hooks(filter.context, symbol + (*symbol == 1), file);
    if (!is_hooked)
        number += module->group_count;
    text_addf(result, "%.*s%lu%s", (int)(group - line), line, number, rest);
    free(file);
    free(symbol);
    return is_hooked && id_map_get(&module->coroutine_groups, number) == NO_ID;
}

/* Tail calls are turned off only for the sake of the hooks. LLVM sorts the attributes by name. */
static char *next_mark(char *attributes)
{
    char *mark = strstr(attributes, "\"disable-tail-calls\"");
    return mark ? mark : strstr(attributes, HOOK_MARK);
}

/* The added attribute means nothing to LLVM, which refuses an empty group. */
static void add_twin(const Module *module, const char *line, Text *result)
{
    char *rest;
    unsigned long number = strtoul(after(line, "#"), &rest, 10);
    text_addf(result, "\nattributes #%lu", number + module->group_count);
    for (char *mark; (mark = next_mark(rest)); rest = mark + strcspn(mark, " ")) {
        text_add_bytes(result, rest, (size_t)(mark - rest));
        text_add(result, "\"unhooked\"");
    }
    text_add(result, rest);
}

static bool is_coroutine_group(const char *line)
{
    return string_starts_with(line, "attributes #") &&
           (after(line, " presplitcoroutine ") || strstr(line, "\"coroutine.presplit\""));
}

/* Source hooks go in before a coroutine is split into the part that starts it and those that resume
 * and destroy it, and only the first would have both. So it gets those that go in after inlining,
 * and is not inlined. */
static void add_coroutine_group(const char *line, Text *result)
{
    const char *rest = after(line, "{");
    bool has_source_hooks = rest && strstr(rest, HOOK_MARK "entry\"");
    if (!has_source_hooks) {
        text_add(result, line);
        return;
    }
    text_addf(result, "%.*s%s", (int)(rest - line), line,
              after(line, " alwaysinline ") ? "" : " noinline");
    for (const char *mark; (mark = strstr(rest, HOOK_MARK));) {
        const char *end = strchrnul(mark + 1, '"');
        text_addf(result, "%.*s-inlined", (int)(end - rest), rest);
        rest = end;
    }
    text_add(result, rest);
}

/* LLVM prints no definition for a struct that only a template argument uses, and then refuses its
 * own text. Such a value never reaches the debug info. NULL for any other line. */
static const char *find_struct_argument(const char *line)
{
    const char *value =
        *line == '!' ? after(after(line, " = !DITemplateValueParameter("), "value: ") : NULL;
    return after(value, "%") && !after(value, "*") ? value : NULL;
}

static void add_lines(const Module *module, const char *text, HookFilter filter, Text *result)
{
    bool marks_pads = strstr(text, HOOK_MARK "entry\"") && strstr(text, " = landingpad ");
    bool has_typed_pointers = strstr(text, " = landingpad { i8*") != NULL;
    const char *hooked = NULL;
    for (size_t i = 0; i < module->lines.count; i++) {
        const char *line = module->lines.items[i];
        const char *next = i + 1 < module->lines.count ? module->lines.items[i + 1] : "";
        const char *struct_argument = find_struct_argument(line);
        if (string_starts_with(line, "define "))
            hooked = add_definition(module, line, filter, result) ? line : NULL;
        else if (is_coroutine_group(line))
            add_coroutine_group(line, result);
        else if (struct_argument)
            text_addf(result, "%.*snull)", (int)(struct_argument - line), line);
        else
            text_add(result, line);
        if (string_starts_with(line, "attributes #"))
            add_twin(module, line, result);
        if (marks_pads && hooked && llvm_pad_ends_at(line, next))
            llvm_pad_add_call(hooked, has_typed_pointers, result);
        text_add_char(result, '\n');
    }
    if (marks_pads)
        llvm_pad_declare_hook(text, has_typed_pointers, result);
}

void llvm_ir_filter_hooks(const char *text, HookFilter filter, Text *result)
{
    Module module = {0};
    string_list_split(&module.lines, text, "\n");
    for (uint32_t i = 0; i < module.lines.count; i++) {
        const char *line = module.lines.items[i];
        if (line[0] == '!' && isdigit((unsigned char)line[1]))
            id_map_put(&module.metadata_lines, strtoul(line + 1, NULL, 10), i);
        if (!string_starts_with(line, "attributes #"))
            continue;
        unsigned long group = strtoul(after(line, "#"), NULL, 10);
        module.group_count = MAX(module.group_count, group + 1);
        if (after(line, " naked "))
            id_map_put(&module.naked_groups, group, i);
        if (is_coroutine_group(line))
            id_map_put(&module.coroutine_groups, group, i);
    }
    add_lines(&module, text, filter, result);
    id_map_free(&module.metadata_lines);
    id_map_free(&module.naked_groups);
    id_map_free(&module.coroutine_groups);
    string_list_free(&module.lines);
}
