#include "engine/trace/folder.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"

#include <errno.h>
#include <unistd.h>

enum {
    MAX_DIGITS = 19
};

/* Each take_ function steps over what it names, and the dot after it. */
static bool take_word(const char **at, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0 || (*at)[length] != '.')
        return false;
    *at += length + 1;
    return true;
}

static bool take_number(const char **at, uint64_t *number)
{
    size_t length = strspn(*at, "0123456789");
    if (length == 0 || length > MAX_DIGITS || (*at)[length] != '.')
        return false;
    *number = strtoull(*at, NULL, 10);
    *at += length + 1;
    return true;
}

static bool take_id(const char **at, uint64_t *id)
{
    if (take_number(at, id))
        return true;
    size_t length = strcspn(*at, ".");
    if (length == 0 || (*at)[length] != '.')
        return false;
    *id = hash_bytes(HASH_SEED, *at, length);
    *at += length + 1;
    return true;
}

static bool take_pid_and_number(const char **at, TraceName *parsed)
{
    return take_number(at, &parsed->owner) && take_number(at, &parsed->sequence);
}

static bool is_last_part(const char *at, const char *word, TraceNameKind kind, TraceName *parsed)
{
    parsed->kind = kind;
    return strcmp(at, word) == 0;
}

bool trace_name_parse(const char *name, TraceName *parsed)
{
    const char *at = name;
    *parsed = (TraceName){0};
    if (!take_word(&at, "trace"))
        return false;
    if (take_word(&at, "summary"))
        return take_pid_and_number(&at, parsed) &&
               is_last_part(at, "bin", TRACE_NAME_SUMMARY, parsed);
    if (take_word(&at, "snapshot"))
        return take_pid_and_number(&at, parsed) &&
               is_last_part(at, "bin", TRACE_NAME_SNAPSHOT, parsed);
    if (take_word(&at, "sampled"))
        return take_number(&at, &parsed->owner) &&
               is_last_part(at, "bin", TRACE_NAME_SAMPLED, parsed);

    bool is_stream = take_word(&at, "stream");
    if (!(is_stream ? take_id(&at, &parsed->owner) : take_number(&at, &parsed->owner)))
        return false;
    parsed->is_open_annex = !is_stream && is_last_part(at, "annex", TRACE_NAME_ANNEX, parsed);
    if (parsed->is_open_annex)
        return true;
    if (!is_stream && take_word(&at, "annex"))
        return take_number(&at, &parsed->sequence) &&
               is_last_part(at, "bin", TRACE_NAME_ANNEX, parsed);
    if (!is_stream && !take_number(&at, &parsed->tid))
        return is_last_part(at, "ending", TRACE_NAME_ENDING, parsed) ||
               is_last_part(at, "names", TRACE_NAME_NAMES, parsed) ||
               is_last_part(at, "samples", TRACE_NAME_SAMPLES, parsed) ||
               is_last_part(at, "switches", TRACE_NAME_SWITCHES, parsed);
    take_number(&at, &parsed->sequence);
    return is_last_part(at, "bin", is_stream ? TRACE_NAME_STREAM : TRACE_NAME_SEGMENT, parsed);
}

int trace_name_compare(const TraceName *a, const TraceName *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->owner != b->owner)
        return COMPARE(a->owner, b->owner);
    if (a->tid != b->tid)
        return COMPARE(a->tid, b->tid);
    return COMPARE(a->sequence, b->sequence);
}

bool trace_name_is_side_file(const TraceName *name)
{
    return name->is_open_annex || name->kind == TRACE_NAME_ENDING ||
           name->kind == TRACE_NAME_SWITCHES || name->kind == TRACE_NAME_SAMPLES ||
           name->kind == TRACE_NAME_NAMES;
}

bool trace_folder_list(const char *folder, StringList *names, Error *error)
{
    if (access(folder, F_OK) != 0 && errno == ENOENT)
        return true;
    StringList all = {0};
    bool listed = folder_list(folder, &all, error);
    ARRAY_EACH(name, &all) {
        TraceName parsed;
        if (trace_name_parse(*name, &parsed))
            string_list_add(names, *name);
    }
    string_list_free(&all);
    return listed;
}

bool trace_folder_has_trace(const char *folder)
{
    StringList names = {0};
    bool found = false;
    trace_folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        TraceName parsed;
        found |= trace_name_parse(*name, &parsed) && !trace_name_is_side_file(&parsed);
    }
    string_list_free(&names);
    return found;
}

bool trace_folder_clear(const char *folder, Error *error)
{
    StringList names = {0};
    bool ok = trace_folder_list(folder, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);
        if (unlink(path) != 0 && errno != ENOENT && errno != EISDIR)
            ok = error_from_errno(error, "cannot remove the old trace file %s", path);
        free(path);
    }
    string_list_free(&names);
    return ok;
}
