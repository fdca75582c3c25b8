#include "engine/record/annex.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/process/helper.h"
#include "engine/record/recording_thread.h"
#include "engine/trace/chunked/layout.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

enum {
    UNITS_PER_MB = (1 << 20) / TRACE_ANNEX_UNIT,
    /* Few programs write any of the first. The second lasts several busy threads for some looks. */
    FIRST_ROOM = 8 * UNITS_PER_MB,
    ROOM_IN_USE = 64 * UNITS_PER_MB,
    LOOK_MS = 10,
    CLOSING_TRIES = 100,
    INHERITED_FROM = 900 /* far above the descriptors that a program counts on getting */
};

struct Annex {
    char *folder, *path;
    int file, inherited;
    struct trace_annex *head;
    uint32_t head_units, ready;
    uint64_t min_free;
    RecordingThread thread;
    pid_t janitor;
    int lifeline;
};

static off_t bytes_of(uint32_t units)
{
    return (off_t)units * TRACE_ANNEX_UNIT;
}

/* The trace's other files need most of the disk. Past the limit on a file's size we would die. */
static uint32_t units_to_spare(const Annex *annex)
{
    struct statvfs disk;
    struct rlimit limit;
    uint64_t bytes = (uint64_t)bytes_of(UINT32_MAX / 2 - annex->ready);
    if (fstatvfs(annex->file, &disk) == 0 && disk.f_blocks)
        bytes = MIN(bytes, subtract_or_zero(disk.f_bavail * disk.f_frsize, annex->min_free) / 4);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
        bytes = MIN(bytes, subtract_or_zero(limit.rlim_cur, (uint64_t)bytes_of(annex->ready)));
    return (uint32_t)(bytes / TRACE_ANNEX_UNIT);
}

static bool extend(Annex *annex, uint32_t units)
{
    units = MIN(units, units_to_spare(annex));
    if (!units || posix_fallocate(annex->file, bytes_of(annex->ready), bytes_of(units)) != 0)
        return false;
    annex->ready += units;
    return true;
}

/* Any process of the run can write to the head, so what it says is kept within bounds. */
static uint32_t units_claimed(const Annex *annex)
{
    return MIN(LOAD(annex->head->claimed), annex->ready);
}

static void stay_ahead(Annex *annex)
{
    uint32_t wanted = MAX(units_claimed(annex), LOAD(annex->head->wanted));
    if (wanted <= annex->head_units || (uint64_t)wanted + ROOM_IN_USE / 2 <= annex->ready)
        return;
    if (extend(annex, ROOM_IN_USE))
        STORE(annex->head->ready, annex->ready);
    else
        STORE(annex->head->stuck_at, annex->ready);
}

static void *keep_ready(void *context)
{
    Annex *annex = context;
    struct pollfd stop = {annex->thread.stop_request, POLLIN};
    while (poll(&stop, 1, LOOK_MS) <= 0)
        stay_ahead(annex);
    return NULL;
}

static bool write_head(Annex *annex)
{
    struct stat folder;
    uint32_t page = (uint32_t)getpagesize();
    annex->head_units = page / TRACE_ANNEX_UNIT;
    if (stat(annex->folder, &folder) != 0 || !extend(annex, FIRST_ROOM) ||
        annex->ready < annex->head_units)
        return false;
    void *head = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, annex->file, 0);
    if (head == MAP_FAILED)
        return false;
    uint32_t order = HOST_IS_BIG_ENDIAN ? TRACE_FILE_BIG_ENDIAN : 0;
    annex->head = head;
    *annex->head = (struct trace_annex){{TRACE_MAGIC_EVENTS, TRACE_VERSION, sizeof(uint32_t), page,
                                         TRACE_FILE_IN_PLACE | TRACE_FILE_SHARED | order},
                                        .magic = TRACE_ANNEX_MAGIC,
                                        .claimed = annex->head_units,
                                        .ready = annex->ready,
                                        .is_run_filtered = prctl(PR_GET_SECCOMP) > 0,
                                        .run_pid = (uint32_t)getpid(),
                                        .folder_inode = folder.st_ino};
    return true;
}

/* A process that outlives the run would die of touching a part that was cut off. */
static bool end_claims(Annex *annex)
{
    STORE(annex->head->ready, 0);
    for (int tries = 0; LOAD(annex->head->claimers) && tries < CLOSING_TRIES; tries++)
        usleep(1000);
    return !LOAD(annex->head->claimers);
}

/* Gives back the room that no process has claimed. False if that was all, and the file is gone. */
static bool trim(Annex *annex)
{
    bool may_cut = annex->head && end_claims(annex);
    uint32_t claimed = annex->head ? units_claimed(annex) : 0;
    if (claimed <= annex->head_units) {
        unlink(annex->path);
        return false;
    }
    if (may_cut)
        (void)!ftruncate(annex->file, bytes_of(claimed)); /* zeros at the end do no harm */
    return true;
}

/* The janitor's copy knows only the size that the file had at first. */
static void trim_after_kill(void *context)
{
    Annex *annex = context;
    annex->ready = (uint32_t)(lseek(annex->file, 0, SEEK_END) / TRACE_ANNEX_UNIT);
    trim(annex);
}

Annex *annex_create(const char *folder, uint64_t min_free, StringList *environment)
{
    Annex *annex = NEW(Annex);
    *annex = (Annex){.folder = string_copy(folder),
                     .path = string_format("%s/trace.%d.annex", folder, (int)getpid()),
                     .inherited = -1,
                     .min_free = min_free};
    annex->file = open(annex->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (annex->file < 0 || !write_head(annex) ||
        !recording_thread_start(&annex->thread, keep_ready, annex, NULL)) {
        annex_free(annex);
        return NULL;
    }
    annex->janitor = helper_start_janitor(annex->file, &annex->lifeline, trim_after_kill, annex);
    /* Only root's programs can shut themselves out of the folder and then start another. */
    if (geteuid() == 0)
        annex->inherited = fcntl(annex->file, F_DUPFD, INHERITED_FROM);
    string_list_addf(environment, TRACE_ANNEX_VARIABLE "=%d:%s", annex->inherited, annex->path);
    return annex;
}

void annex_close_inherited(Annex *annex)
{
    if (annex->inherited >= 0)
        close(annex->inherited);
    annex->inherited = -1;
}

static void rename_as_trace(const Annex *annex)
{
    char *path = NULL;
    for (uint32_t sequence = 0; !path || path_exists(path); sequence++) {
        free(path);
        path = string_format("%s.%u.bin", annex->path, sequence);
    }
    rename(annex->path, path);
    free(path);
}

void annex_close(Annex *annex)
{
    if (annex->file < 0)
        return;
    recording_thread_stop(&annex->thread);
    annex_close_inherited(annex);
    if (trim(annex))
        rename_as_trace(annex);
    if (annex->janitor > 0)
        helper_dismiss(annex->janitor, annex->lifeline);
    close(annex->file);
    annex->file = -1;
}

void annex_free(Annex *annex)
{
    if (!annex)
        return;
    annex_close(annex);
    if (annex->head)
        munmap(annex->head, (size_t)bytes_of(annex->head_units));
    free(annex->folder);
    free(annex->path);
    free(annex);
}
