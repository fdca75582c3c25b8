/* The names under which the socket that `ui` listens on may be reached. */
#ifndef CLI_WEB_LISTENER_H
#define CLI_WEB_LISTENER_H

#include "engine/net/listener.h"

/* Any web site can point its own name at this machine, and then read from it as its own origin.
 * So a Host header must be one of our names. Its port is free, for the sake of SSH tunnels. */
bool listener_accepts_host(const Listener *listener, const char *header);

#endif
