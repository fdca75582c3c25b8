/* Follows the dynamic loader. This library is the first whose constructor runs, so it can patch all
 * that was loaded at the start before any of it runs. For later libraries it takes over the empty
 * function that the loader calls for a debugger's sake, after mapping them and before running them.
 * Wrapping dlopen would not do: it would be too late for constructors, and dlopen searches on
 * behalf of its caller. The loader's lock keeps two threads from coming here at once. */
#ifndef CALLSIGHT_FEATURES_PATCH_LOADING_H
#define CALLSIGHT_FEATURES_PATCH_LOADING_H

#include "apply.h"
#include "children.h"
#include "unhooked.h"

#include "../../hooks/library_calls.h"

#include <sys/socket.h>
#include <sys/un.h>

enum {
    MOST_BINARIES = 8192
};

static struct known_binary {
    const void *headers;
    struct patch *patch;
    bool is_present;
} known_binaries[MOST_BINARIES];

static size_t known_count;
static const char *plan_server;
static char plan_reply[1 + PATH_MAX];

/* After `callsight run` has gone, another user could take the name of its socket. */
INTERNAL bool server_is_own(long connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == (uid_t)syscall(SYS_geteuid);
}

/* Fills plan_reply and returns its first byte, or 0 if no answer comes. */
INTERNAL char plan_ask(const char *name)
{
    long connection = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), length = 0;
    struct sockaddr_un address;
    if (connection < 0)
        return 0;
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    stpcpy(address.sun_path + 1, plan_server);
    if (syscall(SYS_connect, connection, &address, sizeof address) == 0 &&
        server_is_own(connection) &&
        syscall(SYS_sendto, connection, name, strlen(name) + 1, MSG_NOSIGNAL, NULL, 0L) > 0)
        length = syscall(SYS_read, connection, plan_reply, sizeof plan_reply);
    file_close((int)connection);
    return length > 1 && !plan_reply[length - 1] ? plan_reply[0] : 0;
}

INTERNAL bool is_this_library(const struct loaded *loaded)
{
    return range_holds(loaded_range(loaded), (uintptr_t)&__ehdr_start);
}

/* Nothing is recorded, and no trace is begun, until there is a plan. */
INTERNAL struct patch *loading_patch(const struct loaded *loaded)
{
    struct patch *patch;
    struct guard guard;
    bool has_plan;
    guard_enter(&guard);
    has_plan = !is_this_library(loaded) && plan_ask(loaded->name) == PLAN_REPLY_PLAN;
    guard_leave(&guard);
    if (has_plan)
        copy_start();
    if (!has_plan || LOAD(callsight_copy.state) != COPY_ON)
        return NULL;
    if (!PROCESS->watches_library_calls) {
        library_calls_begin();
        interposing_begin(); /* again, since one of those functions now has a wrapper */
    }
    callsight_copy.vectors = machine_has_xsave() ? VECTORS_XSAVE : VECTORS_FXSAVE;
    guard_enter(&guard);
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED)
        process_follow_fork();
    patch = patch_apply(plan_reply + 1, loaded);
    guard_leave(&guard);
    return patch;
}

INTERNAL int loading_see_binary(struct dl_phdr_info *info, size_t size, void *unused)
{
    struct loaded loaded = loaded_from_info(info);
    struct known_binary *known = known_binaries;
    (void)size;
    (void)unused;
    while (known < known_binaries + known_count && known->headers != loaded.headers)
        known++;
    if (known == known_binaries + MOST_BINARIES)
        return 0;
    if (known == known_binaries + known_count) {
        known_count++;
        known->headers = loaded.headers;
        known->patch = loading_patch(&loaded);
    }
    known->is_present = true;
    return 0;
}

INTERNAL void loading_catch_up(void)
{
    size_t i, kept = 0;
    dl_iterate_phdr(loading_see_binary, NULL);
    for (i = 0; i < known_count; i++) {
        struct known_binary known = known_binaries[i];
        if (!known.is_present && known.patch)
            PUBLISH(known.patch->is_loaded, false);
        if (known.is_present) {
            known.is_present = false;
            known_binaries[kept++] = known;
        }
    }
    known_count = kept;
}

/* The loader may have been compiled in the knowledge that the function changes no register. */
KEEPING_REGISTERS(callsight_loader_event)
{
    (void)returns;
    loading_catch_up();
}

/* The function is a `ret`, perhaps after `endbr64`, and padding follows it. */
INTERNAL void loading_follow_loader(void)
{
    const unsigned char *code = (const unsigned char *)_r_debug.r_brk;
    const unsigned char *end = code && code[0] == 0xF3 ? code + 4 : code;
    struct range own = {(uintptr_t)callsight_loader_event, 0};
    struct loaded loader;
    if (!code || (uintptr_t)code % 16 != 0 || end[0] != 0xC3 ||
        (end == code && !strchr("\x66\x0F\x90\xCC", end[1])) ||
        !plan_reaches((uintptr_t)code, PLAN_NEAR_JUMP, own) ||
        !loader_search((uintptr_t)code, &loader))
        return;
    if (binary_set_writable(&loader, true))
        branch_write((uintptr_t)code, X86_JUMP, PLAN_NEAR_JUMP, own.start);
    binary_set_writable(&loader, false);
}

/* Allocations need no hook, so they are followed in a program that has no plan too. This comes
 * after the patching, which needs a linked-in allocator's code as the file has it. */
INTERNAL void loading_follow_memory(void)
{
    struct loaded program;
    struct guard guard;
    if (!setting_is(TRACE_MEMORY_VARIABLE, "1") || !loader_search(0, &program) ||
        loaded_note(&program, TRACE_NOTE_OWNER, TRACE_NOTE_TYPE).bytes)
        return;
    copy_start();
    if (LOAD(callsight_copy.state) != COPY_ON)
        return;
    guard_enter(&guard);
    allocators_begin(library_calls_obstacle(&program));
    guard_leave(&guard);
}

/* libc's own constructor, which sets `environ`, comes later. */
INTERNAL void loading_begin(int count, char **arguments, char **environment)
{
    struct loaded own;
    int saved_errno = errno;
    char reply;
    (void)count;
    (void)arguments;
    if (!environ)
        environ = environment;
    interposing_begin();
    plan_server = children_read_server();
    reply = plan_server ? plan_ask("") : 0;
    if (reply && reply != PLAN_REPLY_WRAPPER && loader_search((uintptr_t)&__ehdr_start, &own)) {
        children_hide_preload(own.name);
        loading_catch_up();
        loading_follow_loader();
        unhooked_begin();
        loading_follow_memory();
    }
    errno = saved_errno;
}

static void (*const loading_constructor)(int, char **, char **)
    __attribute__((used, section(".init_array"))) = loading_begin;

#endif
