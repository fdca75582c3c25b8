/* The socket that `ui` listens on, and the names under which it may be reached. */
#ifndef CLI_WEB_LISTENER_H
#define CLI_WEB_LISTENER_H

#include "engine/base/error.h"

#include <stdint.h>

typedef struct {
    int socket;
    const char *host; /* as the user gave it */
    unsigned port;    /* the real one, where 0 was asked for */
    bool is_loopback;
} Listener;

bool listener_open(Listener *listener, const char *host, uint64_t port, Error *error);
/* Any web site can point its own name at this machine, and then read from it as its own origin.
 * So a Host header must be one of our names. Its port is free, for the sake of SSH tunnels. */
bool listener_accepts_host(const Listener *listener, const char *header);

#endif
