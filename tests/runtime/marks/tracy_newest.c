/* What Tracy 0.14 added to its C interface. */
#define TRACY_ENABLE 1
#include <tracy/TracyC.h>

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static TracyCSharedLockCtx marks;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static int is_reading;

static void *look_up(void *unused)
{
    TracyCSharedLockBeforeSharedLock(marks);
    __atomic_store_n(&is_reading, 1, __ATOMIC_SEQ_CST);
    pthread_rwlock_rdlock(&table);
    TracyCSharedLockAfterSharedLock(marks);
    pthread_rwlock_unlock(&table);
    TracyCSharedLockAfterSharedUnlock(marks);
    return unused;
}

static void contend(void)
{
    pthread_t reader;
    TracyCSharedLockAnnounce(marks);
    TracyCSharedLockCustomName(marks, "routes", 6);
    TracyCSharedLockBeforeLock(marks);
    pthread_rwlock_wrlock(&table);
    TracyCSharedLockAfterLock(marks);
    TracyCSharedLockMark(marks);
    pthread_create(&reader, NULL, look_up, NULL);
    while (!__atomic_load_n(&is_reading, __ATOMIC_SEQ_CST))
        usleep(1000);
    usleep(200000);
    pthread_rwlock_unlock(&table);
    TracyCSharedLockAfterUnlock(marks);
    pthread_join(reader, NULL);
    TracyCSharedLockTerminate(marks);
}

int main(void)
{
    int64_t start = ___tracy_get_time();
    TracyCSectionSetup(1, "phases");
    uint32_t section = TracyCSectionEnterCategory(1, "level %d", 2);
    TracyCZoneN(zone, "load", 1);
    TracyCZoneTextF(zone, "%d of %.1f", 3, 4.5);
    TracyCZoneNameF(zone, "load %s", "forest");
    ___tracy_emit_logString(TracyMessageSeverityInfo, 0, 0, 5, "ready, not this");
    ___tracy_emit_logStringL(TracyMessageSeverityError, 0, 0, "no trees");
    ___tracy_emit_memory_alloc_named(&start, sizeof start, "stack");
    ___tracy_emit_memory_free_named(&start, "stack");
    ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){.gpuTime = start});
    contend();
    TracyCZoneEnd(zone);
    TracyCSectionLeave(section);
    puts(___tracy_get_time() > start ? "ok" : "the clock stands still");
    return 0;
}
