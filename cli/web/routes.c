#include "cli/web/routes.h"

#include "engine/base/units.h"
#include "engine/export/page.h"

/* The page asks for news, so nothing waits to be woken. */
static void ignore_wake(void *context)
{
    (void)context;
}

void routes_open(Routes *routes, const ReplayOptions *options, const SymbolOptions *symbols)
{
    *routes =
        (Routes){.session = session_open(options, symbols, ignore_wake, NULL), .options = options};
}

void routes_close(Routes *routes)
{
    if (routes->view)
        session_view_release(routes->view);
    session_close(routes->session);
}

static void take_newest_view(Routes *routes)
{
    const SessionView *newest = session_take_view(routes->session);
    if (!newest)
        return;
    /* The session shows the whole until the filters are applied, and where they cannot be. */
    const ReplayOptions *options = routes->options;
    if ((options->from_ns || options->to_ns || options->threads) &&
        newest->profile == newest->whole) {
        session_view_release(newest);
        return;
    }
    if (routes->view)
        session_view_release(routes->view);
    routes->view = newest;
    routes->version++;
}

static char *describe_status(const SessionStatus *status, bool has_view)
{
    const Error *error = &status->error;
    if (error->kind != ERROR_NONE)
        return string_format("Waiting for a trace: %s", error_line(error).text);
    if (status->is_working || !has_view)
        return string_format("Reading the trace: %.0f%%",
                             100 * share_of(status->done, status->total));
    return string_copy("");
}

/* The ServerUpdate of engine/export/page/types.js. */
static void write_update(Routes *routes, const char *since, FILE *body)
{
    take_newest_view(routes);
    SessionStatus status = session_status(routes->session);
    char *description = describe_status(&status, routes->view);
    uint64_t known_version;
    bool is_known = since && parse_count(since, &known_version) && known_version == routes->version;
    JsonWriter json = {.out = body};
    json_begin_object(&json, NULL);
    json_integer(&json, "version", routes->version);
    json_bool(&json, "isLive", status.is_live);
    json_string(&json, "status", description);
    if (routes->view && !is_known)
        page_write_report(
            &(ExportRequest){.profile = routes->view->profile, .replay = routes->options}, &json,
            "report");
    json_end_object(&json);
    free(description);
}

const char *routes_answer(void *context, const HttpRequest *request, FILE *body)
{
    if (string_equal(request->path, "/")) {
        page_write(NULL, body);
        return "text/html; charset=utf-8";
    }
    if (string_equal(request->path, "/data")) {
        write_update(context, request->since, body);
        return "application/json";
    }
    return NULL;
}
