/* The program of the sample with waits: one of each kind of record, and a deadlock at the end. */
#define TRACY_ENABLE 1
#include <tracy/TracyC.h>

#include <pthread.h>
#include <unistd.h>

static struct {
    long visits;
    pthread_mutex_t door;
} house = {0, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t meeting;
static TracyCLockCtx marks;
static volatile int is_spinner_taken;

static void *hold(void *unused)
{
    is_spinner_taken = 1;
    TracyCLockAfterTryLock(marks, 1);
    pthread_mutex_lock(&house.door);
    pthread_barrier_wait(&meeting);
    usleep(200000);
    pthread_mutex_unlock(&house.door);
    usleep(200000);
    TracyCLockAfterUnlock(marks);
    is_spinner_taken = 0;
    pthread_mutex_lock(&house.door);
    return unused;
}

__attribute__((noinline)) static void want(void)
{
    pthread_mutex_lock(&house.door);
    TracyCLockBeforeLock(marks);
    while (is_spinner_taken)
        continue;
    TracyCLockAfterLock(marks);
}

int main(void)
{
    pthread_t holder;
    TracyCLockAnnounce(marks);
    TracyCLockCustomName(marks, "spinner", 7);
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&holder, NULL, hold, NULL);
    pthread_barrier_wait(&meeting);
    want();
    pthread_join(holder, NULL);
    return 0;
}
