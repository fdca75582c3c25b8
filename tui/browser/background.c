#include "tui/browser/background.h"

#include "tui/browser/parts.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    Task task;
    Browser *browser;
    pthread_t thread;
    atomic_bool is_cancelled, has_ended;
    atomic_int percent; /* -1 if unknown */
    bool succeeded;
    Error error;
} RunningTask;

struct Background {
    int wake; /* an eventfd */
    uint64_t wake_at_ns;
    ARRAY(RunningTask *) tasks;
    bool is_ending;
};

void background_open(Browser *browser)
{
    browser->background = NEW(struct Background);
    browser->background->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

void background_close(Browser *browser)
{
    close(browser->background->wake);
    ARRAY_FREE(&browser->background->tasks);
    free(browser->background);
}

int background_wake_descriptor(const Browser *browser)
{
    return browser->background->wake;
}

void browser_wake(Browser *browser)
{
    eventfd_write(browser->background->wake, 1);
}

void browser_wake_after(Browser *browser, uint64_t ns)
{
    uint64_t time = clock_now_ns() + ns;
    if (!browser->background->wake_at_ns || time < browser->background->wake_at_ns)
        browser->background->wake_at_ns = time;
}

int percent_of(uint64_t done, uint64_t total)
{
    return total ? (int)(100 * share_of(MIN(done, total), total)) : -1;
}

static bool report_task_progress(void *context, uint64_t done, uint64_t total)
{
    RunningTask *running = context;
    int percent = percent_of(done, total);
    if (atomic_exchange(&running->percent, percent) != percent)
        browser_wake(running->browser);
    return !running->is_cancelled;
}

static void *run_task(void *context)
{
    RunningTask *running = context;
    Progress progress = {report_task_progress, running};
    running->succeeded = running->task.work(running->task.context, &progress, &running->error);
    running->has_ended = true;
    browser_wake(running->browser);
    return NULL;
}

void browser_start_task(Browser *browser, const Task *task)
{
    RunningTask *running = NEW(RunningTask);
    running->task = *task;
    running->browser = browser;
    running->percent = -1;
    running->is_cancelled = browser->background->is_ending;
    if (pthread_create(&running->thread, NULL, run_task, running) != 0)
        memory_exhausted();
    ARRAY_PUSH(&browser->background->tasks, running);
}

void browser_cancel_tasks(Browser *browser, const void *context)
{
    ARRAY_EACH(running, &browser->background->tasks)
        if ((*running)->task.context == context)
            (*running)->is_cancelled = true;
}

static void finish_task(struct Background *background, size_t index)
{
    RunningTask *running = background->tasks.items[index];
    background->tasks.items[index] = background->tasks.items[--background->tasks.count];
    pthread_join(running->thread, NULL);
    running->task.done(running->task.context, running->succeeded ? NULL : &running->error);
    free(running);
}

void background_finish_ended_tasks(Browser *browser)
{
    for (size_t i = browser->background->tasks.count; i-- > 0;)
        if (browser->background->tasks.items[i]->has_ended)
            finish_task(browser->background, i);
}

void background_end_tasks(Browser *browser)
{
    struct Background *background = browser->background;
    background->is_ending = true;
    ARRAY_EACH(running, &background->tasks)
        (*running)->is_cancelled = true;
    while (background->tasks.count)
        finish_task(background, 0);
}

const char *background_task_label(const Browser *browser, int *percent)
{
    if (!browser->background->tasks.count)
        return NULL;
    *percent = browser->background->tasks.items[0]->percent;
    return browser->background->tasks.items[0]->task.label;
}

bool background_sleep(Browser *browser, int input, uint64_t deadline_ns)
{
    struct Background *background = browser->background;
    if (background->wake_at_ns && (!deadline_ns || background->wake_at_ns < deadline_ns))
        deadline_ns = background->wake_at_ns;
    struct pollfd sources[] = {{input, POLLIN}, {background->wake, POLLIN}};
    uint64_t ns = subtract_or_zero(deadline_ns, clock_now_ns());
    struct timespec timeout = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    ppoll(sources, COUNT_OF(sources), deadline_ns ? &timeout : NULL, NULL);
    eventfd_read(background->wake, &(eventfd_t){0});
    if (background->wake_at_ns <= clock_now_ns())
        background->wake_at_ns = 0;
    return !(sources[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}
