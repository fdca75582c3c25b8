/* There are two locks. That on the folder is shared with the janitor, so it lasts until the folder
 * is settled. That on the hidden folder dies with the command, and so tells others whether the
 * hidden folder is in use or is a leftover. */
#include "engine/trace/write/claim.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/process/helper.h"
#include "engine/trace/write/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A janitor first waits until the killed command's program has been stopped. */
#define JANITOR_PATIENCE_NS (10 * NS_PER_S)
#define EXIT_PATIENCE_NS (500 * NS_PER_MS)

enum {
    PAUSE_MS = 5,
    ATTEMPTS = 20
};

static int open_folder(const char *path, int flags)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
}

static bool is_abandoned(const char *folder)
{
    char *path = path_join(folder, REPLACEMENT_FOLDER);
    int hidden = open_folder(path, O_NOFOLLOW);
    free(path);
    if (hidden < 0)
        return false;
    struct stat status;
    bool is_left = fstat(hidden, &status) == 0 && status.st_uid == geteuid() &&
                   flock(hidden, LOCK_SH | LOCK_NB) == 0;
    close(hidden);
    return is_left;
}

void trace_claim_recover(const char *folder)
{
    uint64_t deadline_ns = clock_now_ns() + JANITOR_PATIENCE_NS;
    for (bool is_busy = true; is_busy && clock_now_ns() < deadline_ns && is_abandoned(folder);) {
        int lock = open_folder(folder, 0);
        if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
            replacement_settle(folder, NULL);
            is_busy = false;
        } else {
            is_busy = errno == EWOULDBLOCK;
            poll(NULL, 0, PAUSE_MS);
        }
        close(lock);
    }
}

static bool is_being_imported(const char *folder)
{
    char *staging = path_join(folder, REPLACEMENT_STAGING);
    bool is_staged = path_exists(staging);
    free(staging);
    return is_staged;
}

/* The holder may be about to leave. A file system without locks does without. */
static bool take_lock(TraceClaim *claim, ClaimKind kind, Error *error)
{
    int lock = open_folder(claim->folder, 0);
    if (lock < 0)
        return error_from_errno(error, "cannot open %s", claim->folder);
    claim->lock = lock;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (flock(lock, (kind < CLAIM_RECORD ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 ||
            errno != EWOULDBLOCK || (kind == CLAIM_JOIN && !is_being_imported(claim->folder)))
            return true;
        poll(NULL, 0, PAUSE_MS);
    }
    claim->created_folder = false;
    error_set(error, ERROR_SYSTEM, "another %s into %s",
              is_being_imported(claim->folder) ? "callsight is writing" : "run is recording",
              claim->folder);
    return error_hint(error, "wait for it to end, or choose another folder");
}

static uint32_t find_recording_process(const char *folder, const ProcessIds *idle)
{
    ProcessIds pids = trace_recording_processes(folder);
    uint32_t found = 0;
    ARRAY_EACH(pid, &pids) {
        bool is_idle = false;
        ARRAY_EACH(other, idle)
            is_idle |= *other == *pid;
        found = is_idle ? found : *pid;
    }
    ARRAY_FREE(&pids);
    return found;
}

/* A program that was started by hand takes no lock. One whose run was killed is about to end. */
static bool check_nobody_records(const char *folder, const ProcessIds *idle, Error *error)
{
    uint32_t pid = find_recording_process(folder, idle);
    for (uint64_t start = clock_now_ns(); pid && clock_now_ns() - start < EXIT_PATIENCE_NS;) {
        poll(NULL, 0, PAUSE_MS);
        pid = find_recording_process(folder, idle);
    }
    if (!pid)
        return true;
    error_set(error, ERROR_SYSTEM, "process %u is recording into %s", pid, folder);
    return error_hint(error, "end it first, or choose another folder");
}

static void settle_after_kill(void *context)
{
    const TraceClaim *claim = context;
    /* The staging folder may hold a claim of its own, whose janitor is at work too. */
    for (int attempt = 0; attempt < ATTEMPTS && !replacement_settle(claim->folder, NULL); attempt++)
        poll(NULL, 0, PAUSE_MS);
    if (claim->created_folder)
        rmdir(claim->folder);
}

static bool start_janitor(TraceClaim *claim, Error *error)
{
    int lifeline;
    pid_t pid = helper_start_janitor(claim->lock, &lifeline, settle_after_kill, claim);
    if (pid < 0)
        return error_from_errno(error, "cannot start a process");
    claim->lifeline = lifeline;
    claim->janitor = pid;
    return true;
}

static bool begin_replacement(TraceClaim *claim, ClaimKind kind, Error *error)
{
    if (!replacement_settle(claim->folder, error) || !start_janitor(claim, error))
        return false;
    char *hidden = path_join(claim->folder, REPLACEMENT_FOLDER);
    if (kind == CLAIM_STAGE)
        claim->staging = path_join(claim->folder, REPLACEMENT_STAGING);
    bool ok =
        (mkdir(hidden, S_IRWXU) == 0 && (!claim->staging || mkdir(claim->staging, S_IRWXU) == 0)) ||
        error_from_errno(error, "cannot write in %s", claim->folder);
    claim->sign_of_life = open_folder(hidden, O_NOFOLLOW);
    flock(claim->sign_of_life, LOCK_EX);
    free(hidden);
    return ok;
}

static bool end_replacement(TraceClaim *claim, Error *error)
{
    if (!claim->janitor)
        return true;
    bool ok = replacement_settle(claim->folder, error);
    helper_dismiss(claim->janitor, claim->lifeline);
    if (claim->sign_of_life > 0)
        close(claim->sign_of_life);
    claim->janitor = claim->lifeline = claim->sign_of_life = 0;
    return ok;
}

bool trace_claim_open(TraceClaim *claim, const char *folder, ClaimKind kind, Error *error)
{
    *claim = (TraceClaim){.folder = string_copy(folder), .created_folder = !path_exists(folder)};
    if (!folder_create(folder, error))
        return false;
    if (access(folder, W_OK | X_OK) != 0)
        return error_from_errno(error, "cannot write in %s", folder);
    trace_claim_recover(folder);
    return take_lock(claim, kind, error) &&
           (kind != CLAIM_STAGE || check_nobody_records(folder, &(ProcessIds){0}, error)) &&
           (kind < CLAIM_RECORD || begin_replacement(claim, kind, error));
}

bool trace_claim_make_room(TraceClaim *claim, const ProcessIds *idle, Error *error)
{
    return check_nobody_records(claim->folder, idle, error) &&
           replacement_put_aside(claim->folder, error);
}

void trace_claim_review(TraceClaim *claim)
{
    if (claim->janitor && replacement_recording_wins(claim->folder))
        end_replacement(claim, NULL);
}

bool trace_claim_has_earlier_trace(const TraceClaim *claim)
{
    return replacement_has_earlier_trace(claim->folder);
}

bool trace_claim_is_last(TraceClaim *claim)
{
    return flock(claim->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool trace_claim_commit(TraceClaim *claim, Error *error)
{
    return (!claim->staging || replacement_put_aside(claim->folder, error)) &&
           end_replacement(claim, error);
}

void trace_claim_close(TraceClaim *claim)
{
    end_replacement(claim, NULL);
    if (claim->created_folder)
        rmdir(claim->folder);
    if (claim->lock) {
        /* A child that another thread is starting may have a copy of the descriptor. */
        flock(claim->lock, LOCK_UN);
        close(claim->lock);
    }
    free(claim->folder);
    free(claim->staging);
    *claim = (TraceClaim){0};
}
