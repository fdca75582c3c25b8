#include "engine/record/run/folder.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/process/helper.h"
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

/* Side files without their trace would be taken for part of the one that is kept. While another
 * command shares the folder, they may be its own. */
static void remove_stray_files(void *context)
{
    RunFolder *folder = context;
    if (run_folder_has_new_trace(folder) || !trace_claim_is_last(&folder->claim))
        return;
    StringList paths = list_new_files(folder, true);
    ARRAY_EACH(path, &paths)
        unlink(*path);
    string_list_free(&paths);
}

static void tidy_after_kill(void *context)
{
    RunFolder *folder = context;
    remove_stray_files(folder);
    trace_claim_close(&folder->claim);
}

bool run_folder_make_room(RunFolder *folder, Error *error)
{
    folder->next_review_ns = clock_now_ns() + REVIEW_INTERVAL_NS;
    if (folder->kind == CLAIM_ADD) {
        folder->janitor =
            helper_start_janitor(folder->claim.lock, &folder->lifeline, tidy_after_kill, folder);
        return folder->janitor > 0 || error_from_errno(error, "cannot start a process");
    }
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

int run_folder_lifeline(const RunFolder *folder)
{
    return folder->kind == CLAIM_ADD ? folder->lifeline : folder->claim.lifeline;
}

void run_folder_tick(RunFolder *folder)
{
    if (folder->kind != CLAIM_RECORD || clock_now_ns() < folder->next_review_ns)
        return;
    trace_claim_review(&folder->claim);
    folder->next_review_ns = clock_now_ns() + REVIEW_INTERVAL_NS;
}

bool run_folder_commit(RunFolder *folder, Error *error)
{
    return trace_claim_commit(&folder->claim, error);
}

void run_folder_close(RunFolder *folder)
{
    if (folder->janitor > 0) {
        remove_stray_files(folder);
        helper_dismiss(folder->janitor, folder->lifeline);
    }
    trace_claim_close(&folder->claim);
    string_list_free(&folder->kept);
    *folder = (RunFolder){0};
}
