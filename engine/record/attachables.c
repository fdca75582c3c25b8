#include "engine/record/attachables.h"

#include "engine/process/live_process.h"
#include "runtime/format.h"

#include <signal.h>
#include <sys/shm.h>
#include <unistd.h>

static int compare_segments(const void *left, const void *right)
{
    return COMPARE(((const ControlSegment *)left)->pid, ((const ControlSegment *)right)->pid);
}

ControlSegments control_segments_list(void)
{
    ControlSegments segments = {0};
    struct shm_info info;
    int last = shmctl(0, SHM_INFO, (struct shmid_ds *)(void *)&info);
    for (int index = 0; index <= last; index++) {
        struct shmid_ds status;
        int id = shmctl(index, SHM_STAT, &status);
        if (id >= 0 && status.shm_segsz == sizeof(struct trace_control) &&
            status.shm_perm.cuid == geteuid() && status.shm_perm.uid == geteuid() &&
            (status.shm_perm.mode & (0777 | SHM_DEST)) == (0600 | SHM_DEST) &&
            status.shm_cpid > 0 && kill(status.shm_cpid, 0) == 0)
            ARRAY_PUSH(&segments, (ControlSegment){id, status.shm_cpid});
    }
    ARRAY_SORT(&segments, compare_segments);
    return segments;
}

struct trace_control *control_map(ControlSegment segment, int flags)
{
    struct trace_control *control = shmat(segment.id, NULL, flags);
    if ((intptr_t)control == -1)
        return NULL;
    if (__atomic_load_n(&control->magic, __ATOMIC_SEQ_CST) == TRACE_CONTROL_MAGIC)
        return control;
    shmdt(control);
    return NULL;
}

bool control_has_viewer(const struct trace_control *control)
{
    return __atomic_load_n(&control->presence.futex, __ATOMIC_SEQ_CST) & TRACE_CONTROL_HOLDER_MASK;
}

Attachables attachables_list(void)
{
    static const char *const modes[] = {[TRACE_MODE_EVENTS] = "events",
                                        [TRACE_MODE_SUMMARY] = "summary",
                                        [TRACE_MODE_TREE] = "tree",
                                        [TRACE_MODE_RING] = "ring"};
    Attachables found = {0};
    ControlSegments segments = control_segments_list();
    ARRAY_EACH(segment, &segments) {
        const struct trace_control *control = control_map(*segment, SHM_RDONLY);
        if (!control)
            continue;
        uint32_t mode = __atomic_load_n(&control->mode, __ATOMIC_SEQ_CST);
        if (mode < COUNT_OF(modes))
            ARRAY_PUSH(&found, (Attachable){segment->pid, live_process_command(segment->pid),
                                            modes[mode], control_has_viewer(control)});
        shmdt(control);
    }
    ARRAY_FREE(&segments);
    return found;
}

void attachables_free(Attachables *attachables)
{
    ARRAY_EACH(attachable, attachables)
        free(attachable->command);
    ARRAY_FREE(attachables);
}
