#include "cli/web/listener.h"

#include "engine/base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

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
    listener->is_loopback = is_v4 ? ntohl(bound.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                  : IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr);
    return true;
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

/* Without its port and brackets; NULL if the header is malformed. */
static char *host_name_in(const char *header)
{
    bool is_bracketed = header[0] == '[';
    const char *name = header + is_bracketed;
    size_t length = strcspn(name, is_bracketed ? "]" : ":");
    if (is_bracketed && !name[length])
        return NULL;
    const char *rest = name + length + is_bracketed;
    if (rest[0] == ':')
        rest += 1 + strspn(rest + 1, "0123456789");
    return rest[0] ? NULL : string_copy_bytes(name, length);
}

static bool names_this_machine(const char *name)
{
    struct in6_addr address;
    char own[256] = "";
    gethostname(own, sizeof own - 1);
    return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1 ||
           (own[0] && strcasecmp(name, own) == 0);
}

bool listener_accepts_host(const Listener *listener, const char *header)
{
    char *name = header ? host_name_in(header) : NULL;
    if (!name)
        return false;
    const char *const ours[] = {"localhost", "127.0.0.1", "::1", listener->host};
    bool is_accepted = !listener->is_loopback && names_this_machine(name);
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        is_accepted |= strcasecmp(name, ours[i]) == 0;
    free(name);
    return is_accepted;
}
