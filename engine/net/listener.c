#include "engine/net/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

bool address_is_loopback(const struct sockaddr *address)
{
    const Address *either = (const Address *)address;
    if (address->sa_family == AF_INET)
        return ntohl(either->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    const struct in6_addr *v6 = &either->v6.sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(v6) ||
           (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
}

static bool listen_at(Listener *listener, const struct addrinfo *wanted)
{
    int fd = socket(wanted->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    Address bound = {.v6 = {0}};
    socklen_t size = sizeof bound;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, wanted->ai_addr, wanted->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &bound.any, &size) != 0) {
        int cause = errno;
        close(fd);
        errno = cause;
        return false;
    }
    bool is_v4 = wanted->ai_family == AF_INET;
    listener->socket = fd;
    listener->port = ntohs(is_v4 ? bound.v4.sin_port : bound.v6.sin6_port);
    listener->is_loopback = address_is_loopback(&bound.any);
    return true;
}

const char *listener_choose_host(const char *given, bool has_token)
{
    return given ? given : has_token ? "0.0.0.0" : "127.0.0.1";
}

bool listener_open(Listener *listener, const char *host, uint64_t port, Error *error)
{
    if (port > UINT16_MAX)
        return error_set(error, ERROR_USAGE, "--port must be from 0 to 65535");
    char service[8];
    snprintf(service, sizeof service, "%u", (unsigned)port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(host, service, &hints, &found);
    if (failure) {
        error_set(error, ERROR_USAGE, "cannot listen on '%s': %s", host, gai_strerror(failure));
        return error_hint(error, "give --host an address of this machine");
    }
    *listener = (Listener){.socket = -1, .host = host};
    bool ok = false;
    for (const struct addrinfo *address = found; address && !ok; address = address->ai_next)
        ok = listen_at(listener, address);
    if (!ok) {
        bool is_the_address = errno == EADDRNOTAVAIL;
        error_from_errno(error, "cannot listen on %s port %s", host, service);
        error_hint(error, is_the_address ? "give --host an address of this machine"
                                         : "choose another with --port, or any free one with 0");
    }
    freeaddrinfo(found);
    return ok;
}
