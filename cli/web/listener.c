#include "cli/web/listener.h"

#include "engine/base/text.h"

#include <arpa/inet.h>
#include <strings.h>
#include <unistd.h>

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
