#include "engine/net/server.h"

#include "engine/base/text.h"
#include "engine/base/units.h"
#include "engine/net/stream_files.h"
#include "engine/trace/write/claim.h"
#include "runtime/format/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 << 10,
    LEAST_PROGRESS = 4096, /* within a chunk, in each stall period: a trickle is a stall too */
    ITEMS_PER_TURN = 8,    /* a few bytes can unpack to megabytes, and others are waiting */
    TICK_MS = 100
};

typedef struct {
    int socket; /* -1 once it has gone */
    char name[80];
    ARRAY(char) input;
    size_t parsed;
    bool has_backlog;
    bool is_dismissed; /* it has had its last reply, and what it still sends is thrown away */
    uint64_t progress_ns;
    size_t bytes_since_progress;
    WireStream stream;
    StreamFiles files;
} Peer;

struct Server {
    ServerOptions options;
    StreamFolder folder;
    WireParser *parser;
    TraceClaim claim;
    ARRAY(Peer *) peers;
    uint64_t accept_after_ns; /* while it is out of descriptors */
};

const char *server_exposure_warning(bool is_loopback, bool has_token)
{
    if (is_loopback || has_token)
        return NULL;
    return "anyone who can reach this address can store traces here; use --token-file, or --host "
           "127.0.0.1 and an SSH tunnel";
}

Server *server_create(const ServerOptions *options, Error *error)
{
    StreamFolder folder = {options->folder, options->max_total, options->max_connection,
                           options->max_segment};
    if (!stream_folder_survey(&folder, error))
        return NULL;
    Server *server = NEW(Server);
    *server = (Server){*options, folder, wire_parser_create(options->token, options->max_chunk)};
    if (trace_claim_open(&server->claim, options->folder, CLAIM_ADD, error))
        return server;
    server_free(server);
    return NULL;
}

static void tell(const Server *server, const Peer *peer, const char *news)
{
    Text line = {0};
    text_addf(&line, "%s %s", peer->name, news);
    if (peer->files.segments)
        text_addf(&line, "; %s stored in trace.stream.%" PRIu64 ".*.bin",
                  format_bytes(peer->files.size).text, peer->files.id);
    server->options.tell(server->options.context, line.data);
    text_free(&line);
}

/* False if the peer leaves its replies unread. Version 2 expects none. */
static bool reply(const Peer *peer, char code)
{
    return peer->stream.version == 2 || send(peer->socket, &code, 1, MSG_NOSIGNAL) == 1 ||
           errno != EAGAIN;
}

static void dismiss(const Server *server, Peer *peer, const char *news)
{
    if (peer->is_dismissed)
        return;
    stream_files_close(&peer->files);
    tell(server, peer, news);
    shutdown(peer->socket, SHUT_WR);
    peer->is_dismissed = true;
    peer->has_backlog = false;
}

static void part(const Server *server, Peer *peer, const char *news)
{
    dismiss(server, peer, news);
    close(peer->socket);
    peer->socket = -1;
}

/* `code` is a trace_wire_reply, or 0 if there is nothing to tell the peer. Closing with unread
 * input loses the replies that are yet to go out, so a peer that has a place gets time to leave. */
static void drop(const Server *server, Peer *peer, char code, const char *reason)
{
    char *news = string_format("was dropped: %s", reason);
    if (code)
        reply(peer, code);
    if (code && code != TRACE_REPLY_BUSY && peer->stream.version != 2)
        dismiss(server, peer, news);
    else
        part(server, peer, news);
    free(news);
}

static char take_item(Server *server, Peer *peer, const WireItem *item, Error *error)
{
    switch (item->kind) {
    case WIRE_BAD_TOKEN:
        return TRACE_REPLY_TOKEN;
    case WIRE_MALFORMED:
        return TRACE_REPLY_MALFORMED;
    case WIRE_HELLO:
        tell(server, peer, peer->stream.version == 2 ? "connected, with version 2" : "connected");
        return stream_folder_survey(&server->folder, error) ? TRACE_REPLY_STORED : TRACE_REPLY_DISK;
    default:
        break;
    }
    StoreOutcome outcome = stream_files_store(&peer->files, item, error);
    if (outcome == STORE_DONE)
        return TRACE_REPLY_STORED;
    return outcome == STORE_CONNECTION_FULL ? TRACE_REPLY_LIMIT : TRACE_REPLY_DISK;
}

static void note_progress(Peer *peer)
{
    peer->progress_ns = clock_now_ns();
    peer->bytes_since_progress = 0;
}

static void take_input(Server *server, Peer *peer)
{
    for (int count = 0; count < ITEMS_PER_TURN && !peer->is_dismissed; count++) {
        Error error;
        WireItem item = wire_parse(server->parser, &peer->stream, peer->input.items + peer->parsed,
                                   peer->input.count - peer->parsed, &error);
        peer->has_backlog = item.kind != WIRE_INCOMPLETE;
        if (!peer->has_backlog)
            return;
        peer->parsed += item.taken;
        char code = take_item(server, peer, &item, &error);
        if (code != TRACE_REPLY_STORED)
            drop(server, peer, code, error.message);
        else if (!reply(peer, code))
            drop(server, peer, 0, "it does not read its replies");
        note_progress(peer);
    }
}

