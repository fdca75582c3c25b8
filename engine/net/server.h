/* Receives the streams of many devices, on one thread that waits for none of them. */
#ifndef ENGINE_NET_SERVER_H
#define ENGINE_NET_SERVER_H

#include "engine/net/listener.h"

#include <stddef.h>

/* Sizes are in bytes. The first three may be 0, for no bound. */
typedef struct {
    uint64_t max_total, max_connection, max_segment;
    size_t max_chunk, max_peers;
    uint64_t stall_ns;
    const char *folder;
    const char *token;                             /* or NULL */
    void (*tell)(void *context, const char *line); /* who came and went, and why */
    void *context;
} ServerOptions;

typedef struct Server Server;

/* Creates the folder. The options' strings must outlive the server. */
Server *server_create(const ServerOptions *options, Error *error);
/* Serves until the descriptor `interrupt` can be read. */
bool server_run(Server *server, const Listener *listener, int interrupt, Error *error);
void server_free(Server *server);

/* What a user should know about serving at such an address, or NULL. */
const char *server_exposure_warning(bool is_loopback, bool has_token);

#endif
