#include "engine/scan/source_index.h"

#include "engine/base/files.h"
#include "engine/base/pattern.h"
#include "engine/scan/ctags.h"
#include "engine/scan/definitions.h"
#include "engine/scan/function_name.h"
#include "engine/scan/source_files.h"

enum {
    SOURCE_SIZE_LIMIT = 256 << 20,
    FILES_A_CTAGS_RUN = 200 /* a scan can be cancelled between runs */
};

typedef struct {
    SourceIndex *index;
    TagList tags;
    size_t next_tag;
    IdMap last_use; /* by name and kind, so that a function lists each once */
} Indexer;

static UseKind kind_of_use(const Token *first, const Token *last, const Token *start)
{
    const Token *angle = last[1].kind == '<' ? token_closing_angle(last + 1) : NULL;
    if ((angle ? angle : last)[1].kind != '(')
        return USE_MENTION;
    bool is_member = first > start && (first[-1].kind == '.' || first[-1].kind == TOKEN_ARROW);
    return is_member ? USE_MEMBER_CALL : USE_CALL;
}

/* Reads A<T>::B::c as "A::B::c", and returns its last word. */
static const Token *read_qualified(const Token *at, Text *name)
{
    for (;; text_add(name, "::")) {
        text_add_bytes(name, at->text, at->length);
        const Token *angle = at[1].kind == '<' ? token_closing_angle(at + 1) : NULL;
        const Token *next = (angle ? angle : at) + 1;
        if (next->kind != TOKEN_SCOPE || next[1].kind != TOKEN_WORD)
            return at;
        at = next + 1;
    }
}

static void add_uses(Indexer *indexer, SourceFunction *user, const Token *first, const Token *last)
{
    SourceIndex *index = indexer->index;
    user->first_use = (uint32_t)index->uses.count;
    Text name = {0};
    for (const Token *at = first; at < last; at++) {
        if (at->kind != TOKEN_WORD || token_is_keyword(at))
            continue;
        text_truncate(&name, 0);
        const Token *end = read_qualified(at, &name);
        NameUse use = {string_pool_id(&index->names, name.data, name.length),
                       kind_of_use(at, end, first)};
        uint32_t earlier = id_map_get(&indexer->last_use, id_pair(use.name, use.kind));
        if (earlier == NO_ID || earlier < user->first_use) {
            id_map_put(&indexer->last_use, id_pair(use.name, use.kind),
                       (uint32_t)index->uses.count);
            ARRAY_PUSH(&index->uses, use);
        }
        at = end;
    }
    user->use_count = (uint32_t)index->uses.count - user->first_use;
    text_free(&name);
}

static void add_macros(Indexer *indexer, uint32_t file, const TokenList *macros)
{
    SourceIndex *index = indexer->index;
    for (const Token *name = macros->items, *end; name->kind != TOKEN_END; name = end + 1) {
        for (end = name; end->kind != TOKEN_END;)
            end++;
        uint32_t id = string_pool_id(&index->names, name->text, name->length);
        SourceFunction macro = {index->names.strings.items[id], file, name->line};
        add_uses(indexer, &macro, name + 1, end);
        if (macro.use_count)
            ARRAY_PUSH(&index->macros, macro);
    }
}

static const Token *first_token_from(const TokenList *code, uint32_t line)
{
    size_t low = 0, high = code->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (code->items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return &code->items[low];
}

/* Whether the scanner found it too. `scanned` is in the order of lines. */
static bool is_scanned(const Tag *tag, const Definition *scanned, size_t count)
{
    const char *name = plain_name_last_part(tag->name);
    for (size_t i = 0; i < count && scanned[i].line <= tag->end_line; i++) {
        const char *other = plain_name_last_part(scanned[i].name);
        bool is_same = strcmp(name, other) == 0 || (string_starts_with(name, "operator") &&
                                                    string_starts_with(other, "operator"));
        if (scanned[i].last->line >= tag->line && (is_same || scanned[i].line == tag->line))
            return true;
    }
    return false;
}

static int compare_definitions(const void *left, const void *right)
{
    const Definition *a = left, *b = right;
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->first, b->first);
}

static void merge_tags(Indexer *indexer, uint32_t file, const TokenList *code,
                       DefinitionList *found)
{
    size_t scanned = found->count, passed = 0;
    for (; indexer->next_tag < indexer->tags.count; indexer->next_tag++) {
        const Tag *tag = &indexer->tags.items[indexer->next_tag];
        if (tag->file != file)
            break;
        while (passed < scanned && found->items[passed].last->line < tag->line)
            passed++;
        if (passed == scanned || !is_scanned(tag, found->items + passed, scanned - passed))
            ARRAY_PUSH(found, (Definition){string_copy(tag->name), tag->line, tag->is_static,
                                           first_token_from(code, tag->line),
                                           first_token_from(code, tag->end_line + 1)});
    }
    ARRAY_SORT(found, compare_definitions);
}

