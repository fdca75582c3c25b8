#include "cli/stop_request.h"

#include <stddef.h>

static const int stop_signals[STOP_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t received;

static void note_signal(int number)
{
    received = number;
}

static bool report(void *context, uint64_t done, uint64_t total)
{
    return !received && progress_report(((StopRequest *)context)->inner, done, total, NULL);
}

const Progress *stop_request_watch(StopRequest *request, const Progress *inner)
{
    *request = (StopRequest){{report, request}, inner};
    received = 0;
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++) {
        sigaction(stop_signals[i], NULL, &request->earlier[i]);
        if (request->earlier[i].sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stop_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
    return &request->progress;
}

int stop_request_take(void)
{
    int number = received;
    received = 0;
    return number;
}

void stop_request_unwatch(const StopRequest *request)
{
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaction(stop_signals[i], &request->earlier[i], NULL);
}
