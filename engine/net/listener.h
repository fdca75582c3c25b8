/* A listening TCP socket. */
#ifndef ENGINE_NET_LISTENER_H
#define ENGINE_NET_LISTENER_H

#include "engine/base/error.h"

#include <stdint.h>
#include <sys/socket.h>

typedef struct {
    int socket;
    const char *host; /* as the user gave it */
    unsigned port;    /* the real one, where 0 was asked for */
    bool is_loopback;
} Listener;

/* The address to listen on. Unless the user names one, other machines are let in only where a token
 * guards the door. `given` may be NULL. */
const char *listener_choose_host(const char *given, bool has_token);
bool listener_open(Listener *listener, const char *host, uint64_t port, Error *error);

/* Whether only this machine can reach a socket that is bound to the address. */
bool address_is_loopback(const struct sockaddr *address);

#endif