static void index_file(Indexer *indexer, uint32_t id)
{
    SourceIndex *index = indexer->index;
    SourceFile *file = &index->files.items[id];
    Text source = {0};
    Error error;
    if (!file_read(file->path, SOURCE_SIZE_LIMIT, &source, &error)) {
        string_list_add(&index->warnings, error.message);
        text_truncate(&source, 0);
    }
    Tokens tokens;
    DefinitionList found = {0};
    tokens_read(&tokens, text_string(&source));
    definitions_find(&tokens.code, &found);
    merge_tags(indexer, id, &tokens.code, &found);
    file->first_function = (uint32_t)index->functions.count;
    file->function_count = (uint32_t)found.count;
    ARRAY_EACH(definition, &found) {
        SourceFunction function = {string_pool_add(&index->names, definition->name), id,
                                   definition->line, .is_static = definition->is_static,
                                   .is_template = definition->is_template};
        add_uses(indexer, &function, definition->first, definition->last);
        ARRAY_PUSH(&index->functions, function);
    }
    add_macros(indexer, id, &tokens.macros);
    definitions_free(&found);
    tokens_free(&tokens);
    text_free(&source);
}

/* For the files from `first` to before `end`. */
static void list_with_ctags(Indexer *indexer, uint32_t first, uint32_t end)
{
    SourceIndex *index = indexer->index;
    StringList paths = {0};
    for (uint32_t id = first; id < end; id++)
        string_list_add(&paths, index->files.items[id].path);
    tags_free(&indexer->tags);
    indexer->next_tag = 0;
    Error error;
    if (!ctags_list(index->ctags, &paths, &indexer->tags, &error)) {
        string_list_addf(&index->warnings, "%s; using the built-in scanner", error.message);
        free(index->ctags);
        index->ctags = NULL;
    }
    ARRAY_EACH(tag, &indexer->tags)
        tag->file += first;
    string_list_free(&paths);
}

static bool index_functions(SourceIndex *index, ScanOptions options, Error *error)
{
    Indexer indexer = {.index = index};
    index->ctags = options.without_ctags || !index->files.count ? NULL : ctags_find();
    bool ok = true;
    for (uint32_t id = 0; ok && id < index->files.count; id++) {
        if (index->ctags && id % FILES_A_CTAGS_RUN == 0)
            list_with_ctags(&indexer, id,
                            (uint32_t)MIN(id + FILES_A_CTAGS_RUN, index->files.count));
        index_file(&indexer, id);
        ok = progress_report(options.progress, id + 1, index->files.count, error);
    }
    tags_free(&indexer.tags);
    id_map_free(&indexer.last_use);
    return ok;
}

static void add_file(SourceIndex *index, const char *spelling, bool is_given)
{
    char *absolute = path_absolute(spelling);
    if (string_pool_find(&index->names, absolute, strlen(absolute)) == NO_ID) {
        const char *path = string_pool_add(&index->names, absolute);
        const char *given = is_given ? string_pool_add(&index->names, spelling) : NULL;
        ARRAY_PUSH(&index->files,
                   (SourceFile){path, path_below(index->root, path), given, path_is_header(path)});
    }
    free(absolute);
}

SourceIndex *source_index_read(const char *root, ScanOptions options, Error *error)
{
    SourceIndex *index = NEW(SourceIndex);
    index->root = path_absolute(root);
    StringList paths = {0};
    bool ok = source_files_find(root, options.progress, &paths, error);
    for (size_t i = 0; options.sources && i < options.sources->count; i++)
        add_file(index, options.sources->items[i], true);
    ARRAY_EACH(path, &paths)
        if (!options.sources || options.with_own_sources || path_is_header(*path))
            add_file(index, *path, false);
    string_list_free(&paths);
    if (ok && (options.files_only || index_functions(index, options, error)))
        return index;
    source_index_free(index);
    return NULL;
}

void source_index_free(SourceIndex *index)
{
    if (!index)
        return;
    ARRAY_FREE(&index->files);
    ARRAY_FREE(&index->functions);
    ARRAY_FREE(&index->macros);
    ARRAY_FREE(&index->uses);
    string_pool_free(&index->names);
    string_list_free(&index->warnings);
    free(index->ctags);
    free(index->root);
    free(index);
}
