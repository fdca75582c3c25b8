/* All that `ui` serves: the page at /, and its figures at /data. */
#ifndef CLI_WEB_ROUTES_H
#define CLI_WEB_ROUTES_H

#include "cli/web/http.h"
#include "engine/session/session.h"

typedef struct {
    Session *session;
    const ReplayOptions *options;
    const SessionView *view; /* NULL until the first load */
    uint64_t version;        /* of that view */
} Routes;

/* `options` must outlive the routes. */
void routes_open(Routes *routes, const ReplayOptions *options, const SymbolOptions *symbols);
void routes_close(Routes *routes);
/* Its context is the Routes. */
HttpHandler routes_answer;

#endif
