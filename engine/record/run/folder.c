#include "engine/record/run/folder.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/attachables.h"
#include "engine/trace/folder.h"

#include <unistd.h>

#define REVIEW_INTERVAL_NS (200 * NS_PER_MS)

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_kept(const RunFolder *folder, char *const *name)
{
    return folder->kept.count &&
           bsearch(name, folder->kept.items, folder->kept.count, sizeof *name, compare_names);
}

bool run_folder_open(RunFolder *folder, const char *path, ClaimKind kind, Error *error)
{
    *folder = (RunFolder){.kind = kind};
    if (!trace_claim_open(&folder->claim, path, kind, error) ||
        (kind == CLAIM_ADD && !trace_folder_list(path, &folder->kept, error))) {
        run_folder_close(folder);
        return error_hint(error, "choose another folder for the trace with --dir");
    }
    ARRAY_SORT(&folder->kept, compare_names);
    return true;
}

bool run_folder_make_room(RunFolder *folder, Error *error)
{
    folder->has_begun = true;
    folder->next_review_ns = clock_now_ns() + REVIEW_INTERVAL_NS;
    if (folder->kind != CLAIM_RECORD)
        return true;
    /* A program that a viewer has left closes its trace only at its next call. */
    Attachables waiting = attachables_list();
    ProcessIds idle = {0};
    ARRAY_EACH(program, &waiting)
        ARRAY_PUSH(&idle, (uint32_t)program->pid);
    bool ok = trace_claim_make_room(&folder->claim, &idle, error);
    ARRAY_FREE(&idle);
    attachables_free(&waiting);
    return ok;
}

void run_folder_tick(RunFolder *folder)
{
    if (folder->kind != CLAIM_RECORD || clock_now_ns() < folder->next_review_ns)
        return;
    trace_claim_review(&folder->claim);
    folder->next_review_ns = clock_now_ns() + REVIEW_INTERVAL_NS;
}

static StringList list_new_files(const RunFolder *folder, bool wants_side_files)
{
    const TraceClaim *claim = &folder->claim;
    StringList names = {0}, paths = {0};
    trace_folder_list(claim->staging ? claim->staging : claim->folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        TraceName parsed;
        if (trace_name_parse(*name, &parsed) &&
            trace_name_is_side_file(&parsed) == wants_side_files && !is_kept(folder, name))
            string_list_take(&paths, path_join(claim->folder, *name));
    }
    string_list_free(&names);
    return paths;
}

bool run_folder_has_new_trace(const RunFolder *folder)
{
    StringList paths = list_new_files(folder, false);
    bool has_one = paths.count;
    string_list_free(&paths);
    return has_one;
}

bool run_folder_commit(RunFolder *folder, Error *error)
{
    return trace_claim_commit(&folder->claim, error);
}

void run_folder_close(RunFolder *folder)
{
    /* Side files without their trace would be taken for part of the one that is kept. */
    if (folder->has_begun && folder->kind == CLAIM_ADD && !run_folder_has_new_trace(folder)) {
        StringList paths = list_new_files(folder, true);
        ARRAY_EACH(path, &paths)
            unlink(*path);
        string_list_free(&paths);
    }
    trace_claim_close(&folder->claim);
    string_list_free(&folder->kept);
    *folder = (RunFolder){0};
}
