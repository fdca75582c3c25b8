/* Several jobs at once, each driven by a thread of its own and cancelled from this one. */
#include "engine/process/job.h"
#include "tests/threads/common.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    JOBS = 4
};

typedef struct {
    pthread_t thread;
    Job *job;
    atomic_bool has_spoken; /* and so `job` is set */
} Driver;

static void hear(void *driver, const char *bytes, size_t length)
{
    (void)bytes, (void)length;
    ((Driver *)driver)->has_spoken = true;
}

static void *drive(void *context)
{
    Driver *driver = context;
    char *const argv[] = {"sh", "-c", "while echo busy; do sleep 0.01; done", NULL};
    driver->job = job_start(&(JobOptions){argv, .context = driver, .on_output = hear}, NULL);
    CHECK(driver->job);
    while (!job_poll(driver->job))
        poll(&(struct pollfd){job_descriptor(driver->job), POLLIN}, 1, -1);
    return NULL;
}

int main(void)
{
    Driver drivers[JOBS] = {0};
    for (Driver *driver = drivers; driver < drivers + JOBS; driver++)
        CHECK(pthread_create(&driver->thread, NULL, drive, driver) == 0);
    for (Driver *driver = drivers; driver < drivers + JOBS; driver++) {
        while (!driver->has_spoken)
            pause_briefly();
        job_cancel(driver->job);
    }
    for (Driver *driver = drivers; driver < drivers + JOBS; driver++) {
        pthread_join(driver->thread, NULL);
        CHECK(job_result(driver->job)->stop == JOB_CANCELLED);
        job_free(driver->job);
    }
    return 0;
}
