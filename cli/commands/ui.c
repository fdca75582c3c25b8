/* `callsight ui`: serves the web page of a trace folder until it is interrupted. */
#include "cli/messages.h"
#include "cli/report.h"
#include "cli/web/routes.h"
#include "engine/base/files.h"

#include <signal.h>

static const Option options[] = {
    {"host", OPTION_TEXT, "ADDRESS", "The address to listen on", "127.0.0.1"},
    {"port", OPTION_COUNT, "PORT", "The port to listen on; 0 is any free one", "8321"},
    {0},
};

static void announce(const Listener *listener, const char *root, const char *folder)
{
    bool is_v6 = strchr(listener->host, ':');
    printf("http://%s%s%s:%u%s\n", is_v6 ? "[" : "", listener->host, is_v6 ? "]" : "",
           listener->port, root);
    say("serving %s to whoever has that whole address; Ctrl-C stops", folder);
    if (!path_exists(folder))
        say("%s does not exist yet; the page fills in when a run creates it", folder);
    if (!listener->is_loopback)
        say("warning: the address and the profile cross the network unencrypted");
    else if (getenv("SSH_CONNECTION"))
        say("to reach it from your own machine, connect with `ssh -L %u:localhost:%u`",
            listener->port, listener->port);
}

static int run_ui(const Arguments *arguments)
{
    const char *folder = argument_operand(arguments, 0, "traces");
    Error error = {0};
    Listener listener;
    if (!listener_open(&listener, argument_text(arguments, "host"),
                       argument_count(arguments, "port"), &error))
        return say_error(&error);

    /* Blocked before any thread starts, so that only sigwait receives them. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);

    ReplayOptions replay = replay_options_from(arguments, folder);
    SymbolOptions symbols = symbol_options_from(arguments);
    Routes routes;
    routes_open(&routes, &replay, &symbols);
    HttpServer *server = http_start(&listener, routes_answer, &routes, &error);
    int status = server ? EXIT_SUCCESS : say_error(&error);
    if (server) {
        announce(&listener, http_root(server), folder);
        int received;
        sigwait(&endings, &received);
        http_stop(server);
    }
    routes_close(&routes);
    return status;
}

const Command command_ui = {
    .name = "ui",
    .group = GROUP_EXPLORE,
    .summary = "Serve a web page that follows a trace",
    .operands = "[DIR]",
    .description =
        "Shows the trace in DIR (default: traces) as `analyze --format html` does, and "
        "follows it as it grows or is recorded again. The address that it prints holds a random "
        "token, without which it shows nothing. The server only reads: it builds "
        "nothing, runs nothing and serves no files.",
    .options = {options, symbol_options, range_options},
    .max_operands = 1,
    .run = run_ui,
};
