#include "tui/browser/state.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct RunningTask {
    Task task;
    Browser *browser;
    pthread_t thread;
    atomic_bool is_cancelled, has_ended;
    atomic_int percent; /* -1 if unknown */
    bool succeeded;
    Error error;
};

void browser_wake(Browser *browser)
{
    eventfd_write(browser->wake, 1);
}

void browser_wake_after(Browser *browser, uint64_t ns)
{
    uint64_t time = clock_now_ns() + ns;
    if (!browser->wake_at_ns || time < browser->wake_at_ns)
        browser->wake_at_ns = time;
}

static int percent_of(uint64_t done, uint64_t total)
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
    running->is_cancelled = browser->is_quitting;
    if (pthread_create(&running->thread, NULL, run_task, running) != 0)
        memory_exhausted();
    ARRAY_PUSH(&browser->tasks, running);
}

void browser_cancel_tasks(Browser *browser, const void *context)
{
    ARRAY_EACH(running, &browser->tasks)
        if ((*running)->task.context == context)
            (*running)->is_cancelled = true;
}

static void finish_task(Browser *browser, size_t index)
{
    RunningTask *running = browser->tasks.items[index];
    browser->tasks.items[index] = browser->tasks.items[--browser->tasks.count];
    pthread_join(running->thread, NULL);
    running->task.done(running->task.context, running->succeeded ? NULL : &running->error);
    free(running);
}

void browser_end_tasks(Browser *browser)
{
    ARRAY_EACH(running, &browser->tasks)
        (*running)->is_cancelled = true;
    while (browser->tasks.count)
        finish_task(browser, 0);
    ARRAY_FREE(&browser->tasks);
}

static void add_work(Text *text, const char *label, int percent)
{
    text_add(text, label);
    if (percent >= 0)
        text_addf(text, " %d%%", percent);
}

bool browser_describe_work(Browser *browser, Text *text)
{
    ARRAY_EACH(slot, &browser->panes) {
        const char *activity = slot->kind->activity ? slot->kind->activity(slot->state) : NULL;
        if (activity) {
            text_add(text, activity);
            return true;
        }
    }
    if (browser->loading.is_working)
        add_work(text, "reading", percent_of(browser->loading.done, browser->loading.total));
    else if (browser->tasks.count)
        add_work(text, browser->tasks.items[0]->task.label, browser->tasks.items[0]->percent);
    return browser->loading.is_working || browser->tasks.count;
}

static void sleep_until(Browser *browser, uint64_t deadline_ns)
{
    struct pollfd sources[] = {{browser->terminal ? STDIN_FILENO : -1, POLLIN},
                               {browser->wake, POLLIN}};
    uint64_t ns = subtract_or_zero(deadline_ns, clock_now_ns());
    struct timespec timeout = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    ppoll(sources, COUNT_OF(sources), deadline_ns ? &timeout : NULL, NULL);
    if (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        browser->is_quitting = true;
}

void browser_wait(Browser *browser, uint64_t deadline_ns)
{
    if (browser->wake_at_ns && (!deadline_ns || browser->wake_at_ns < deadline_ns))
        deadline_ns = browser->wake_at_ns;
    sleep_until(browser, deadline_ns);
    eventfd_t ignored;
    eventfd_read(browser->wake, &ignored);
    if (browser->wake_at_ns <= clock_now_ns())
        browser->wake_at_ns = 0;
    browser_poll_session(browser);
    for (size_t i = browser->tasks.count; i-- > 0;)
        if (browser->tasks.items[i]->has_ended)
            finish_task(browser, i);
    for (size_t i = 0; i < browser->panes.count; i++) {
        PaneSlot *slot = browser->panes.items[i].kind->poll ? pane_enter(browser, i) : NULL;
        if (slot)
            slot->kind->poll(slot->state);
        browser->acting = NO_PANE;
    }
}

bool browser_lend_terminal(Browser *browser, void (*use)(void *context), void *context, bool pause)
{
    if (browser->terminal)
        terminal_lend(browser->terminal, use, context, pause);
    else
        browser_say(browser, "that needs a terminal");
    return browser->terminal;
}
