/* Lets Ctrl-C, SIGTERM and SIGHUP end a piece of work in good order. */
#ifndef CLI_STOP_REQUEST_H
#define CLI_STOP_REQUEST_H

#include "engine/base/progress.h"

#include <signal.h>

enum {
    STOP_SIGNAL_COUNT = 3
};

typedef struct {
    Progress progress;
    const Progress *inner;
    struct sigaction earlier[STOP_SIGNAL_COUNT];
} StopRequest;

/* The result reports to `inner`, and cancels once one of the signals has come. One at a time. */
const Progress *stop_request_watch(StopRequest *request, const Progress *inner);
/* Returns the signal that came since the watch or the last call, or 0. */
int stop_request_take(void);
void stop_request_unwatch(const StopRequest *request);

#endif
