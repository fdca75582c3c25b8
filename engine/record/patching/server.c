#include "engine/record/patching/server.h"

#include "engine/base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_MAPS_BYTES = 16 << 20
};

struct PlanServer {
    PatchTargets *targets;
    struct sockaddr_un address;
    int listener;
    pthread_t thread;
    bool has_seen_target;
};

/* The target that a process has mapped, or NULL. */
static char *mapped_target(const PatchTargets *targets, pid_t pid)
{
    char *path = string_format("/proc/%d/maps", (int)pid), *found = NULL;
    Text maps = {0};
    file_read(path, MAX_MAPS_BYTES, &maps, NULL);
    ARRAY_EACH(program, &targets->programs) {
        char *ending = string_format(" %s\n", *program);
        if (!found && strstr(text_string(&maps), ending))
            found = string_copy(*program);
        free(ending);
    }
    text_free(&maps);
    free(path);
    return found;
}

/* The loader's name for a binary is empty for the program, and may be relative. To the kernel, the
 * program of `ld.so ./app` is the loader. */
static char *real_path_in(const PatchTargets *targets, pid_t pid, const char *name)
{
    char *path = !*name         ? string_format("/proc/%d/exe", (int)pid)
                 : *name == '/' ? string_copy(name)
                                : string_format("/proc/%d/cwd/%s", (int)pid, name);
    char *real_path = realpath(path, NULL);
    free(path);
    if (*name || !real_path || !path_is_loader(real_path))
        return real_path;
    free(real_path);
    return mapped_target(targets, pid);
}

static void answer(PlanServer *server, pid_t pid, const char *name, Text *reply)
{
    char *path = real_path_in(server->targets, pid, name);
    bool is_wrapper = !*name && !(path && string_list_has(&server->targets->programs, path));
    server->has_seen_target |= !is_wrapper;
    Binary *binary = path && !is_wrapper ? binary_open(path, NULL, NULL) : NULL;
    if (binary && server->targets->debug_file)
        binary_use_debug_file(binary, server->targets->debug_file);
    PlanFile *plan = binary ? patch_targets_plan(server->targets, binary, name) : NULL;
    text_add_char(reply, is_wrapper ? PLAN_REPLY_WRAPPER
                         : plan     ? PLAN_REPLY_PLAN
                                    : PLAN_REPLY_NONE);
    if (plan)
        text_add(reply, plan_file_path(plan));
    plan_file_close(plan);
    binary_close(binary);
    free(path);
}

/* Any user can connect to an abstract socket, and is turned away before it can make us wait. */
static void serve_one(PlanServer *server, int connection)
{
    static const struct timeval patience = {.tv_sec = 5};
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
        return;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    char name[PATH_MAX];
    ssize_t length = recv(connection, name, sizeof name, 0);
    if (length <= 0 || name[length - 1])
        return;
    Text reply = {0};
    answer(server, peer.pid, name, &reply);
    send(connection, reply.data, reply.length + 1, MSG_NOSIGNAL);
    text_free(&reply);
}

static void *serve(void *argument)
{
    PlanServer *server = argument;
    for (;;) {
        int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno != EINTR && errno != ECONNABORTED)
            break;
        if (connection < 0)
            continue;
        serve_one(server, connection);
        close(connection);
    }
    /* Whoever still asks must hear that no one answers. */
    shutdown(server->listener, SHUT_RDWR);
    return NULL;
}

PlanServer *plan_server_start(PatchTargets *targets, Error *error)
{
    PlanServer *server = NEW(PlanServer);
    *server = (PlanServer){targets, {AF_UNIX}, socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)};
    uint64_t random = 0;
    bool ok = getrandom(&random, sizeof random, 0) == sizeof random;
    snprintf(server->address.sun_path + 1, sizeof server->address.sun_path - 1,
             "callsight-%016" PRIx64, random);
    ok = ok && server->listener >= 0 &&
         bind(server->listener, (struct sockaddr *)&server->address, sizeof server->address) == 0 &&
         listen(server->listener, SOMAXCONN) == 0 &&
         (errno = pthread_create(&server->thread, NULL, serve, server)) == 0;
    if (ok)
        return server;
    error_from_errno(error, "cannot open a socket for the program to ask for its plans");
    if (server->listener >= 0)
        close(server->listener);
    free(server);
    return NULL;
}

const char *plan_server_name(const PlanServer *server)
{
    return server->address.sun_path + 1;
}

bool plan_server_stop(PlanServer *server)
{
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->listener);
    bool has_seen_target = server->has_seen_target;
    free(server);
    return has_seen_target;
}
