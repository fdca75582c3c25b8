/* `callsight serve`: stores the streams of devices until it is interrupted. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/net/server.h"
#include "engine/net/wire.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const Option options[] = {
    {"host", OPTION_TEXT, "ADDRESS",
     "The address to listen on (default: 127.0.0.1, and 0.0.0.0 with --token-file)"},
    {"port", OPTION_COUNT, "PORT", "The port to listen on; 0 is any free one", "9001"},
    {"out", OPTION_PATH, "DIR", "The folder to store the streams in", "traces"},
    {"token-file", OPTION_PATH, "FILE", "Take only devices that send the token in this file"},
    {"max-mb", OPTION_COUNT, "MB", "Most to store of one connection; 0 is unlimited", "4096"},
    {"seg-mb", OPTION_COUNT, "MB", "Largest file; 0 is unlimited", "256"},
    {"total-mb", OPTION_COUNT, "MB", "Most in all streams of the folder; 0 is unlimited", "16384"},
    {"chunk-mb", OPTION_COUNT, "MB", "Largest chunk, packed or unpacked", "16"},
    {"max-connections", OPTION_COUNT, "N", "Most devices at once", "64"},
    {"stall", OPTION_DURATION, "DURATION", "Drop a device that makes no progress for this long",
     "30s"},
    {0},
};

static void tell(void *context, const char *line)
{
    (void)context;
    say("%s", line);
}

static uint64_t megabytes(const Arguments *arguments, const char *name)
{
    return MIN(argument_count(arguments, name), UINT64_C(1) << 40) << 20;
}

static bool check_range(const Arguments *arguments, const char *name, uint64_t most, Error *error)
{
    uint64_t value = argument_count(arguments, name);
    return (value >= 1 && value <= most) ||
           error_set(error, ERROR_USAGE, "--%s must be from 1 to %" PRIu64, name, most);
}

/* A descriptor that can be read once the user wants to stop. */
static int prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    return signalfd(-1, &endings, SFD_CLOEXEC);
}

static void announce(const Listener *listener, const ServerOptions *settings, bool has_host)
{
    const char *warning = server_exposure_warning(listener->is_loopback, settings->token);
    if (warning)
        say("warning: %s", warning);
    printf("listening on %s port %u\n", listener->host, listener->port);
    fflush(stdout);
    if (listener->is_loopback) {
        say("only this machine can connect. To let a device in, make a token with `%s`, and give "
            "`--token-file token` to both serve%s and trace_stream",
            MAKE_TOKEN_COMMAND, has_host ? " (without --host)" : "");
        say("or tunnel the port: `ssh -R %u:localhost:%u DEVICE`", listener->port, listener->port);
    } else {
        say("on the device, run `trace_stream %s/app THIS_HOST %u` beside the program",
            settings->token ? "--token-file token " : "", listener->port);
    }
    say("storing streams in %s, where `callsight browse %s` shows them live; Ctrl-C stops",
        settings->folder, settings->folder);
}

static bool serve(const Arguments *arguments, const char *token, Error *error)
{
    ServerOptions settings = {.max_total = megabytes(arguments, "total-mb"),
                              .max_connection = megabytes(arguments, "max-mb"),
                              .max_segment = megabytes(arguments, "seg-mb"),
                              .max_chunk = megabytes(arguments, "chunk-mb"),
                              .max_peers = argument_count(arguments, "max-connections"),
                              .stall_ns = argument_duration(arguments, "stall"),
                              .folder = argument_text(arguments, "out"),
                              .token = token,
                              .tell = tell};
    const char *host = argument_text(arguments, "host");
    Listener listener;
    if (settings.stall_ns == 0)
        return error_set(error, ERROR_USAGE, "--stall must be above 0");
    if (!check_range(arguments, "chunk-mb", TRACE_CHUNK_SIZE_MAX >> 20, error) ||
        !check_range(arguments, "max-connections", 10000, error) ||
        !listener_open(&listener, listener_choose_host(host, token),
                       argument_count(arguments, "port"), error))
        return false;
    int interrupt = prepare_process();
    Server *server = server_create(&settings, error);
    if (server)
        announce(&listener, &settings, host);
    bool ok = server && server_run(server, &listener, interrupt, error);
    server_free(server);
    close(interrupt);
    close(listener.socket);
    return ok;
}

static int run_serve(const Arguments *arguments)
{
    Error error = {0};
    const char *token_file = argument_text(arguments, "token-file");
    char *token = token_file ? wire_read_token(token_file, &error) : NULL;
    bool ok = (token || !token_file) && serve(arguments, token, &error);
    free(token);
    return ok ? EXIT_SUCCESS : say_error(&error);
}

const Command command_serve = {
    .name = "serve",
    .group = GROUP_RECORD,
    .summary = "Receive traces that devices stream",
    .description = "Only this machine can connect, unless --token-file or --host is given. On the "
                   "device, run the program with TRACE_ENABLE=1 TRACE_SHM=/app, and beside "
                   "it `trace_stream /app HOST PORT`, which `callsight init --stream` copies. The "
                   "folder can be browsed and analyzed while it fills.",
    .options = {options},
    .run = run_serve,
};