static void receive(Server *server, Peer *peer)
{
    size_t kept = peer->is_dismissed ? 0 : peer->input.count - peer->parsed;
    char *input = ARRAY_RESERVE(&peer->input, kept + READ_SIZE);
    if (peer->parsed)
        memmove(input, input + peer->parsed, kept);
    ssize_t got = recv(peer->socket, input + kept, READ_SIZE, 0);
    peer->parsed = 0;
    peer->input.count = kept + (size_t)MAX(got, 0);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        part(server, peer, kept ? "left in the middle of a chunk" : "left");
    } else if (got > 0 && !peer->is_dismissed) {
        peer->bytes_since_progress += (size_t)got;
        if (peer->bytes_since_progress >= LEAST_PROGRESS || (kept == 0 && peer->stream.version))
            note_progress(peer);
        take_input(server, peer);
    }
}

/* Version 2 has no sign of life, so between chunks it may be silent until its place is needed. */
static void drop_stalled(Server *server, uint64_t now, bool needs_room)
{
    ARRAY_EACH(each, &server->peers) {
        Peer *peer = *each;
        bool may_rest = peer->stream.version == 2 && peer->parsed == peer->input.count;
        bool has_time = subtract_or_zero(now, peer->progress_ns) < server->options.stall_ns &&
                        !(needs_room && peer->is_dismissed);
        if (peer->socket < 0 || peer->has_backlog || (may_rest && !needs_room) || has_time)
            continue;
        drop(server, peer, 0, "it stalled (--stall)");
        needs_room = false;
    }
}

static void forget_gone(Server *server)
{
    size_t kept = 0;
    ARRAY_EACH(each, &server->peers) {
        Peer *peer = *each;
        if (peer->socket >= 0) {
            server->peers.items[kept++] = peer;
        } else {
            ARRAY_FREE(&peer->input);
            free(peer);
        }
    }
    server->peers.count = kept;
}

static void name_peer(Peer *peer, const struct sockaddr_storage *address, socklen_t size)
{
    char host[64] = "?", port[8] = "?";
    getnameinfo((const struct sockaddr *)address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(peer->name, sizeof peer->name, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

static void accept_peer(Server *server, const Listener *listener)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    int fd =
        accept4(listener->socket, (struct sockaddr *)&address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        server->accept_after_ns = clock_now_ns() + TICK_MS * NS_PER_MS;
        return;
    }
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (server->peers.count >= server->options.max_peers)
        drop_stalled(server, clock_now_ns(), true);
    forget_gone(server);

    Peer *peer = NEW(Peer);
    peer->socket = fd;
    peer->files = stream_files_open(&server->folder, &peer->stream);
    name_peer(peer, &address, size);
    note_progress(peer);
    if (server->peers.count >= server->options.max_peers)
        drop(server, peer, TRACE_REPLY_BUSY, "there are too many connections (--max-connections)");
    ARRAY_PUSH(&server->peers, peer);
}

/* Stalls are judged as of before the wait, so that a slow disk here is not blamed on a peer. */
static void serve_peers(Server *server, const struct pollfd *sources, uint64_t before_ns)
{
    for (size_t i = 0; i < server->peers.count; i++) {
        Peer *peer = server->peers.items[i];
        if (peer->has_backlog)
            take_input(server, peer);
        else if (sources[i].revents)
            receive(server, peer);
    }
    drop_stalled(server, before_ns, false);
    forget_gone(server);
}

bool server_run(Server *server, const Listener *listener, int interrupt, Error *error)
{
    ARRAY(struct pollfd) sources = {0};
    bool ok = true;
    while (ok) {
        uint64_t now = clock_now_ns();
        bool accepts = now >= server->accept_after_ns;
        int timeout_ms = server->peers.count || !accepts ? TICK_MS : -1;
        sources.count = 0;
        ARRAY_PUSH(&sources, (struct pollfd){interrupt, POLLIN});
        ARRAY_PUSH(&sources, (struct pollfd){accepts ? listener->socket : -1, POLLIN});
        ARRAY_EACH(peer, &server->peers) {
            ARRAY_PUSH(&sources, (struct pollfd){(*peer)->socket, POLLIN});
            timeout_ms = (*peer)->has_backlog ? 0 : timeout_ms;
        }
        if (poll(sources.items, sources.count, timeout_ms) < 0) {
            ok = errno == EINTR || error_from_errno(error, "cannot wait for connections");
            continue;
        }
        if (sources.items[0].revents)
            break;
        serve_peers(server, sources.items + 2, now);
        if (sources.items[1].revents)
            accept_peer(server, listener);
        forget_gone(server);
    }
    ARRAY_FREE(&sources);
    return ok;
}

void server_free(Server *server)
{
    if (!server)
        return;
    ARRAY_EACH(peer, &server->peers)
        part(server, *peer, "was disconnected");
    forget_gone(server);
    ARRAY_FREE(&server->peers);
    wire_parser_free(server->parser);
    trace_claim_close(&server->claim);
    free(server);
}
