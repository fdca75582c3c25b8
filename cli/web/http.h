/* A small read-only HTTP server, on libmicrohttpd. That library brings in GnuTLS, which would slow
 * the start of every command, so it is loaded only here.
 *
 * Every user of a machine can reach its ports, so all pages lie under a random token. It is in the
 * path and not in a cookie, which a browser would send to every other port of the host as well. */
#ifndef CLI_WEB_HTTP_H
#define CLI_WEB_HTTP_H

#include "engine/net/listener.h"

#include <stdio.h>

typedef struct {
    const char *path;  /* below the root, with its first slash */
    const char *since; /* that parameter of the query, or NULL */
} HttpRequest;

/* Writes the body and returns its content type, or returns NULL if there is no such page.
 * It is called on the server's one thread, and only for GET and HEAD with an accepted Host. */
typedef const char *HttpHandler(void *context, const HttpRequest *request, FILE *body);

typedef struct HttpServer HttpServer;

/* Takes the listener's socket, also on failure. The listener must outlive the server. */
HttpServer *http_start(const Listener *listener, HttpHandler *handler, void *context, Error *error);
/* "/TOKEN/". */
const char *http_root(const HttpServer *server);
void http_stop(HttpServer *server);

#endif
